"""What is predicted, and the shape that labels and predictions take for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from oofkit.arrays import Floats

TaskKind: TypeAlias = Literal[
    "binary", "multiclass", "ordinal", "regression", "multilabel", "multitarget"
]
# What a prediction is: a score is an SVM's margin or a logit, and a rank has only an order.
PredictionKind: TypeAlias = Literal["probability", "score", "value", "rank"]


@dataclass(frozen=True)
class Task:
    """The kind of problem, its target columns and its classes.

    Predictions always have the shape ``(rows, width)``. Labels (``y``) are:

    ============ ==================================== ==================================
    kind         y                                    a prediction's columns
    ============ ==================================== ==================================
    binary       ``(rows,)`` integers, 1 for positive one: for ``classes[1]``
    multiclass   ``(rows,)`` positions in ``classes`` one for each class
    ordinal      ``(rows,)`` floats from ``levels``   one: a value on that scale
    regression   ``(rows,)`` floats                   one
    multilabel   ``(rows, width)`` integers, 0 or 1   one for each target
    multitarget  ``(rows, width)`` floats             one for each target
    ============ ==================================== ==================================

    ``classes`` are spelled as in the data. For multilabel they are the words for no and yes.
    """

    kind: TaskKind
    targets: tuple[str, ...]
    classes: tuple[str, ...] = ()

    @property
    def is_classification(self) -> bool:
        """Whether models predict probabilities. Ordinal classes are predicted as a value."""
        return self.kind in ("binary", "multiclass", "multilabel")

    @property
    def has_many_targets(self) -> bool:
        return self.kind in ("multilabel", "multitarget")

    @property
    def outputs(self) -> tuple[str, ...]:
        """The class or target that each column of a prediction is for."""
        return self.classes if self.kind == "multiclass" else self.targets

    @property
    def width(self) -> int:
        return len(self.outputs)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the prediction columns in a model file."""
        return ("pred",) if self.width == 1 else tuple(f"pred_{name}" for name in self.outputs)

    @cached_property
    def class_values(self) -> Floats | None:
        """The classes as numbers, where each spells a different one."""
        try:
            values = np.array([float(name) for name in self.classes])
        except ValueError:
            return None
        return values if np.isfinite(values).all() and len(set(values)) == len(values) else None

    @property
    def levels(self) -> Floats:
        """Where each ordinal class lies: at its own number, or else at 0, 1, 2, ..."""
        values = self.class_values
        return np.arange(len(self.classes), dtype=np.float64) if values is None else values
