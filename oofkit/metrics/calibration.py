"""Bringing margins and ranks to the task's own scale: probabilities, or the target's values."""

from dataclasses import dataclass

import numpy as np

from oofkit import threads
from oofkit.arrays import Array, Floats
from oofkit.folds import Folds
from oofkit.metrics.crossfit import CrossFit
from oofkit.metrics.metric import Truth, validated_rows
from oofkit.metrics.ranking import ranks
from oofkit.task import PredictionKind, Task

_NEWTON_STEPS = 50
_RIDGE = 0.1  # keeps the fit finite where the classes separate, or one is absent


def natural_kind(task: Task) -> PredictionKind:
    return "probability" if task.is_classification else "value"


def needs_calibration(task: Task, kind: PredictionKind) -> bool:
    return kind != "probability" if task.is_classification else kind == "rank"


def expit(z: Floats) -> Floats:
    p: Floats = 1 / (1 + np.exp(-np.maximum(z, -80)))
    return p


def logit(p: Floats, least: float = 1e-7) -> Floats:
    p = np.clip(p, least, 1 - least)
    z: Floats = np.log(p / (1 - p))
    return z


def softmax(z: Floats) -> Floats:
    p: Floats = np.exp(z - z.max(axis=-1, keepdims=True))
    p /= p.sum(axis=-1, keepdims=True)
    return p


@dataclass(frozen=True)
class Calibration:
    """A straight line for each column, followed by the logistic function or softmax if due."""

    slope: tuple[float, ...]
    intercept: tuple[float, ...]

    @classmethod
    def fit(cls, task: Task, truth: Truth, z: Floats) -> "Calibration":
        """Fit on what :func:`margins` gave. With no rows, margins are taken as logits."""
        weight = np.ones(len(z)) if truth.weight is None else truth.weight
        if not weight.any():
            return cls((1.0,) * task.width, (0.0,) * task.width)
        weight = weight / weight.mean()
        centre = np.average(z, axis=0, weights=weight)
        axis = None if task.kind == "multiclass" else 0
        spread = np.sqrt((weight[:, None] * (z - centre) ** 2).mean(axis=axis))
        spread = np.where(spread > 0, spread, 1.0)
        slope, intercept = _lines(task, truth.y, (z - centre) / spread, weight)
        slope = slope / spread
        return cls(tuple(slope.tolist()), tuple((intercept - slope * centre).tolist()))

    def apply(self, task: Task, z: Floats) -> Floats:
        line: Floats = z * np.array(self.slope) + np.array(self.intercept)
        if not task.is_classification:
            return line
        return softmax(line) if task.kind == "multiclass" else expit(line)


def margins(task: Task, pred: Floats, kind: PredictionKind) -> Floats:
    """Predictions on a scale where a straight line fits. Ranks count within their own table."""
    if kind == "rank":
        return logit(ranks(pred)) if len(pred) else pred
    z = pred.astype(np.float64)
    return z - z.mean(axis=1, keepdims=True) if task.kind == "multiclass" else z


def cross_calibrate(task: Task, truth: Truth, plan: CrossFit, z: Floats) -> Floats:
    """Each part's margins, calibrated without its own labels."""
    result = np.empty(z.shape)
    for train, valid in plan:
        result[valid] = Calibration.fit(task, truth[train], z[train]).apply(task, z[valid])
    return result


def to_probability(
    folds: Folds, oof: Floats, test: Floats, kind: PredictionKind
) -> tuple[Floats, Floats]:
    """A and B as probabilities (or, for ranks of a numeric target, as its values).

    A is cross-fitted and B is fitted on all of A. What needs no mapping comes back as it is.
    """
    task, rows, truth = folds.task, validated_rows(folds), Truth.of(folds)
    if not needs_calibration(task, kind):
        return oof, test
    z = margins(task, oof[rows], kind)
    mapped = np.full(oof.shape, np.nan)
    mapped[rows] = cross_calibrate(task, truth, CrossFit.of(folds), z)
    return mapped, Calibration.fit(task, truth, z).apply(task, margins(task, test, kind))


def logistic(X: Floats, share: Array, weight: Floats, ridge: Floats, offset: Array) -> Floats:
    """Coefficients of a ridge logistic regression. ``share`` is the part of a row that is true."""
    beta = np.zeros(X.shape[1])
    for _ in range(_NEWTON_STEPS):
        p = expit(offset + X @ beta)
        hessian = (X.T * (weight * p * (1 - p))) @ X + np.diag(ridge)
        step = np.linalg.solve(hessian, X.T @ (weight * (share - p)) - ridge * beta)
        beta += _damped(step)
        if np.abs(step).max() < 1e-9:
            break
    return beta


@threads.serial_blas()
def _lines(task: Task, y: Array, z: Floats, weight: Floats) -> tuple[Floats, Floats]:
    if task.kind == "multiclass":
        return _temperature(y, z, weight)
    y = y.reshape(z.shape)
    if not task.is_classification:
        return np.average(z * y, axis=0, weights=weight), np.average(y, axis=0, weights=weight)
    ones, ridge = np.ones(len(z)), np.full(2, _RIDGE)
    fits = [
        logistic(np.column_stack([column, ones]), labels, weight, ridge, np.zeros(1))
        for column, labels in zip(z.T, y.T, strict=True)
    ]
    slope, intercept = np.array(fits).T
    return slope, intercept


def _temperature(y: Array, z: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """One slope for all classes and an intercept for each, by Newton's method."""
    beta = np.zeros(z.shape[1] + 1)
    for _ in range(_NEWTON_STEPS):
        p = softmax(beta[0] * z + beta[1:])
        lead = z - (p * z).sum(axis=1, keepdims=True)
        mass = p * weight[:, None]
        cross = (mass * lead).sum(axis=0)
        among = np.diag(mass.sum(axis=0)) - mass.T @ p
        hessian = np.block([[(mass * lead**2).sum(), cross], [cross[:, None], among]])
        missed = np.bincount(y, weight, z.shape[1]) - mass.sum(axis=0)
        gradient = np.append(weight @ lead[np.arange(len(y)), y], missed) - _RIDGE * beta
        step = np.linalg.solve(hessian + _RIDGE * np.eye(len(beta)), gradient)
        beta += _damped(step)
        if np.abs(step).max() < 1e-9:
            break
    return np.full(z.shape[1], beta[0]), beta[1:]


def _damped(step: Floats) -> Floats:
    """Far from the optimum, a whole Newton step can overshoot."""
    return step / max(1.0, float(np.abs(step).max()))
