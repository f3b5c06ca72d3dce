"""Labels as one fit sees them, and its output as the task's prediction columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from oofkit.arrays import Array, Floats, Ints
from oofkit.errors import OofkitError, count, unknown
from oofkit.task import Task

_TRANSFORMS = {"log1p": (np.log1p, np.expm1), "log": (np.log, np.exp), "sqrt": (np.sqrt, np.square)}


class Target:
    """Classifiers see codes from 0 for the classes that their rows have, as XGBoost demands.

    ``task`` is that of the columns which this fit is for.
    """

    def __init__(self, task: Task, y: Array, classifies: bool, transform: Any = None) -> None:
        self.task = task
        self.present: Ints | None = None
        self._forward, self._inverse = _pair(transform, y)
        if classifies and y.ndim == 1:
            self.present = np.flatnonzero(np.bincount(self._positions(y)))

    @property
    def n_classes(self) -> int:
        return 0 if self.present is None else len(self.present)

    def encode(self, y: Array) -> Array:
        """Labels to fit on. A class that the fit never saw gets the code -1."""
        if self.present is not None:
            codes = np.full(len(self.task.classes), -1)
            codes[self.present] = np.arange(len(self.present))
            return codes[self._positions(y)]
        if self.task.is_classification or self._forward is None:
            return y
        with np.errstate(all="ignore"):
            values = np.asarray(self._forward(y)).reshape(y.shape)
        if lost := int((~np.isfinite(values)).sum()):
            raise OofkitError(
                f"target_transform gives no finite number for {count(lost, 'value')} of the "
                f"target, which goes down to {y.min():g}. Choose one that is defined there."
            )
        return values

    def start(self, pred: Floats) -> Floats:
        """Another model's predictions, in the form of this fit's output."""
        if self.present is None:
            return self.encode(pred)
        if self.task.kind == "binary":
            return pred
        seen = np.maximum(pred[:, self.present], 1e-15)
        seen /= seen.sum(axis=1, keepdims=True)
        return seen[:, 1:] if self.n_classes == 2 else seen

    def decode(self, output: Floats, scores: bool = False) -> Floats:
        """``output`` has a column for each class present, or one if there are two."""
        if self.present is None:
            return output if self._inverse is None else self._undo(output)
        if self.task.kind == "binary" and self.n_classes == 2:
            return output
        if self.n_classes == 2:
            output = np.hstack([-output if scores else 1 - output, output])
        if self.n_classes < len(self.task.classes):
            floor = (
                output.min(axis=1, keepdims=True) - 2 if scores else np.zeros_like(output[:, :1])
            )
            output, seen = np.repeat(floor, len(self.task.classes), axis=1), output
            output[:, self.present] = seen
        if self.task.kind == "ordinal":
            return output @ self.task.levels[:, None]
        return output[:, 1:] if self.task.kind == "binary" else output

    def _undo(self, output: Floats) -> Floats:
        with np.errstate(over="ignore"):
            values = self._inverse(output[:, 0] if output.shape[1] == 1 else output)
        return np.asarray(values).reshape(output.shape)

    def _positions(self, y: Array) -> Ints:
        return np.searchsorted(self.task.levels, y) if self.task.kind == "ordinal" else y


def _pair(transform: Any, y: Array) -> tuple[Any, Any]:
    if transform is None:
        return None, None
    if isinstance(transform, str):
        if transform not in _TRANSFORMS:
            raise unknown("target_transform", transform, _TRANSFORMS)
        return _TRANSFORMS[transform]
    if hasattr(transform, "inverse_transform"):
        fitted = clone(transform).fit(y.reshape(len(y), -1))
        return _on_columns(fitted.transform), _on_columns(fitted.inverse_transform)
    if not isinstance(transform, tuple | list) or len(transform) != 2:
        raise OofkitError(
            "target_transform needs its inverse too. Give a pair such as (np.log1p, np.expm1), "
            "a name such as 'log1p', or a scikit-learn transformer."
        )
    return transform[0], transform[1]


def _on_columns(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda values: function(values.reshape(len(values), -1))
