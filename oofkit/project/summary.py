"""What ``init`` decided."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oofkit.display import Block, Command, Result, Table
from oofkit.errors import count, few
from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.project.inputs import relative
from oofkit.project.loading import Project
from oofkit.project.options import TABLES
from oofkit.store import Store


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """The competition as it was understood, with a remark wherever it could be otherwise."""

    files: dict[str, str]
    id: str | None
    target: tuple[str, ...]
    task: str
    classes: tuple[str, ...]
    metric: str
    features: list[str]
    train_only: list[str]
    n_train: int
    n_test: int
    scheme: str
    n_folds: int
    n_repeats: int
    layout: Layout
    store: str
    remarks: list[str]
    splits: str = field(repr=False)

    def blocks(self) -> list[Block]:
        sizes = {"train": self.n_train, "test": self.n_test}
        rows = [
            (role, f"{name}, {count(sizes[role], 'row')}" if role in sizes else name)
            for role, name in self.files.items()
        ]
        rows += [
            ("id", self.id or "none: rows go by their order"),
            ("target", few(self.target, 8)),
            ("task", self.task + (f": {few(self.classes, 8)}" if self.classes else "")),
            ("metric", self.metric),
            ("features", self._features()),
            ("folds", self.splits),
            ("submission", f"{few(self.layout.header, 6)}: {self._form()}"),
        ]
        step = "oofkit train lgbm" if self.features else "oofkit add PREDICTIONS"
        return [Table((), rows), *self.remarks, f"The store is {self.store}. Next:", Command(step)]

    def without_next_step(self) -> str:
        return repr(self).rsplit("\n\n", 2)[0]

    def _features(self) -> str:
        unused = f"; not {few(self.train_only, 6)}, which test lacks" if self.train_only else ""
        return f"{len(self.features):,}{unused}" if self.features else "none"

    def _form(self) -> str:
        layout = self.layout
        if layout.form == "top-k":
            return f"the top {layout.k} classes"
        if layout.form == "probabilities" and self.task == "binary" and len(layout.outputs) == 1:
            return f"the probability of {layout.outputs[0]}"
        return layout.form + (f", written {few(layout.spelling)}" if layout.spelling else "")


def summarize(project: Project, store: Store, basis: str, metric: Any) -> Summary:
    settings, problem, folds = project.settings, project.problem, store.folds
    names = {
        role: "a frame" if role in project.frames else getattr(settings, role) for role in TABLES
    }
    targets = settings.target or folds.task.targets
    used = {
        *targets,
        settings.weight,
        settings.group,
        settings.time,
        settings.id,
        *(settings.side or ()),
    }
    remarks = list(problem.remarks) if problem else []
    if problem and not metric:
        remarks.append(
            f"No metric was given, so it is {folds.metric}. Name the competition's with --metric."
        )
    return Summary(
        files={role: Path(name).name for role, name in names.items() if name},
        id=settings.id or None if problem else folds.layout.id,
        target=targets,
        task=folds.task.kind,
        classes=folds.task.classes,
        metric=getattr(metric, "__name__", None) or settings.metric or folds.metric,
        features=problem.features if problem else [],
        train_only=[n for n in problem.inputs.train_only if n not in used] if problem else [],
        n_train=folds.n_train,
        n_test=folds.n_test,
        scheme=folds.scheme,
        n_folds=folds.n_folds,
        n_repeats=folds.n_repeats,
        layout=folds.layout,
        store=relative(store.path, Path.cwd()),
        remarks=remarks,
        splits=_in_words(folds, basis),
    )


def _in_words(folds: Folds, basis: str = "") -> str:
    """The scheme, as in ``stratified-group, 5 folds by product``."""
    size = count(folds.n_folds, "fold")
    if folds.is_holdout:
        size = count(int(folds.validated.sum()), "row")
    repeats = f", {folds.n_repeats} times" if folds.n_repeats > 1 else ""
    return f"{folds.scheme}, {size}{f' by {basis}' if basis else ''}{repeats}"
