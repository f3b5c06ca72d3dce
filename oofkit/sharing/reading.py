"""Reading one foreign file: the halves of models that it holds, or what else it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from oofkit.errors import OofkitError
from oofkit.sharing import arrays
from oofkit.sharing.columns import Block, blocks
from oofkit.sharing.identifiers import besides_index
from oofkit.sharing.naming import Key, Part, part_named, words
from oofkit.sharing.options import Home, Options
from oofkit.sharing.rows import Placed, place
from oofkit.sharing.their_folds import fold_column, is_whole, names_folds, only_column, status_of
from oofkit.store.artifact import FoldStatus
from oofkit.tables import Source, Table, read_arrays, read_table
from oofkit.vetting import FaultError

_PLAIN_WORDS = ("oof", "train", "test")
_LABEL_WORDS = frozenset(
    ["y", "target", "targets", "label", "labels", "answers", "true", "truth", "train", "test"]
)


@dataclass(frozen=True)
class Origin:
    """Where a table lies among the things that were given.

    ``label`` is for messages. ``path`` has no suffix, and goes on into a .npz file. ``part`` is
    set where the user said what the table is, which also pairs it with the other one.
    """

    label: str
    path: PurePosixPath
    suffix: str = ""
    part: Part | None = None

    @property
    def said(self) -> Part | None:
        names = (part_named(words(name)) for name in reversed(self.path.parts[-2:]))
        return self.part or next(filter(None, names), None)


@dataclass(frozen=True, eq=False)
class Half:
    """A or B of one model. ``alone`` says that its file holds no other model."""

    origin: Origin
    part: Part
    block: Block
    alone: bool
    by_id: bool
    fold_status: FoldStatus


@dataclass
class Haul:
    """What some files turned out to be. ``folds`` has the files that list folds."""

    halves: list[Half] = field(default_factory=list)
    folds: dict[Origin, FoldStatus] = field(default_factory=dict)
    skipped: dict[Origin, str] = field(default_factory=dict)
    refused: dict[Origin, OofkitError] = field(default_factory=dict)

    def extend(self, other: "Haul") -> None:
        self.halves += other.halves
        self.folds |= other.folds
        self.skipped |= other.skipped
        self.refused |= other.refused

    @contextmanager
    def refusing(self, origin: Origin) -> Iterator[None]:
        """One bad file never stops the others."""
        try:
            yield
        except OofkitError as error:
            self.refused[origin] = error


def read(what: Any, origin: Origin, home: Home, options: Options, may_be_data: bool) -> Haul:
    """Read a file, a frame or an array."""
    haul = Haul()
    with haul.refusing(origin):
        if isinstance(what, Source) and what.suffix in (".npy", ".npz"):
            _read_arrays(haul, read_arrays(what), origin, home, options)
        elif isinstance(what, np.ndarray):
            _read_arrays(haul, {"": what}, origin, home, options)
        elif not _is_other(haul, origin):
            table = read_table(what, options.encoding, name=origin.label)
            if may_be_data and len(table.names) > home.folds.task.width + 3:
                haul.skipped[origin] = "the competition's data"
            else:
                _read_table(haul, table, origin, home, options)
    return haul


def folds_in(what: Any, home: Home, options: Options) -> FoldStatus:
    """How the folds in a file, a frame or an array compare with ours."""
    return _folds_status(read_table(what, options.encoding, name="The folds"), home, options)


def _folds_status(table: Table, home: Home, options: Options) -> FoldStatus:
    placed = place(table, "oof", home, None)[0]
    return status_of(placed, only_column(placed), home.folds)


def _read_arrays(
    haul: Haul, found: dict[str, Any], origin: Origin, home: Home, options: Options
) -> None:
    keys = [key for key in found if len(found) == 1 or not arrays.is_companion(key)]
    for key in keys:
        inner = origin if len(keys) == 1 else Origin(f"{origin.label}:{key}", origin.path / key)
        with haul.refusing(inner):
            if not _is_other(haul, inner):
                table = arrays.table_of(key, found, inner.label, home.folds)
                _read_table(haul, table, inner, home, options)


def _is_other(haul: Haul, origin: Origin) -> bool:
    name: Key = words(origin.path.name)
    if origin.part is None and "samplesub" in "".join(name):
        haul.skipped[origin] = "a sample submission"
    elif origin.part is None and set(name) <= _LABEL_WORDS and set(name) - {"train", "test"}:
        haul.skipped[origin] = "labels, by its name"
    return origin in haul.skipped


def _read_table(haul: Haul, table: Table, origin: Origin, home: Home, options: Options) -> None:
    if origin.part is None and names_folds(words(origin.path.name)) and _lists_folds(table):
        haul.folds[origin] = _folds_status(table, home, options)
        return
    parts = place(table, origin.said, home, options.id)
    if len(parts) == 1:
        _check_part(origin, parts[0].part)
    halves = []
    for placed in parts:
        found = blocks(placed, home.folds, options.columns)
        status = _own_folds(placed, home, options)
        halves += [
            Half(origin, placed.part, block, len(found) == 1, bool(placed.keys), status)
            for block in found
        ]
    haul.halves += halves


def _lists_folds(table: Table) -> bool:
    """``train_folds.csv`` is the data with a fold column; ``oof_5fold.csv`` is predictions."""
    if any(part_named(words(name)) for name in table.names):
        return False
    return all(is_whole(table, name) for name in besides_index(table)) or (
        fold_column(table) is not None and "oof" not in words(table.name)
    )


def _check_part(origin: Origin, part: Part) -> None:
    """A file that holds the other part than it is plainly said to has been mixed up."""
    plain = {part_named((word,)) for word in words(origin.path.name) if word in _PLAIN_WORDS}
    claims = {origin.part} if origin.part else plain
    if claims and part not in claims:
        rows, said = ("train", "test") if part == "oof" else ("test", "out-of-fold")
        raise FaultError("swapped", f"{origin.label} has the {rows} rows, not {said} predictions")


def _own_folds(placed: Placed, home: Home, options: Options) -> FoldStatus:
    named = options.folds if isinstance(options.folds, str) else None
    column = (named and placed.table.find(named)) or fold_column(placed.table)
    return status_of(placed, column, home.folds) if column and placed.part == "oof" else "unknown"
