"""Metrics of probabilities and values. Each takes labels, predictions and weights.

All arithmetic is in float64, so that a score does not depend on the precision it was stored in.
"""

import numpy as np

from oofkit.arrays import Array, Floats
from oofkit.errors import OofkitError

LEAST_PROBABILITY = 1e-15


def log_loss(y: Array, pred: Floats, weight: Floats | None) -> float:
    return _mean(_surprise(y, pred), weight)


def balanced_log_loss(y: Array, pred: Floats, weight: Floats | None) -> float:
    columns = zip(_surprise(y, pred).T, y.reshape(len(y), -1).T, strict=True)
    return float(np.mean([_mean(loss, balanced(labels, weight)) for loss, labels in columns]))


def balanced(y: Array, weight: Floats | None) -> Floats:
    """Row weights under which every class that occurs weighs the same."""
    mass = np.bincount(y, weight)
    share: Floats = (1.0 if weight is None else weight) / np.where(mass > 0, mass, 1)[y]
    return share


def true_class_probability(y: Array, pred: Floats) -> Floats:
    """``(rows, targets)``. Class probabilities are first scaled to sum to 1."""
    if y.size == pred.size:
        return np.where(y.reshape(pred.shape) == 1, pred, np.subtract(1, pred, dtype=np.float64))
    total = np.maximum(pred.sum(axis=1, keepdims=True, dtype=np.float64), LEAST_PROBABILITY)
    own: Floats = np.take_along_axis(pred, y[:, None], axis=1) / total
    return own


def brier(y: Array, pred: Floats, weight: Floats | None) -> float:
    """For several classes, the sum over them."""
    if y.size == pred.size:
        return mse(y, pred, weight)
    return mse(y[:, None] == np.arange(pred.shape[1]), pred, weight) * int(pred.shape[1])


def mse(y: Array, pred: Floats, weight: Floats | None) -> float:
    return _mean(_errors(y, pred) ** 2, weight)


def rmse(y: Array, pred: Floats, weight: Floats | None) -> float:
    return float(np.sqrt(mse(y, pred, weight)))


def mcrmse(y: Array, pred: Floats, weight: Floats | None) -> float:
    return float(np.sqrt(np.average(_errors(y, pred) ** 2, axis=0, weights=weight)).mean())


def rmsle(y: Array, pred: Floats, weight: Floats | None) -> float:
    """Negative predictions count as zero."""
    if y.min() <= -1:
        raise OofkitError(
            f"rmsle takes the logarithm of 1 + target, and the target goes down to {y.min():g}. "
            "Use `--metric rmse` if it is on a log scale already."
        )
    return rmse(np.log1p(y), np.log1p(np.maximum(pred, 0), dtype=np.float64), weight)


def mae(y: Array, pred: Floats, weight: Floats | None) -> float:
    return _mean(np.abs(_errors(y, pred)), weight)


def median_error(y: Array, pred: Floats, weight: Floats | None) -> float:
    return float(np.mean([median(column, weight) for column in np.abs(_errors(y, pred)).T]))


def median(values: Floats, weight: Floats | None) -> float:
    """With whole weights, the median of the rows repeated that often."""
    if weight is None:
        return float(np.median(values))
    order = values.argsort()
    mass = weight[order].cumsum()
    middle = [mass.searchsorted(mass[-1] / 2, "left"), mass.searchsorted(mass[-1] / 2, "right")]
    return float(values[order[middle]].mean())


def mape(y: Array, pred: Floats, weight: Floats | None) -> float:
    size = np.maximum(np.abs(y.reshape(pred.shape)), np.finfo(np.float64).eps)
    return _mean(np.abs(_errors(y, pred)) / size, weight)


def smape(y: Array, pred: Floats, weight: Floats | None) -> float:
    """In percent, from 0 to 200. A target of zero that is predicted as zero has no error."""
    size = np.abs(y.reshape(pred.shape)) + np.abs(pred, dtype=np.float64)
    return 200 * _mean(np.abs(_errors(y, pred)) / np.where(size > 0, size, 1), weight)


def r2(y: Array, pred: Floats, weight: Floats | None) -> float:
    left, whole = (
        np.average(part**2, axis=0, weights=weight)
        for part in (_errors(y, pred), _centred(y.reshape(pred.shape), weight))
    )
    return float(np.mean(1 - left / np.where(whole > 0, whole, np.nan)))


def pearson(y: Array, pred: Floats, weight: Floats | None) -> float:
    a, b = _centred(y.reshape(pred.shape), weight), _centred(pred, weight)
    ab, aa, bb = (np.average(part, axis=0, weights=weight) for part in (a * b, a * a, b * b))
    return float(np.mean(ab / np.sqrt(aa * bb)))


def _surprise(y: Array, pred: Floats) -> Floats:
    loss: Floats = -np.log(np.clip(true_class_probability(y, pred), LEAST_PROBABILITY, 1))
    return loss


def _errors(y: Array, pred: Floats) -> Floats:
    errors: Floats = np.subtract(pred, y.reshape(pred.shape), dtype=np.float64)
    return errors


def _centred(values: Array, weight: Floats | None) -> Floats:
    shifted = np.subtract(values, values[0], dtype=np.float64)  # so a constant gives exact zeros
    centred: Floats = shifted - np.average(shifted, axis=0, weights=weight)
    return centred


def _mean(losses: Floats, weight: Floats | None) -> float:
    return float(losses.mean() if weight is None else np.average(losses, 0, weight).mean())
