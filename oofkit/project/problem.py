"""What the tables ask for: ids, targets, task, metric and layout. Everything but the folds."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from shlex import quote

from oofkit import ids, metrics
from oofkit.arrays import Array
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.project.identity import SURELY_ID, Identity
from oofkit.project.inputs import Inputs
from oofkit.project.joining import with_labels
from oofkit.project.labels import Target, read_labels
from oofkit.project.sample import Sample, layout_of
from oofkit.project.settings import Settings
from oofkit.project.spelling import negative_first
from oofkit.project.targets import find_targets
from oofkit.project.tasks import guess_kind
from oofkit.tables import column_key, id_columns
from oofkit.tables.kinds import read_column
from oofkit.task import Task


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """``settings`` are the given ones with the id, target and task filled in."""

    inputs: Inputs
    identity: Identity
    settings: Settings
    sample: Sample
    task: Task
    y: Array
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def features(self) -> list[str]:
        """The columns that both tables have, less the targets, and the id unless it is a date."""
        train, spec = self.inputs.train, self.identity.spec
        parts = [name for name in id_columns(spec, train.names) if name != spec]
        out = {train.find(name) for name in parts if column_key(name) in SURELY_ID}
        out |= set(self.settings.target or ())
        name = spec and train.find(spec)
        if name and read_column([train.take(slice(100))], name, "dmy").kind != "date":
            out.add(name)
        return [name for name in self.inputs.shared if name not in out]


def pose(inputs: Inputs, identity: Identity, settings: Settings) -> Problem:
    """``settings.metric`` must be a built-in name here, or None."""
    inputs, settings = _joined(inputs, identity, settings)
    train = inputs.train
    sample = Sample(inputs.sample, identity.in_sample)
    parts = [settings.weight, settings.group, settings.time, *(settings.side or ())]
    taken = {train.find(name) for name in (*id_columns(identity.spec, train.names), *parts) if name}
    names = find_targets(inputs, settings.target, sample.asked, {name for name in taken if name})
    targets = [Target(train, name) for name in names]
    remarks: list[str] = []
    if inputs.has_short_sample:
        remarks.append("The sample has only a few rows, so submissions list those of test.")
    kind = settings.task or guess_kind(targets, settings.metric, sample, remarks)
    task, y = read_labels(targets, kind, settings.classes)
    if (
        kind == "binary"
        and not settings.classes
        and not _is_ordered(task)
        and len(sample.asked) < 2
    ):
        no, yes = task.classes
        remarks.append(
            f"The positive class is {yes!r}. For {no!r}, give --classes {quote(f'{yes},{no}')}."
        )
    settings = settings.but(id=identity.spec or "", target=names, task=kind)
    return Problem(inputs, identity, settings, sample, task, y, remarks)


def usual_metric(problem: Problem) -> str:
    form = problem.sample.form(problem.task)
    if form == "top-k" and (ranking := problem.sample.ranking(problem.task)):
        return f"map@{ranking[0]}"
    return metrics.default(problem.task.kind, form)


def layout_for(problem: Problem, metric: metrics.Metric) -> Layout:
    spec = problem.identity.spec
    return layout_of(problem.sample, problem.task, metric, spec and problem.inputs.test.find(spec))


def aligned(folds: Folds, identity: Identity) -> Folds:
    """The folds in the row order of the user's tables, which must have the same ids."""
    return folds.reordered(
        ids.locate(identity.train, folds.train_ids, "For the train rows, the folds file"),
        ids.locate(identity.test, folds.test_ids, "For the test rows, the folds file"),
    )


def _joined(inputs: Inputs, identity: Identity, settings: Settings) -> tuple[Inputs, Settings]:
    """A file that is only named like labels, such as a list of the classes, is passed over."""
    try:
        return with_labels(inputs, identity.spec), settings
    except OofkitError:
        if not inputs.train_only or (inputs.labels and inputs.labels.has_ids(identity.spec)):
            raise
        return replace(inputs, labels=None), settings.but(labels=None)


def _is_ordered(task: Task) -> bool:
    return task.class_values is not None or negative_first(task.classes) is not None
