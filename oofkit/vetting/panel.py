"""The members on a sample of rows, with the statistics that the checks share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from oofkit.arrays import Array, Floats, Ints
from oofkit.folds import Folds
from oofkit.store import Entry

# A fault that matters shows in this many numbers, so vetting costs the same on any size of data.
_ALL_CELLS = 3_000_000
_MEMBER_CELLS = (8_000, 100_000)
_FEWEST_ROWS = 3_000
_ROWS_PER_FOLD = 20  # below this, a fold has no statistics of its own
TINY = 1e-30


class Members(Protocol):
    """Models with their predictions, as in :class:`oofkit.store.Matrices`."""

    @property
    def entries(self) -> Sequence[Entry]: ...
    @property
    def oof(self) -> Floats | Sequence[Floats]: ...
    @property
    def test(self) -> Floats | Sequence[Floats]: ...


@dataclass(frozen=True)
class Side:
    """A member's sampled out-of-fold or test predictions, ``(rows, width)``."""

    values: Floats

    @cached_property
    def mean(self) -> Floats:
        mean: Floats = np.einsum("ij->j", self.values, dtype=np.float64) / max(len(self.values), 1)
        return mean

    @cached_property
    def spread(self) -> float:
        """The standard deviation, pooled over columns."""
        return self._moments[0]

    @property
    def rows(self) -> float:
        """How many normal rows would give the spread as precisely. Heavy tails make it few."""
        return self._moments[1]

    @cached_property
    def _moments(self) -> tuple[float, float]:
        deviations = self.values - self.mean
        squares = np.einsum("ij,ij->i", deviations, deviations)
        total = float(squares.sum())
        rows = min(3 * total**2 / (float(squares @ squares) + TINY**4), len(squares))
        return (total / max(deviations.size, 1)) ** 0.5, max(rows, 1.0)


@dataclass(frozen=True, eq=False)
class Candidate:
    """One member. ``own`` says that oofkit's fold loop or combiner made it."""

    index: int
    name: str
    kind: str
    own: bool
    is_ensemble: bool
    oof: Side
    test: Side

    @property
    def on_label_scale(self) -> bool:
        return self.kind in ("probability", "value")

    @cached_property
    def movement(self) -> float:
        """How far the test predictions' level moved, and their spread grew, in deviations."""
        oof, test = self.oof, self.test
        shift = float(np.linalg.norm(test.mean - oof.mean)) / len(oof.mean) ** 0.5
        growth = max(test.spread - oof.spread, 0.7 * oof.spread - test.spread, 0)
        return float(shift + growth) / (oof.spread + TINY)


