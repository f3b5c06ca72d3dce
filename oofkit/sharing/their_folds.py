"""Comparing the folds that a stranger's files state with ours."""

import numpy as np

from oofkit.arrays import Array
from oofkit.errors import OofkitError, few
from oofkit.folds import Folds
from oofkit.sharing.excerpts import excerpt
from oofkit.sharing.identifiers import besides_index
from oofkit.sharing.naming import Key, words
from oofkit.sharing.rows import Placed
from oofkit.store.artifact import FoldStatus
from oofkit.tables import Table
from oofkit.tables.table import encode

_FOLD_WORDS = frozenset(["fold", "folds", "kfold", "kfolds", "foldid", "skf"])


def names_folds(name: Key) -> bool:
    return not _FOLD_WORDS.isdisjoint(name) or name in (("cv",), ("cv", "id"), ("cv", "ids"))


def fold_column(table: Table) -> str | None:
    """The column of fold numbers. ``fold_0`` with fractions in it is that fold's predictions."""
    named = (name for name in table.names if names_folds(words(name)))
    return next((name for name in named if is_whole(table, name)), None)


def is_whole(table: Table, name: str) -> bool:
    values = excerpt(table, name, slice(1000)).reading(name).values
    return not (values[np.isfinite(values)] % 1).any()


def only_column(placed: Placed) -> str:
    """The column of a file that is known to hold folds."""
    table = placed.table
    names = [name for name in besides_index(table) if name not in placed.keys]
    column = fold_column(table) or (names[0] if len(names) == 1 else None)
    if column is None or placed.part != "oof":
        raise OofkitError(
            f"{table.name} does not give a fold for each train row (it has {few(table.names)}). "
            "It needs one column of fold numbers, or one that is named `fold`."
        )
    return column


def status_of(placed: Placed, column: str, folds: Folds) -> FoldStatus:
    """Whether a column puts the same rows together as one of our repeats, by whatever numbers."""
    distinct, codes = encode(placed.table.column(column))
    present = slice(None) if isinstance(placed.order, slice) else placed.order >= 0
    theirs = placed.arranged(codes)[present]
    if any(same_partition(theirs, ours[present]) for ours in folds.fold):
        return "verified"
    return "different" if len(distinct) > 1 else "unknown"  # a column that was never filled


def same_partition(codes: Array, ours: Array) -> bool:
    """Whether rows share a code exactly when they share a value of ours.

    >>> same_partition(np.array([0, 0, 1]), np.array([5, 5, 2]))
    True
    """
    ours_of = np.zeros(codes.max() + 1, ours.dtype)
    ours_of[codes] = ours
    used = ours_of[np.bincount(codes) > 0]
    return bool((ours_of[codes] == ours).all()) and len(np.unique(used)) == len(used)
