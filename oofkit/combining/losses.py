"""The smooth losses of the linear stacker, as negative log-likelihoods.

In those units a penalty means the same for every task and size: it is a prior on the weights.
Arrays are ``(width, fits, rows)``, and what is constant across fits has length 1 there.
"""

from abc import ABC, abstractmethod

import numpy as np

from oofkit.arrays import Floats
from oofkit.combining.level import Level, Rows
from oofkit.metrics.losses import balanced

_MOST_INTERCEPTS = 200
_ROUNDING = 0.1  # the width of the absolute loss's rounded tip, as a share of the typical error


class Loss(ABC):
    """A loss of the weighted sum ``eta``. ``scale`` is the size of a typical error in each fit."""

    is_quadratic = False

    @abstractmethod
    def slope(self, eta: Floats, y: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The loss of each row ``(fits, rows)``, and its derivative by ``eta``."""

    @abstractmethod
    def bend(self, eta: Floats, y: Floats, scale: Floats) -> Floats:
        """The second derivative in each cell."""

    def scale(self, errors: Floats, weight: Floats) -> float:
        """From a good member's errors ``(width, rows)``."""
        return 1.0

    def hessian(
        self, values: Floats, eta: Floats, y: Floats, scale: Floats, weight: Floats
    ) -> Floats:
        """By weights and then intercepts, for one fit, whose axis these arrays lack."""
        root = np.sqrt(self.bend(eta, y, scale) * weight, dtype=np.float64)
        scaled = values * root
        root = root[: intercepts(len(root))]
        return _bordered(scaled, root, np.diag((root**2).sum(axis=1)))


class Logistic(Loss):
    def slope(self, eta: Floats, y: Floats, scale: Floats) -> tuple[Floats, Floats]:
        sign = 1 - 2 * y
        against = sign * eta
        odds = np.exp(against.clip(-60, 60))
        total = odds + 1
        return np.maximum(np.log(total), against).sum(axis=0), sign * odds / total

    def bend(self, eta: Floats, y: Floats, scale: Floats) -> Floats:
        odds = np.exp(-np.minimum(np.abs(eta), 60))
        bend: Floats = odds / (1 + odds) ** 2
        return bend


class Softmax(Loss):
    def slope(self, eta: Floats, y: Floats, scale: Floats) -> tuple[Floats, Floats]:
        eta = eta - eta.max(axis=0)
        odds = np.exp(np.maximum(eta, -60))
        total = odds.sum(axis=0)
        return np.log(total) - (eta * y).sum(axis=0), odds / total - y

    def bend(self, eta: Floats, y: Floats, scale: Floats) -> Floats:
        p = _softmax(eta)
        return p * (1 - p)

    def hessian(
        self, values: Floats, eta: Floats, y: Floats, scale: Floats, weight: Floats
    ) -> Floats:
        p = _softmax(eta)
        mass = p * weight
        root = np.sqrt(mass).astype(values.dtype)
        scaled = values - np.einsum("mwr,wr->mr", values, p)[:, None]
        scaled *= root
        own = slice(intercepts(len(p)))
        return _bordered(scaled, root[own], np.diag(mass[own].sum(axis=1)) - mass[own] @ p[own].T)


class Squared(Loss):
    is_quadratic = True

    def slope(self, eta: Floats, y: Floats, scale: Floats) -> tuple[Floats, Floats]:
        error = (eta - y) / scale
        return (error * error).sum(axis=0) / 2, error / scale

    def bend(self, eta: Floats, y: Floats, scale: Floats) -> Floats:
        return np.broadcast_to(scale**-2, eta.shape)

    def scale(self, errors: Floats, weight: Floats) -> float:
        return float(np.sqrt(np.mean(errors**2 * weight)))


class Absolute(Loss):
    """The absolute error with a rounded tip, so that Newton's method has a curvature to use."""

    def slope(self, eta: Floats, y: Floats, scale: Floats) -> tuple[Floats, Floats]:
        error = (eta - y) / scale
        size = np.sqrt(error * error + _ROUNDING**2)
        return size.sum(axis=0), error / (size * scale)

    def bend(self, eta: Floats, y: Floats, scale: Floats) -> Floats:
        error = (eta - y) / scale
        size = np.sqrt(error * error + _ROUNDING**2)
        bend: Floats = (_ROUNDING / size / scale) ** 2 / size
        return bend

    def scale(self, errors: Floats, weight: Floats) -> float:
        return float(np.mean(np.abs(errors) * weight))


def intercepts(width: int) -> int:
    """One for each column, unless solving for them would cost more than all the rest."""
    return width if width <= _MOST_INTERCEPTS else 0


def loss_of(level: Level) -> Loss:
    task = level.metric.task
    if task.is_classification:
        return Softmax() if task.kind == "multiclass" else Logistic()
    return Absolute() if level.metric.loss in ("absolute", "relative") else Squared()


def row_weights(level: Level, rows: Rows) -> Floats:
    """What each row of the level weighs in one fit: 1 on average in it, and 0 outside."""
    truth, index = level.truth[rows.index], rows.index
    weight = np.ones(len(index)) if truth.weight is None else truth.weight
    if level.metric.loss == "balanced log" and truth.y.ndim == 1:
        weight = balanced(truth.y, weight)
    if level.metric.loss == "relative" and truth.y.any():
        size = np.abs(truth.y).reshape(len(index), -1).mean(axis=1)
        weight = weight / np.where(size > 0, size, np.median(size[size > 0]))
    result = np.zeros(len(level.truth), level.values.dtype)
    result[index] = weight / weight.mean() if weight.any() else 0
    return result


def _softmax(eta: Floats) -> Floats:
    odds = np.exp(np.maximum(eta - eta.max(axis=0), -30))
    p: Floats = odds / odds.sum(axis=0)
    return p


def _bordered(scaled: Floats, root: Floats, among: Floats) -> Floats:
    cross = np.einsum("mwr,wr->mw", scaled[:, : len(root)], root)
    flat = scaled.reshape(len(scaled), -1)
    return np.block([[flat @ flat.T, cross], [cross.T, among]]).astype(np.float64)
