"""Test rows labelled for each fold by models that never saw it."""

from collections.abc import Sequence

import numpy as np

from oofkit.arrays import Floats
from oofkit.errors import OofkitError
from oofkit.task import PredictionKind, Task
from oofkit.training import matrix
from oofkit.training.inputs import Extra
from oofkit.training.matrix import Matrix


def pseudo_labels(
    X: Matrix, by_fold: Sequence[Floats], task: Task, kind: PredictionKind, confidence: float
) -> list[Extra]:
    if not task.is_classification:
        return [Extra(X, _values(pred, task)) for pred in by_fold]
    if kind != "probability":
        raise OofkitError("Pseudo-labels need probabilities, and this model gives scores.")
    return [_confident(X, pred, task, confidence) for pred in by_fold]


def _values(pred: Floats, task: Task) -> Floats:
    if task.kind == "ordinal":
        return np.asarray(task.levels[np.abs(pred - task.levels).argmin(axis=1)])
    return pred if task.has_many_targets else pred[:, 0]


def _confident(X: Matrix, pred: Floats, task: Task, confidence: float) -> Extra:
    if task.kind == "multiclass":
        y, sure = pred.argmax(axis=1), pred.max(axis=1)
    else:
        y, sure = (pred > 0.5).astype(np.int32), np.maximum(pred, 1 - pred).min(axis=1)
        y = y if task.has_many_targets else y[:, 0]
    rows = np.flatnonzero(sure >= confidence)
    return Extra(matrix.take(X, rows), y[rows])
