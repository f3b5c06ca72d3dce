"""Metrics of order. Each takes labels, predictions ``(rows, width)`` and weights."""

from collections.abc import Callable, Iterator

import numpy as np

from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.metrics.losses import pearson


def auc(y: Array, pred: Floats, weight: Floats | None) -> float:
    return _over_columns(_auc, y, pred, weight)


def gini(y: Array, pred: Floats, weight: Floats | None) -> float:
    return 2 * auc(y, pred, weight) - 1


def average_precision(y: Array, pred: Floats, weight: Floats | None) -> float:
    return _over_columns(_average_precision, y, pred, weight)


def spearman(y: Array, pred: Floats, weight: Floats | None) -> float:
    return pearson(ranks(y.reshape(pred.shape), weight), ranks(pred, weight), weight)


def map_at(k: int, y: Ints, pred: Floats, weight: Floats | None) -> float:
    """Mean average precision with one true class a row. Of tied classes the first comes first."""
    pred = np.hstack([1 - pred, pred]) if pred.shape[1] == 1 else pred
    own = np.take_along_axis(pred, y[:, None], axis=1)
    earlier = np.arange(pred.shape[1]) < y[:, None]
    ahead = np.count_nonzero((pred > own) | ((pred == own) & earlier), axis=1)
    return float(np.average((ahead < k) / (ahead + 1), weights=weight))


def ranks(values: Array, weight: Floats | None = None) -> Floats:
    """For each cell, the share of its column that lies below it, with ties counting half.

    >>> ranks(np.array([[5], [1], [5], [9]])).ravel()
    array([0.5  , 0.125, 0.5  , 0.875])
    """
    result = np.empty(values.shape)
    for index, column in enumerate(values.T):
        _, place = np.unique(column, return_inverse=True)
        mass = np.bincount(place, weight)
        result[:, index] = ((mass.cumsum() - mass / 2) / mass.sum())[place]
    return result


def one_against_rest(y: Array, pred: Floats) -> Iterator[tuple[Mask, Floats]]:
    """Each column of predictions, with the rows that are positive for it."""
    for index, column in enumerate(pred.T):
        if y.ndim == 2:
            yield y[:, index] == 1, column
        else:
            yield y == (1 if pred.shape[1] == 1 else index), column


def _over_columns(
    formula: Callable[[Mask, Floats, Floats | None], float],
    y: Array,
    pred: Floats,
    weight: Floats | None,
) -> float:
    """The mean over the columns where the metric is defined."""
    scores = [formula(*pair, weight) for pair in one_against_rest(y, pred)]
    defined = [score for score in scores if np.isfinite(score)]
    return sum(defined) / len(defined) if defined else float("nan")


def _sorted(pred: Floats, rows: Mask, weight: Floats | None) -> tuple[Floats, Array]:
    """Some rows' predictions in order, and the weight before each place, the end included."""
    values = pred.compress(rows)
    if weight is None:  # a plain sort is several times faster than one that carries weights
        return np.sort(values), np.arange(len(values) + 1.0)
    order = values.argsort()
    return values[order], np.concatenate([[0.0], weight.compress(rows)[order].cumsum()])


def _auc(positive: Mask, pred: Floats, weight: Floats | None) -> float:
    if 2 * np.count_nonzero(positive) > len(positive):  # look up the fewer among the more
        return 1 - _auc(~positive, pred, weight)
    (ups, up_mass), (downs, down_mass) = (_sorted(pred, r, weight) for r in (positive, ~positive))
    if not up_mass[-1] or not down_mass[-1]:
        return float("nan")
    below = downs.searchsorted(ups, "left")
    beaten = down_mass[below]
    tied = np.flatnonzero(downs.take(below, mode="clip") == ups)
    beaten[tied] = (beaten[tied] + down_mass[downs.searchsorted(ups[tied], "right")]) / 2
    return float((np.diff(up_mass) * beaten).sum() / (up_mass[-1] * down_mass[-1]))


def _average_precision(positive: Mask, pred: Floats, weight: Floats | None) -> float:
    (ups, up_mass), (downs, down_mass) = (_sorted(pred, r, weight) for r in (positive, ~positive))
    if not up_mass[-1]:
        return float("nan")
    right = up_mass[-1] - up_mass[ups.searchsorted(ups)]
    wrong = down_mass[-1] - down_mass[downs.searchsorted(ups)]
    precision = right / np.maximum(right + wrong, np.finfo(float).tiny)
    return float((np.diff(up_mass) * precision).sum() / up_mass[-1])
