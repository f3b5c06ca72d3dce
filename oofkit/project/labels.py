"""The task that the target columns make, and the labels in its shape."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import limits
from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.errors import OofkitError, count, few
from oofkit.project.spelling import named_by, negative_first, no_and_yes
from oofkit.tables import Table
from oofkit.tables.kinds import composed
from oofkit.tables.numbers import Reading, is_missing, tidy
from oofkit.tables.table import encode
from oofkit.task import Task, TaskKind

_HEAD = 1_000
_MANY_VALUES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Target:
    """One target column, read as numbers or as classes on demand."""

    table: Table
    name: str

    @cached_property
    def is_numeric(self) -> bool:
        """A few stray words leave it numeric, so that they are refused and not made classes."""
        if pa.types.is_boolean(self.table.column(self.name).type):
            return False
        values, strays = self._reading.values, int(self._reading.stray.sum())
        good = values[~np.isnan(values)]
        if strays and len(np.unique(good[:_HEAD])) > _MANY_VALUES:
            return strays < len(good) / 4
        return len(good) > 0 and strays <= min(3, len(good) / 50)

    @cached_property
    def _reading(self) -> Reading:
        return self.table.reading(self.name)

    @cached_property
    def numbers(self) -> Floats:
        if self._reading.stray.any():
            self.table.numbers(self.name)  # refuses, and names the cell
        values = self._reading.values.astype(np.float64, copy=False)
        self._refuse(~np.isfinite(values), "missing or infinite")
        return values

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((np.rint(self.numbers) == self.numbers).all())

    @cached_property
    def size(self) -> int:
        """The number of different values; where the first rows show many, at least that many."""
        if not self.is_numeric:
            return len(self.classes[0])
        early = len(np.unique(self.numbers[:_HEAD]))
        return early if early > _HEAD / 4 else len(pc.unique(pa.array(self.numbers)))

    @cached_property
    def classes(self) -> tuple[list[str], Ints]:
        """The classes in order, and each row's position in them."""
        distinct, codes = encode(self.table.text(self.name))
        self._refuse(_gaps(distinct)[codes], "missing")
        if len(distinct) > limits.CLASSES:
            raise OofkitError(
                f"The target {self.name!r} has {len(distinct):,} different values, and the limit "
                f"is {limits.CLASSES:,} classes. Check --target; for numbers, give --metric rmse."
            )
        cells = composed(distinct).to_pylist()
        names = self._numerals(cells, codes) if self.is_numeric else _one_case(cells)
        classes = sorted(set(names), key=lambda n: (float(n), n) if self.is_numeric else n)
        if len(classes) == 2 and not self.is_numeric:
            classes = list(negative_first(classes) or classes)
        position = {name: index for index, name in enumerate(classes)}
        return classes, np.array([position[name] for name in names], np.int32)[codes]

    def _numerals(self, cells: list[str], codes: Ints) -> list[str]:
        """``1`` and ``1.0`` are one class, while ``01`` is a code of its own."""
        values = np.empty(len(cells))
        values[codes] = self.numbers
        kept = [
            cell
            if re.fullmatch(r"-?\d+(\.\d+)?", cell) and float(cell) == value
            else f"{value:.15g}"
            for cell, value in zip(cells, values, strict=True)
        ]
        short = [re.sub(r"\.0+$", "", cell) for cell in kept]
        return kept if len(set(short)) == len(set(kept)) else short

    def _refuse(self, bad: Mask, what: str) -> None:
        if bad.any():
            rows = np.flatnonzero(bad) + 1
            raise OofkitError(
                f"{self.table.name}: the target {self.name!r} is {what} in "
                f"{count(len(rows), 'row')} (row {few(rows)}). Delete those rows or fill them in."
            )


