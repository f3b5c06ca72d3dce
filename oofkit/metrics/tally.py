"""Deciding labels, and the metrics that count them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oofkit.arrays import Array, Floats, Ints
from oofkit.task import Task


def assign(task: Task, pred: Floats, decision: tuple[float, ...] = ()) -> Ints:
    """Class positions for predictions ``(rows, width)``: flat, except for multilabel.

    ``decision`` is a threshold for each column, or a factor for each class, or the cut points
    between ordered classes. A prediction that equals a threshold stays below it.
    """
    if task.kind in ("binary", "multilabel"):
        above = (pred > np.array(decision or (0.5,))).astype(np.int64)
        return above if task.kind == "multilabel" else above[:, 0]
    if task.kind == "multiclass" and len(decision) != task.width - 1:
        likeliest: Ints = (pred * np.array(decision) if decision else pred).argmax(axis=1)
        return likeliest
    cuts = np.array(decision) if decision else midpoints(task.levels)
    return np.searchsorted(cuts, position(task, pred))


def position(task: Task, pred: Floats) -> Floats:
    """Where each prediction lies among ordered classes."""
    return pred @ np.arange(task.width, dtype=float) if task.kind == "multiclass" else pred[:, 0]


def midpoints(levels: Floats) -> Floats:
    return (levels[1:] + levels[:-1]) / 2


def class_positions(task: Task, y: Array) -> Ints:
    return np.searchsorted(task.levels, y) if task.kind == "ordinal" else y.astype(np.int64)


@dataclass(frozen=True)
class Tally:
    """The weight of rows in each class (the last axis): true, predicted, and both at once.

    ``distance`` sums the squared gaps between true and predicted positions. Leading axes hold
    several tallies, which the metrics below score at once.
    """

    true: Floats
    said: Floats
    hit: Floats
    distance: Floats

    @classmethod
    def of(cls, y: Ints, said: Ints, weight: Floats | None, classes: int) -> "Tally":
        weight = np.ones(len(y)) if weight is None else weight
        return cls(
            np.bincount(y, weight, classes).astype(float),
            np.bincount(said, weight, classes).astype(float),
            np.bincount(y, weight * (y == said), classes).astype(float),
            (weight * (y - said) ** 2).sum(),
        )

    @classmethod
    def of_table(cls, table: Floats) -> "Tally":
        """From confusion tables ``(..., predicted, true)``."""
        places = np.arange(table.shape[-1])
        distance = (table * (places[:, None] - places) ** 2).sum(axis=(-2, -1))
        return cls(table.sum(-2), table.sum(-1), np.diagonal(table, 0, -2, -1), distance)


def counted(of_tally: Callable[[Tally], Floats], task: Task) -> Callable[..., float]:
    """A metric of counts as a function of labels. Multilabel takes the mean over columns."""

    def formula(y: Array, said: Ints, weight: Floats | None) -> float:
        columns = zip(class_positions(task, y).reshape(said.shape).T, said.T, strict=True)
        tallies = [Tally.of(*pair, weight, len(task.classes)) for pair in columns]
        return float(np.mean([of_tally(tally) for tally in tallies]))

    return formula


def pooled_f1(y: Ints, said: Ints, weight: Floats | None) -> float:
    """Micro-averaged F1 over the columns of a multilabel task."""
    weight = None if weight is None else np.repeat(weight, y.shape[1])
    return float(f1(Tally.of(y.ravel().astype(np.int64), said.ravel(), weight, 2)))


def accuracy(tally: Tally) -> Floats:
    return _ratio(tally.hit.sum(-1), tally.true.sum(-1))


def balanced_accuracy(tally: Tally) -> Floats:
    return _ratio(_ratio(tally.hit, tally.true).sum(-1), (tally.true > 0).sum(-1))


def f1(tally: Tally) -> Floats:
    return _ratio(2 * tally.hit, tally.true + tally.said)[..., 1]


def f1_macro(tally: Tally) -> Floats:
    seen = tally.true + tally.said
    return _ratio(_ratio(2 * tally.hit, seen).sum(-1), (seen > 0).sum(-1))


def mcc(tally: Tally) -> Floats:
    total = tally.true.sum(-1, keepdims=True)
    true, said = tally.true / total, tally.said / total
    spread = (1 - (true**2).sum(-1)) * (1 - (said**2).sum(-1))
    # With one class on either side the spread is zero, give or take rounding.
    spread = np.where(spread > 1e-15, spread, 0.0)
    return _ratio(accuracy(tally) - (true * said).sum(-1), np.sqrt(spread))


def quadratic_kappa(tally: Tally) -> Floats:
    places = np.arange(tally.true.shape[-1])
    total = tally.true.sum(-1)
    both = (tally.true + tally.said) @ places**2
    by_chance = both - 2 * (tally.true @ places) * (tally.said @ places) / total
    kappa: Floats = 1 - tally.distance / np.where(by_chance > 1e-12 * both, by_chance, np.nan)
    return kappa


def _ratio(top: Array, bottom: Array) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), 0.0)
