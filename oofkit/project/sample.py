"""The layout of a submission, from the sample where there is one."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow.compute as pc

from oofkit.errors import OofkitError, count, few
from oofkit.layout import Form, Layout
from oofkit.metrics import Metric
from oofkit.project.spelling import class_spelling, named_by
from oofkit.tables import Table, id_columns
from oofkit.task import Task

_HEAD = 1_000
_SEPARATORS = (" ", ", ", ",", ";", "|")


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """What the sample submission asks for. Without a ``table``, it asks for nothing."""

    table: Table | None = None
    id: str | None = None

    @cached_property
    def asked(self) -> list[str]:
        """The columns to fill. An index that pandas added is not one."""
        if self.table is None:
            return []
        given = {*self.keys.values(), *self.table.unnamed}
        return [name for name in self.table.names if name not in given]

    @cached_property
    def keys(self) -> dict[str, str]:
        """The table's name for each column of the id."""
        if self.table is None:
            return {}
        return {part: self.table.require(part) for part in id_columns(self.id, self.table.names)}

    @cached_property
    def cells(self) -> list[str]:
        """The different values in the first rows of those columns."""
        if self.table is None:
            return []
        head = self.table.take(slice(_HEAD))
        columns = (pc.unique(head.text(name)).drop_null().to_pylist() for name in self.asked[:20])
        return sorted({cell for column in columns for cell in column})

    @property
    def has_fractions(self) -> bool:
        return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in self.cells)

    def form(self, task: Task) -> Form | None:
        """What the cells plainly hold. A column of zeros could be labels or probabilities."""
        if not task.classes or not self.cells:
            return None
        if self.has_column_a_class(task):
            return "probabilities"
        if class_spelling(self.cells, task.classes) is None:
            return "top-k" if self.ranking(task) else None
        is_placeholder = len(self.cells) == 1 and re.fullmatch(r"[01](\.0+)?", self.cells[0])
        return None if is_placeholder and task.kind != "multiclass" else "labels"

    def has_column_a_class(self, task: Task) -> bool:
        return len(self.asked) > 1 and not task.has_many_targets

    def ranking(self, task: Task) -> tuple[int, str] | None:
        """How many classes a cell lists, and what stands between them."""
        for separator in _SEPARATORS:
            lists = [cell.split(separator) for cell in self.cells]
            names = sorted({name for listed in lists for name in listed})
            if lists and max(map(len, lists)) > 1 and class_spelling(names, task.classes):
                return max(map(len, lists)), separator
        return None


def layout_of(sample: Sample, task: Task, metric: Metric, id_name: str | None) -> Layout:
    """``id_name`` heads the id column where there is no sample to say."""
    form = _form(sample, task, metric)
    layout = _copied(sample, task, form) if sample.asked else _usual(sample, task, form, id_name)
    cells = sample.cells
    if form == "top-k":
        k, separator = sample.ranking(task) or (metric.k, " ")
        k = metric.k if metric.reads == "top-k" else k
        layout = replace(layout, k=min(k, len(task.classes)), separator=separator)
        cells = [name for cell in cells for name in cell.split(separator)]
    spelling = class_spelling(cells, task.classes) if form in ("labels", "top-k") else None
    return replace(layout, spelling=spelling) if spelling not in (None, task.classes) else layout


def _form(sample: Sample, task: Task, metric: Metric) -> Form:
    if sample.has_column_a_class(task):
        return "probabilities"
    shown = sample.form(task)
    if "top-k" in (shown, metric.reads):
        return "top-k"
    has_words = shown == "labels" and any(re.search(r"[^\d.-]", cell) for cell in sample.cells)
    if metric.reads == "labels" or has_words or (task.kind == "multiclass" and sample.asked):
        return "labels"
    return "probabilities" if task.is_classification else "values"


def _usual(sample: Sample, task: Task, form: Form, id_name: str | None) -> Layout:
    titles = outputs = task.targets
    if form == "probabilities" and task.kind == "multiclass":
        titles = outputs = task.classes
    elif form == "probabilities" and task.kind == "binary":
        outputs = task.classes[1:]
    name = sample.id or id_name or "id"
    name = f"{name}_" if name in titles else name
    has_header = sample.table is None or bool(sample.table.header)
    return Layout((name, *titles), name, outputs, form, has_header=has_header)


def _copied(sample: Sample, task: Task, form: Form) -> Layout:
    table = sample.table
    assert table is not None
    titles = dict(zip(table.names, table.header or table.names, strict=True))
    kept = {*sample.keys.values(), *sample.asked}
    header = tuple(titles[name] for name in table.names if name in kept)
    id_title = sample.id and titles.get(sample.id, sample.id)
    for part, name in sample.keys.items():
        id_title = id_title and id_title.replace(f"{{{part}}}", f"{{{titles[name]}}}")
    outputs = _outputs(table, sample.asked, task, form)
    return Layout(header, id_title, outputs, form, has_header=bool(table.header))


def _outputs(table: Table, asked: list[str], task: Task, form: Form) -> tuple[str, ...]:
    if len(asked) == 1 and not task.has_many_targets:
        if form != "probabilities":
            return task.targets
        named = table.header and named_by(asked, task.classes, affixes=False)[0]
        return (named or task.classes[1],)
    are_classes = task.kind in ("binary", "multiclass")
    names = task.classes if are_classes else task.targets
    if not table.header and len(asked) == len(names):
        return names
    found = named_by(asked, names)
    if None not in found and len(set(found)) == len(asked):
        return tuple(name for name in found if name is not None)
    strange = [column for column, name in zip(asked, found, strict=True) if name is None]
    more = ", list classes that train lacks with --classes" if are_classes else ""
    raise OofkitError(
        f"{table.name} asks for {few(strange or asked)}, but the {task.kind} task has "
        f"{count(len(names), 'class' if are_classes else 'target')} ({few(names, 8)}). Check "
        f"--target and --task{more}, or delete what is not to be submitted from the sample."
    )
