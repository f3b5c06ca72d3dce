"""Fitting thresholds, cut points and class factors.

The best threshold on the rows at hand is mostly luck. So the chance of each class is first
smoothed along the predictions, and the cuts are those that do best on the smoothed counts.
"""

from collections.abc import Callable

import numpy as np

from oofkit.arrays import Floats, Ints
from oofkit.metrics import tally
from oofkit.metrics.calibration import expit, logistic, logit
from oofkit.metrics.losses import balanced
from oofkit.metrics.metric import Metric, Truth
from oofkit.metrics.tally import Tally

_BINS = 256
_BUMPS = 7  # bends that the smooth curve may have, beyond a straight line in the logit
_BUMP_RIDGE = 20.0
_LINE_RIDGE = 20.0
_SWEEPS = 20


def fit_decision(metric: Metric, truth: Truth, pred: Floats) -> tuple[float, ...]:
    """The decision for :func:`~oofkit.metrics.tally.assign`; empty where the plain one stands."""
    task = metric.task
    if metric.reads != "labels" or (truth.weight is not None and not truth.weight.any()):
        return ()
    if not len(truth):
        return ()
    if metric.of_tally is None:
        return _searched(metric, truth, pred)
    if task.kind == "multiclass" and metric.name != "qwk":
        return () if metric.of_tally is tally.accuracy else _searched(metric, truth, pred)
    y = tally.class_positions(task, truth.y)
    if task.kind in ("binary", "multilabel"):
        columns = zip(y.reshape(pred.shape).T, pred.T, strict=True)
        return tuple(_cuts(metric, *pair, truth.weight)[0] for pair in columns)
    return _cuts(metric, y, tally.position(task, pred), truth.weight)


def _cuts(metric: Metric, y: Ints, values: Floats, weight: Floats | None) -> tuple[float, ...]:
    task, classes = metric.task, len(metric.task.classes)
    levels = task.levels if task.kind == "ordinal" else np.arange(float(classes))
    plain = tally.midpoints(levels)
    values = values.astype(np.float64)
    if values.min() == values.max() or y.min() == y.max():
        return tuple(plain.tolist())
    edges, centres, counts = _binned(y, values, weight, classes)
    is_chance = task.kind in ("binary", "multilabel")
    expected = _smoothed(logit(centres) if is_chance else centres, counts, is_chance)
    assert metric.of_tally is not None
    return tuple(edges[_best_cuts(metric.of_tally, expected, centres.searchsorted(plain))].tolist())


def _binned(
    y: Ints, values: Floats, weight: Floats | None, classes: int
) -> tuple[Floats, Floats, Floats]:
    """Edges, centres and class weights of bins, which are narrow where a rare class lies."""
    distinct, place = np.unique(values, return_inverse=True)
    share = np.bincount(place, balanced(y, None)).cumsum()
    share = share / share[-1] + np.bincount(place).cumsum() / len(y)
    _, last, bin_of = np.unique(
        np.floor(share * (_BINS / 2) + 1e-6), return_index=True, return_inverse=True
    )
    inner = (distinct[last[1:] - 1] + distinct[last[1:]]) / 2
    reach = distinct[-1] - distinct[0]
    edges = np.concatenate([[distinct[0] - reach], inner, [distinct[-1] + reach]])
    rows = bin_of[place]
    weight = None if weight is None else weight / weight.mean()
    counts = np.bincount(rows * classes + y, weight, len(last) * classes).reshape(-1, classes)
    return edges, np.bincount(rows, values) / np.bincount(rows), counts.astype(np.float64)


def _smoothed(z: Floats, counts: Floats, is_logit: bool) -> Floats:
    """The counts that a smooth curve expects. Logits are trusted until the labels say otherwise."""
    size = counts.sum(axis=1)
    along = np.linspace(0, _BUMPS - 1, len(z))
    bumps = np.exp(-0.5 * (along[:, None] - np.arange(_BUMPS)) ** 2)
    X = np.column_stack([np.ones(len(z)), (z - z.mean()) / (z.std() or 1), bumps])
    ridge = np.array([_LINE_RIDGE if is_logit else 0.1] * 2 + [_BUMP_RIDGE] * _BUMPS)
    offset = z if is_logit else np.zeros(1)
    above = (size[:, None] - counts.cumsum(axis=1)[:, :-1]) / np.maximum(size, 1e-300)[:, None]
    curves = [expit(offset + X @ logistic(X, share, size, ridge, offset)) for share in above.T]
    falling = np.minimum.accumulate([np.ones(len(z)), *curves, np.zeros(len(z))])
    expected: Floats = -np.diff(falling, axis=0).T * size[:, None]
    return expected


def _best_cuts(of_tally: Callable[[Tally], Floats], counts: Floats, start: Ints) -> Ints:
    """Move one cut at a time to its best place between its neighbours, until none moves."""
    below = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    cuts = np.concatenate([[0], start, [len(counts)]])
    for _ in range(_SWEEPS):
        before = cuts.copy()
        for index in range(1, len(cuts) - 1):
            places = np.arange(cuts[index - 1], cuts[index + 1] + 1)
            tried = np.tile(cuts, (len(places), 1))
            tried[:, index] = places
            scores = of_tally(Tally.of_table(np.diff(below[tried], axis=1)))
            cuts[index] = places[np.nan_to_num(scores, nan=-np.inf).argmax()]
        if (cuts == before).all():
            break
    return cuts[1:-1]


def _searched(metric: Metric, truth: Truth, pred: Floats) -> tuple[float, ...]:
    """The best of a family of decisions with one parameter, judged along with its neighbours."""
    family = _family(metric, pred)
    scores = np.array([metric.sign * metric.on(truth, pred, decision) for decision in family])
    padded = np.pad(np.nan_to_num(scores, nan=-1e300), 2, mode="edge")
    return family[int(np.convolve(padded, [1, 2, 3, 2, 1], "valid").argmax())]


def _family(metric: Metric, pred: Floats) -> list[tuple[float, ...]]:
    task, mean = metric.task, pred.mean(axis=0, dtype=np.float64)
    if task.kind == "multiclass":  # from the likeliest class to the likeliest for its frequency
        options = [np.maximum(mean, 1e-12) ** -power for power in np.linspace(0, 1.2, 13)]
    elif task.kind == "ordinal":  # predictions shrink toward the mean, so draw the cuts in too
        options = [
            mean + (tally.midpoints(task.levels) - mean) * s for s in np.linspace(1, 0.3, 15)
        ]
    else:
        options = [np.full(task.width, cut) for cut in expit(np.linspace(-5, 3, 41))]
    return [tuple(option.tolist()) for option in options]
