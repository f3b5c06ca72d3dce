"""Scoring out-of-fold predictions, with whatever that takes fitted on other rows."""

from collections.abc import Callable

import numpy as np

from oofkit.arrays import Array, Floats, Ints
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.metrics.calibration import cross_calibrate, margins, needs_calibration
from oofkit.metrics.crossfit import CrossFit
from oofkit.metrics.decisions import fit_decision
from oofkit.metrics.metric import Metric, Truth, validated_rows
from oofkit.metrics.score import Score
from oofkit.metrics.tally import assign
from oofkit.task import PredictionKind, Task


def evaluate(metric: Metric, folds: Folds, oof: Floats, kind: PredictionKind) -> Score:
    """The score of A, which has all train rows or the validated ones alone.

    The decision in the result applies to predictions that went through :func:`to_probability`.
    """
    truth, fold = Truth.of(folds), folds.fold[0][validated_rows(folds)]
    pred = _on_scale(metric, folds, oof, kind)
    seen = cross_read(metric, truth, CrossFit.of(folds), pred)
    parts = (np.flatnonzero(fold == k) for k in range(folds.n_folds))
    return Score(
        metric.name,
        _finite(metric.judge(truth, seen)),
        tuple(_of_fold(metric, truth[rows], seen[rows]) for rows in parts),
        fit_decision(metric, truth, pred),
    )


def reading(metric: Metric, folds: Folds, oof: Floats, kind: PredictionKind) -> Array:
    """What :func:`evaluate` judges in the validated rows: for a metric of labels, the labels."""
    pred = _on_scale(metric, folds, oof, kind)
    return cross_read(metric, Truth.of(folds), CrossFit.of(folds), pred)


def cross_read(metric: Metric, truth: Truth, plan: CrossFit, pred: Floats) -> Array:
    """Predictions as the metric reads them, each part decided without its own labels."""
    seen = metric.read(pred)
    if metric.reads == "labels":
        for train, valid in plan:
            seen[valid] = metric.read(pred[valid], fit_decision(metric, truth[train], pred[train]))
    return seen


def score_of(
    metric: Metric,
    stored: Score | None,
    load: Callable[[], tuple[Folds, Floats, PredictionKind]],
) -> Score:
    """A stored score if it is of this metric, or else a new one of what ``load`` gives.

    A user's own function may have been edited since, so its scores are never reused.
    """
    if stored is not None and stored.metric == metric.name and not metric.is_own:
        return stored
    return evaluate(metric, *load())


def decide(metric: Metric, task: Task, pred: Floats, decision: tuple[float, ...] = ()) -> Ints:
    """Class positions for probabilities or ordinal values ``(rows, width)``.

    They are flat, except for multilabel, and for a top-k metric: ``(rows, k)``, likeliest first.
    """
    if metric.reads != "top-k":
        return assign(task, pred, decision)
    pred = np.hstack([1 - pred, pred]) if task.width == 1 else pred
    return np.argsort(-pred, axis=1, kind="stable")[:, : metric.k]


def _on_scale(metric: Metric, folds: Folds, oof: Floats, kind: PredictionKind) -> Floats:
    pred = oof[validated_rows(folds)] if len(oof) == folds.n_train else oof
    if metric.reads == "order" or not needs_calibration(folds.task, kind):
        return pred
    z = margins(folds.task, pred, kind)
    return cross_calibrate(folds.task, Truth.of(folds), CrossFit.of(folds), z)


def _of_fold(metric: Metric, truth: Truth, seen: Array) -> float | None:
    try:
        return _finite(metric.judge(truth, seen))
    except OofkitError:  # a user's function that cannot score, say, a fold of one class
        return None


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None
