"""How the validated rows are split for whatever is fitted on out-of-fold predictions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oofkit.arrays import Ints, Mask
from oofkit.folds import Folds
from oofkit.metrics.metric import validated_rows

_HOLDOUT_PARTS = 5


@dataclass(frozen=True, eq=False, repr=False)
class CrossFit:
    """The part that each validated row is scored in, and the rows that each part is fitted on.

    ``trains_from`` is as in :class:`~oofkit.folds.Folds`: where it is given, a part is fitted on
    the past only, and the first part on nothing.
    """

    part: Ints
    trains_from: Ints | None = None

    @classmethod
    def of(cls, folds: Folds) -> "CrossFit":
        rows = validated_rows(folds)
        if folds.is_holdout:
            return cls(_split_holdout(folds)[rows])
        since = None if folds.trains_from is None else folds.trains_from[rows]
        return cls(folds.fold[0][rows], since)

    @cached_property
    def n_parts(self) -> int:
        return int(self.part.max()) + 1

    def trains(self, k: int) -> Mask:
        mask: Mask = self.part != k if self.trains_from is None else self.trains_from <= k
        return mask

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        """For each part, the positions of the rows to fit on and of those to score."""
        for k in range(self.n_parts):
            yield np.flatnonzero(self.trains(k)), np.flatnonzero(self.part == k)

    def __getitem__(self, rows: Ints | slice) -> "CrossFit":
        since = None if self.trains_from is None else self.trains_from[rows]
        return CrossFit(self.part[rows], since)


def id_order(folds: Folds) -> Ints:
    """The positions among the validated rows that sort them by id."""
    rows = np.arange(folds.n_train)[folds.train_order]
    places: Ints = (folds.validated.cumsum() - 1)[rows[folds.validated[rows]]]
    return places


def scrambled(numbers: Ints) -> Ints:
    """Keys that put whole numbers in an order that looks random, and is the same everywhere."""
    keys = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed: Ints = keys ^ (keys >> np.uint64(27))
    return mixed


def _split_holdout(folds: Folds) -> Ints:
    """Deal out whole groups, or else rows by label. Ids fix the deal, not the order of the rows."""
    rows = np.arange(folds.n_train)[folds.train_order]
    rows = rows[folds.validated[rows]]
    if folds.group is not None and len(np.unique(folds.group[rows])) > 1:
        _, first, unit = np.unique(folds.group[rows], return_index=True, return_inverse=True)
        turn = scrambled(first).argsort().argsort()[unit]
    else:
        label = folds.y[rows].reshape(len(rows), -1)[:, 0]
        turn = np.lexsort((scrambled(np.arange(len(rows))), label)).argsort()
    part = np.zeros(folds.n_train, np.int64)
    part[rows] = turn % _HOLDOUT_PARTS
    return part
