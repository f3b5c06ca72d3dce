"""Folds of single rows. They draw the same random numbers as scikit-learn's shuffled splitters."""

import numpy as np
from numpy.random import RandomState

from oofkit.arrays import Array, Ints
from oofkit.folds import NEVER
from oofkit.task import Task

_BINS = 10


def kfold(rows: int, k: int, random: RandomState) -> Ints:
    """The folds of ``KFold(k, shuffle=True)``.

    >>> kfold(6, 3, RandomState(42)).tolist()
    [0, 0, 1, 2, 2, 1]
    """
    sizes = rows // k + (np.arange(k) < rows % k)
    fold = np.empty(rows, np.int16)
    fold[random.permutation(rows)] = np.arange(k, dtype=np.int16).repeat(sizes)
    return fold


def stratified(strata: Ints, k: int, random: RandomState) -> Ints:
    """The folds of ``StratifiedKFold(k, shuffle=True)``. Strata are small codes from 0."""
    fold = np.empty(len(strata), np.int16)
    dealt = 0
    for rows in _rows_by_stratum(strata):
        # Dealing goes on round the folds from where the stratum before it stopped.
        sizes = len(rows) // k + ((np.arange(k) - dealt) % k < len(rows) % k)
        cards = np.arange(k).repeat(sizes)
        random.shuffle(cards)
        fold[rows] = cards
        dealt += len(rows)
    return fold


def holdout(strata: Ints, share: float, random: RandomState) -> Ints:
    """One fold with that share of every stratum. The other rows are never validated."""
    order = np.concatenate([random.permutation(rows) for rows in _rows_by_stratum(strata)])
    size = min(max(round(share * len(order)), 1), len(order) - 1)
    fold = np.full(len(order), NEVER, np.int16)
    fold[order[((np.arange(size) + 0.5) * len(order) / size).astype(np.int64)]] = 0
    return fold


def strata_of(task: Task, y: Array) -> Ints:
    """What to spread evenly: classes, combinations of labels, or deciles of a value."""
    if task.kind == "multilabel":
        return _label_sets(y)
    if task.kind == "ordinal":
        return np.searchsorted(task.levels, y)
    if task.is_classification:
        return y
    values = y if y.ndim == 1 else y[:, 0]
    return np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values)


def _label_sets(y: Ints) -> Ints:
    """Each row's rarest label, since those are the ones that a fold could go without."""
    strata = np.zeros(len(y), np.int64)
    for label in np.argsort(-y.sum(axis=0), kind="stable"):
        strata[y[:, label] == 1] = label + 1
    return strata


def _rows_by_stratum(strata: Ints) -> list[Ints]:
    """In order of first appearance, as scikit-learn takes them."""
    counts = np.bincount(strata)
    small = strata.astype(np.min_scalar_type(len(counts)))  # NumPy sorts these by radix
    parts = np.split(np.argsort(small, kind="stable"), np.cumsum(counts)[:-1])
    return sorted((rows for rows in parts if len(rows)), key=lambda rows: rows[0])