class Panel:
    """Everything that the checks look at. The sample depends on ids, not on the order of rows."""

    def __init__(self, folds: Folds, matrices: Members) -> None:
        self.folds, self.task, self.matrices = folds, folds.task, matrices
        cells = int(np.clip(_ALL_CELLS // len(matrices.entries), *_MEMBER_CELLS))
        wanted = max(cells // self.task.width, _FEWEST_ROWS)
        by_id = np.arange(folds.n_train)[folds.train_order]
        self.rows = _thinned(by_id[folds.validated[by_id]], wanted)
        self.fold: Ints = folds.fold[0][self.rows]
        oof_rows = np.cumsum(folds.validated)[self.rows] - 1
        test_rows = _thinned(np.arange(folds.n_test)[folds.test_order], wanted)
        self.members = [
            Candidate(
                index,
                entry.name,
                entry.meta.kind,
                bool(entry.meta.estimator) or entry.meta.is_ensemble,
                entry.meta.is_ensemble,
                _sample(matrices.oof[index], oof_rows, entry.meta.kind),
                _sample(matrices.test[index], test_rows, entry.meta.kind),
            )
            for index, entry in enumerate(matrices.entries)
        ]
        self.n_test = len(test_rows)

    @cached_property
    def labels(self) -> Side:
        """The labels in the shape of predictions: one-hot for several classes."""
        y = self.folds.y[self.rows]
        if self.task.kind == "multiclass":
            y = y[:, None] == np.arange(self.task.width)
        return Side(y.reshape(len(y), -1).astype(np.float64))

    @cached_property
    def largest_label(self) -> float:
        return float(np.abs(self.folds.y).max()) or 1.0

    @property
    def folds_differ(self) -> bool:
        """Whether the folds, and so presumably the test set, are unlike each other by design."""
        return self.folds.is_forward or self.folds.group is not None

    @cached_property
    def in_fold(self) -> Floats:
        """``(folds, rows)`` of 0 and 1. Where the folds are tiny, all rows count as one fold."""
        folds, sizes = np.unique(self.fold, return_counts=True)
        if sizes.min() < _ROWS_PER_FOLD or len(folds) > 50:
            return np.ones((1, len(self.fold)), np.float32)
        mask: Array = self.fold == folds[:, None]
        return mask.astype(np.float32)

    def fold_means(self, values: Floats) -> Floats:
        means: Floats = self.in_fold @ values / self._fold_sizes
        return means

    @cached_property
    def _fold_sizes(self) -> Floats:
        sizes: Floats = self.in_fold.sum(axis=1)[:, None]
        return sizes

    @cached_property
    def shapes(self) -> tuple[Floats, Floats]:
        """Both columns of every member, flat and centred, in units of its out-of-fold spread.

        Folds are centred one by one: their levels differ for reasons that the test set lacks.
        The labels are the last row of the first array.
        """
        width = self.task.width
        oof = np.empty((len(self.members) + 1, len(self.rows) * width), np.float32)
        test = np.zeros((len(self.members), self.n_test * width), np.float32)
        oof[-1], _ = self._within_folds(self._tamed(self.labels, self.labels))
        for member in self.members:
            unit = self.labels if member.on_label_scale else member.oof
            oof[member.index], spread = self._within_folds(self._tamed(member.oof, unit))
            if self.n_test:
                tamed = self._tamed(member.test, unit)
                test[member.index] = (tamed - Side(tamed).mean.astype(np.float32)).ravel() / spread
        return oof, test

    @cached_property
    def covariances(self) -> tuple[Floats, Floats]:
        """Between all rows of :attr:`shapes`, out of fold and on the test set."""
        oof, test = ((part @ part.T).astype(np.float64) for part in self.shapes)
        return oof / self.shapes[0].shape[1], test / max(self.shapes[1].shape[1], 1)

    def skill(self, member: Candidate) -> float:
        """The correlation of a member's out-of-fold predictions with the labels."""
        return float(self.covariances[0][member.index, -1])

    def standard_error(self, products: Floats) -> float:
        """Of the mean of one number for each cell. A row's cells, or a group's, move together."""
        sums = products.reshape(len(self.rows), -1).sum(axis=1, dtype=np.float64)
        sums -= sums.mean()
        if self.folds.group is not None:
            sums = np.bincount(self._group, sums)
        return float(np.sqrt(sums @ sums)) / products.size

    @cached_property
    def _group(self) -> Ints:
        assert self.folds.group is not None
        return np.unique(self.folds.group[self.rows], return_inverse=True)[1]

    def _tamed(self, side: Side, unit: Side) -> Floats:
        """Values with their tails drawn in, so that no statistic rests on a few rows."""
        if self.task.is_classification and unit is self.labels:
            return side.values.astype(np.float32, copy=False)
        centre, scale = self._label_range if unit is self.labels else _range_of(unit.values)
        standard = np.clip((side.values - centre) / scale, -1e9, 1e9)
        tamed: Floats = np.arcsinh(standard.astype(np.float32))
        return tamed

    @cached_property
    def _label_range(self) -> tuple[Floats, Floats]:
        return _range_of(self.labels.values)

    def _within_folds(self, values: Floats) -> tuple[Floats, float]:
        flat = (values - np.dot(self.in_fold.T, self.fold_means(values))).ravel()
        spread = max(float(np.sqrt(flat @ flat / len(flat))), 1e-6)
        return flat / spread, spread


def _sample(values: Floats, rows: Ints, kind: str) -> Side:
    sample = values.take(rows, axis=0).astype(np.float32, copy=False)
    if kind == "rank" and len(sample):  # each table's ranks may run up to its own length
        sample = sample / np.float32(np.abs(sample).max() or 1)
    return Side(sample)


def _thinned(rows: Ints, wanted: int) -> Ints:
    """One row from each of ``wanted`` equal stretches."""
    if len(rows) <= wanted:
        return rows
    edges = np.arange(wanted + 1) * len(rows) // wanted
    return rows[np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def _range_of(values: Floats) -> tuple[Floats, Floats]:
    low, centre, high = np.quantile(values.astype(np.float64), [0.1, 0.5, 0.9], axis=0)
    return centre, np.where(high > low, high - low, values.std(axis=0, dtype=np.float64) + 1e-12)
