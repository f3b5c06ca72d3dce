"""Where one model's out-of-fold predictions go wrong, as its task calls for."""

from dataclasses import dataclass, field

import numpy as np

from oofkit import metrics
from oofkit.arrays import Array, Floats, Ints
from oofkit.folds import Folds
from oofkit.metrics import Metric, Truth
from oofkit.metrics.calibration import natural_kind
from oofkit.metrics.tally import assign, class_positions

_MOST_CURVES = 6
_MOST_TARGETS = 4
_MOST_CLASSES = 30
_ROC_POINTS = 200


@dataclass(frozen=True)
class Curve:
    name: str
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class Confusion:
    """Rows by true class (down) and predicted class (across), for the commonest classes."""

    classes: list[str]
    counts: list[list[int]]
    totals: list[int]


@dataclass(frozen=True)
class Residuals:
    """Of target less prediction: the 5, 25, 50, 75 and 95% quantiles along the predictions."""

    target: str
    predicted: list[float]
    quantiles: list[list[float]]


@dataclass(frozen=True)
class Diagnostics:
    calibration: list[Curve] = field(default_factory=list)
    roc: list[Curve] = field(default_factory=list)
    confusion: Confusion | None = None
    residuals: list[Residuals] = field(default_factory=list)


def diagnose(metric: Metric, folds: Folds, pred: Floats) -> Diagnostics:
    """``pred`` holds the validated rows, on the task's own scale."""
    task, truth = folds.task, Truth.of(folds)
    weight = np.ones(len(truth)) if truth.weight is None else truth.weight
    has_labels = task.kind in ("multiclass", "ordinal") or (
        task.kind == "binary" and metric.reads == "labels"
    )
    confusion = _confusion(metric, folds, truth, pred) if has_labels else None
    if task.kind == "multiclass":
        right = pred.argmax(axis=1) == truth.y
        curve = _calibration("the likeliest class", right, pred.max(axis=1), weight)
        return Diagnostics([curve], [], confusion)
    columns = list(zip(task.targets, truth.y.reshape(pred.shape).T, pred.T, strict=True))
    if not task.is_classification:
        bands = [_residuals(*column) for column in columns[:_MOST_TARGETS]]
        return Diagnostics(confusion=confusion, residuals=bands)
    calibration = [_calibration(*column, weight) for column in columns[:_MOST_CURVES]]
    return Diagnostics(calibration, [_roc(*c, weight) for c in columns[:_MOST_CURVES]], confusion)


def _bins(values: Floats, most: int) -> Ints:
    """Each value's bin among about ``most`` of equal size. Tied values share a bin."""
    ordered = np.sort(values)
    edges = np.unique(ordered[np.arange(1, most) * len(values) // most])
    return edges.searchsorted(values, "right")


def _coarse_bins(values: Floats, most: int) -> Ints:
    """More rows give both more bins and fuller ones, so that a curve shows shape, not noise."""
    return _bins(values, int(np.clip(0.8 * np.cbrt(len(values)), 2, most)))


def _calibration(name: str, happened: Array, chance: Floats, weight: Floats) -> Curve:
    bins = _coarse_bins(chance, 15)
    mass = np.bincount(bins, weight)
    x, y = (
        np.bincount(bins, weight * each)[mass > 0] / mass[mass > 0] for each in (chance, happened)
    )
    return Curve(name, x.tolist(), y.tolist())


def _roc(name: str, y: Array, chance: Floats, weight: Floats) -> Curve:
    bins = _bins(chance, _ROC_POINTS)
    passed = (
        np.append(0, np.bincount(bins, weight * (y == label))[::-1].cumsum()) for label in (0, 1)
    )
    false, true = (mass / (mass[-1] or 1) for mass in passed)
    return Curve(name, false.round(5).tolist(), true.round(5).tolist())


def _confusion(metric: Metric, folds: Folds, truth: Truth, pred: Floats) -> Confusion:
    task = folds.task
    if metric.reads == "labels":  # with thresholds that were fitted on other rows
        said = metrics.reading(metric, folds, pred, natural_kind(task))[:, 0]
    else:
        said = assign(task, pred)
    true = class_positions(task, truth.y)
    totals = np.bincount(true, minlength=len(task.classes))
    shown = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CLASSES])
    counts = [np.bincount(said[true == k], minlength=len(totals))[shown].tolist() for k in shown]
    return Confusion([task.classes[k] for k in shown], counts, totals[shown].tolist())


def _residuals(name: str, y: Floats, pred: Floats) -> Residuals:
    bins = _coarse_bins(pred, 25)
    groups = [np.flatnonzero(bins == k) for k in np.flatnonzero(np.bincount(bins))]
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    quantiles = np.array([np.quantile(y[rows] - pred[rows], shares) for rows in groups])
    return Residuals(name, [float(np.median(pred[rows])) for rows in groups], quantiles.T.tolist())
