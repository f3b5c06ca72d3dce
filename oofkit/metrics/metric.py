"""What a metric is, and the labels that it is computed on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.errors import OofkitError, few
from oofkit.folds import Folds
from oofkit.metrics.tally import Tally, assign
from oofkit.task import Task

# What a metric looks at: calibrated probabilities, the order of the rows in each column, the
# order of the classes in each row, decided labels, or values on the target's scale.
Reads: TypeAlias = Literal["probabilities", "order", "top-k", "labels", "values"]
# The smooth loss that is the metric, or stands in for it, wherever something is fitted.
Loss: TypeAlias = Literal["log", "balanced log", "squared", "squared log", "absolute", "relative"]


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """Labels with their weights and side columns. Indexing selects rows."""

    y: Array
    weight: Floats | None = None
    side: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, folds: Folds) -> "Truth":
        """The validated rows of a competition."""
        roles = {"group": folds.group, "weight": folds.weight}
        side = {name: column for name, column in roles.items() if column is not None}
        return cls(folds.y, folds.weight, {**side, **folds.side})[validated_rows(folds)]

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Truth":
        weight = None if self.weight is None else self.weight[rows]
        return Truth(self.y[rows], weight, {name: side[rows] for name, side in self.side.items()})


def validated_rows(folds: Folds) -> Ints | slice:
    """The index of the rows that have out-of-fold predictions."""
    return slice(None) if folds.validated.all() else np.flatnonzero(folds.validated)


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """A metric for one task. Get one from :func:`oofkit.metrics.get`.

    Attributes
    ----------
    formula
        Takes labels, predictions ``(rows, width)`` and weights, then ``side`` if the metric is
        the user's own. Where the metric reads labels, the predictions are class positions.
    of_tally
        A built-in metric of labels, as a function of their counts.
    k
        How many classes a top-k metric looks at.
    """

    name: str
    task: Task
    greater_is_better: bool
    reads: Reads
    loss: Loss
    formula: Callable[..., float]
    of_tally: Callable[[Tally], Floats] | None = None
    k: int = 1
    is_own: bool = False

    def __repr__(self) -> str:
        return f"<Metric: {self.name}>"

    @property
    def sign(self) -> int:
        """The factor that turns a score into one where greater is better."""
        return 1 if self.greater_is_better else -1

    def score(
        self,
        y: Array,
        pred: Floats,
        weight: Floats | None = None,
        side: Mapping[str, Array] | None = None,
    ) -> float:
        """The score of probabilities or values, or NaN where it is undefined.

        ``y`` and ``pred`` are as :class:`~oofkit.task.Task` describes; a single column may be
        flat. A metric of labels takes the likeliest class, or the nearest level.
        """
        return self.on(Truth(np.asarray(y), weight, side or {}), np.asarray(pred))

    def on(self, truth: Truth, pred: Floats, decision: tuple[float, ...] = ()) -> float:
        """As :meth:`score`, with fitted thresholds or cut points."""
        return self.judge(truth, self.read(pred, decision))

    def read(self, pred: Floats, decision: tuple[float, ...] = ()) -> Array:
        """What the formula is given for these predictions."""
        pred = pred[:, None] if pred.ndim == 1 else pred
        if self.reads != "labels":
            return pred
        labels = assign(self.task, pred, decision)
        return labels[:, None] if labels.ndim == 1 else labels

    def judge(self, truth: Truth, reading: Array) -> float:
        """The score of what :meth:`read` gave."""
        if not len(truth) or (truth.weight is not None and not truth.weight.any()):
            return float("nan")
        side = (truth.side,) if self.is_own else ()
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self.formula(truth.y, reading, truth.weight, *side))

    def merit(self, truth: Truth, pred: Floats) -> float:
        """The score as something to maximise, which is lowest where it is undefined."""
        value = self.sign * self.on(truth, pred)
        return value if np.isfinite(value) else -np.inf


def side_column(side: Mapping[str, Array], name: str, metric: str) -> Array:
    try:
        return side[name]
    except KeyError:
        raise OofkitError(
            f"The metric {metric} asks for {name!r}, which is not among the side columns "
            f"({few(side) or 'there are none'}). Add it with `oofkit init DATA --side {name}`."
        ) from None
