"""The table that a combiner is fitted on, and the interface of combiners."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats, Ints
from oofkit.combining.spaces import Space
from oofkit.folds import Folds
from oofkit.metrics import CrossFit, Metric, Truth
from oofkit.metrics.crossfit import id_order

_MOST_PARTS = 20
_SAMPLE_ROWS = 2000
_SUM_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a :class:`Level`, as ``(start, stop)`` spans that each lie within one part."""

    spans: Ints

    def __len__(self) -> int:
        return int(np.diff(self.spans).sum())

    @cached_property
    def index(self) -> Ints:
        return np.concatenate([np.arange(0), *(np.arange(*span) for span in self.spans)])

    def thinned(self, most: int) -> Ints:
        """At most so many of the rows, evenly spread."""
        return self.index[:: max(-(-len(self) // most), 1)]


@dataclass(frozen=True, eq=False)
class Schedule:
    """The order that validated rows are put in, and the fits that cross-fitting needs.

    Rows are sorted by part and then by id. So every fit reads a few unbroken spans, and nothing
    depends on the order of the user's files. The last of ``fits`` is on all rows.
    """

    order: Ints
    fits: list[Rows]
    scored: list[slice]

    @classmethod
    def of(cls, folds: Folds) -> "Schedule":
        plan, order = CrossFit.of(folds), id_order(folds)
        if plan.n_parts > _MOST_PARTS and not folds.is_forward:
            plan = CrossFit(plan.part % (_MOST_PARTS // 2))
        since = np.zeros_like(plan.part) if plan.trains_from is None else plan.trains_from
        order = order[
            np.lexsort((since[order].astype(np.int16), plan.part[order].astype(np.int16)))
        ]
        plan = plan[order]
        changes = np.flatnonzero((np.diff(plan.part) != 0) | (np.diff(since[order]) != 0)) + 1
        spans = np.array(list(pairwise([0, *changes, len(order)])))
        first, parts = plan[spans[:, 0]], range(plan.n_parts)
        bounds = plan.part.searchsorted(np.arange(plan.n_parts + 1))
        fits = [*(Rows(spans[first.trains(k)]) for k in parts), Rows(spans)]
        return cls(order, fits, [slice(*pair) for pair in pairwise(bounds)])


@dataclass(frozen=True, eq=False, repr=False)
class Level:
    """Encoded members ``(views * members, width, rows)``, with the labels of those rows.

    ``source`` is each row's position among the competition's validated rows.
    """

    metric: Metric
    space: Space
    values: Floats
    truth: Truth
    source: Ints

    @property
    def members(self) -> int:
        return len(self.values) // self.space.views

    @property
    def sample(self) -> Floats:
        """``values`` on a few thousand rows."""
        return self.values[..., :: max(len(self.truth) // _SAMPLE_ROWS, 1)]

    @cached_property
    def target(self) -> Floats:
        """The labels ``(width, rows)``: 0 and 1 for classes, and values as the space has them."""
        task, y = self.metric.task, self.truth.y
        if task.kind == "multiclass":
            return np.asarray(np.arange(task.width)[:, None] == y, self.values.dtype)
        columns: Floats = y.reshape(len(y), -1).T.astype(np.float64)
        columns = columns if task.is_classification else self.space.encode(columns)
        return np.ascontiguousarray(columns, self.values.dtype)


class Fitted(Protocol):
    """A fitted combiner."""

    @property
    def weights(self) -> Floats | None:
        """One for each view of each member, or None where it has no such thing."""

    def predict(self, values: Floats, source: Ints | None) -> Floats:
        """``(rows, width)`` for encoded members. ``source`` is None for the test rows."""


class Method(Protocol):
    """A way to combine."""

    def space(self, metric: Metric, oof: Floats) -> Space:
        """The scale to work on. ``oof`` is there for its size and range, never its labels."""

    def fit(self, level: Level, fits: Sequence[Rows]) -> Sequence[Fitted]:
        """One combiner for each set of rows. None may see other labels."""


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum in some space, plus an intercept for each column."""

    metric: Metric
    space: Space
    weights: Floats
    intercept: Floats | None = None

    def predict(self, values: Floats, source: Ints | None = None) -> Floats:
        return self.space.decode(
            self.metric.task, weighted_sum(values, self.weights, self.intercept)
        )


def weighted_sum(values: Floats, weights: Floats, intercept: Floats | None = None) -> Floats:
    """In float64 and member by member, so that no row's sum depends on the rows around it."""
    total = np.zeros(values.shape[1:])

    def add_up(start: int) -> None:
        rows = slice(start, start + _SUM_ROWS)
        for index in np.flatnonzero(weights):
            total[:, rows] += np.multiply(values[index, :, rows], weights[index], dtype=np.float64)

    threads.each(add_up, range(0, values.shape[2], _SUM_ROWS))
    return total if intercept is None else total + intercept[:, None]