def read_labels(
    targets: Sequence[Target], kind: TaskKind, order: Sequence[str] | None = None
) -> tuple[Task, Array]:
    """``order`` lists the classes, where the data cannot: it has the positive one last."""
    names = tuple(target.name for target in targets)
    if len(targets) > 1 and kind == "multiclass" and is_one_hot(targets):
        y = np.column_stack([target.numbers for target in targets]).argmax(axis=1)
        return Task(kind, ("class",), names), y.astype(np.int32)
    if (len(targets) > 1) != (kind in ("multilabel", "multitarget")):
        raise OofkitError(
            f"A {kind} task cannot have {count(len(targets), 'target')} ({few(names)}). "
            "Check --task and --target."
        )
    if kind in ("regression", "multitarget"):
        columns = [target.numbers for target in targets]
        return Task(kind, names), np.column_stack(columns) if len(columns) > 1 else columns[0]
    if kind == "multilabel":
        return _multilabel(targets, order)
    classes, y = _in_order(targets[0], order)
    task = Task(kind, names, classes)
    _check_classes(task, targets[0], order)
    return task, task.levels[y] if kind == "ordinal" else y


def is_one_hot(targets: Sequence[Target]) -> bool:
    if not all(target.is_numeric and np.isin(target.numbers, (0, 1)).all() for target in targets):
        return False
    return bool(np.all(sum(target.numbers for target in targets) == 1))


def _gaps(distinct: pa.Array) -> Mask:
    """``NA`` and ``None`` are classes like any other, except beside a plain yes and no."""
    marks = is_missing(tidy(distinct)) if len(distinct) < _MANY_VALUES else None
    if marks is not None and (~marks).sum() > 1 and no_and_yes(distinct.filter(~marks).to_pylist()):
        return marks
    empty: Mask = distinct.is_null().to_numpy(zero_copy_only=False)
    return empty


def _one_case(cells: list[str]) -> list[str]:
    """``yes`` and ``Yes`` are one answer. Other words may differ by their case alone."""
    if len(cells) <= 2 or no_and_yes(cells) is None:
        return cells
    spelled = {cell.lower(): cell for cell in sorted(cells, reverse=True)}
    return [spelled[cell.lower()] for cell in cells]


def _in_order(target: Target, order: Sequence[str] | None) -> tuple[tuple[str, ...], Ints]:
    classes, y = target.classes
    if not order:
        return tuple(classes), y
    listed = [named_by([name], classes, affixes=False)[0] or name for name in order]
    if missed := [name for name in classes if listed.count(name) != 1]:
        raise OofkitError(
            f"--classes must list each class of {target.name!r} once, and does not for "
            f"{few(map(repr, missed))}. The classes are: {few(classes, 30)}."
        )
    return tuple(listed), np.array([listed.index(name) for name in classes], np.int32)[y]


def _check_classes(task: Task, target: Target, order: Sequence[str] | None) -> None:
    classes = task.classes
    if (task.kind == "binary") != (len(classes) == 2) and task.kind != "ordinal":
        raise OofkitError(
            f"The target {target.name!r} has {count(len(classes), 'class')} ({few(classes)}), so "
            f"the task is not {task.kind}. Check --target, or leave out --task."
        )
    if task.kind == "ordinal" and not order and task.class_values is None and len(classes) > 2:
        raise OofkitError(
            f"An ordinal task needs the order of its classes ({few(classes, 8)}). List them from "
            "low to high with --classes A,B,C, or give --task multiclass."
        )
    if task.kind == "ordinal" and (np.diff(task.levels) < 0).any():
        raise OofkitError("Ordinal classes that are numbers go from low to high. Check --classes.")


def _multilabel(targets: Sequence[Target], order: Sequence[str] | None) -> tuple[Task, Array]:
    fullest = max(targets, key=lambda target: target.size)
    classes, _ = _in_order(fullest, order)
    if len(classes) != 2:
        raise OofkitError(
            f"Each of several labels must be yes or no, but {fullest.name!r} has "
            f"{count(len(classes), 'class')} ({few(classes)}). For numbers give --task "
            "multitarget, and otherwise one --target at a time, each with its own --store."
        )
    columns = [_in_order(target, classes)[1] for target in targets]
    return Task("multilabel", tuple(t.name for t in targets), classes), np.column_stack(columns)
