"""The scales on which members are added up."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from oofkit.arrays import Floats
from oofkit.metrics import Metric, natural_kind, ranks
from oofkit.metrics.calibration import expit
from oofkit.task import PredictionKind, Task

Link: TypeAlias = Literal["identity", "logit", "log-probability", "log1p", "log", "rank"]

# Forests and neighbours say exactly 0 when they mean "less than one vote".
LEAST = 1e-6


@dataclass(frozen=True)
class Space:
    """A link function, applied to predictions ``(width, rows)`` less a ``centre`` for each column.

    The centre keeps sums precise where the target's offset dwarfs its spread. Each of ``floors``
    gives one more view of a member's probabilities, which ignores what lies below that floor.
    """

    link: Link = "identity"
    centre: tuple[float, ...] = (0.0,)
    floors: tuple[float, ...] = ()

    @classmethod
    def of_loss(cls, metric: Metric) -> "Space":
        """Where the metric's loss is convex and a linear model belongs."""
        if metric.task.is_classification:
            return cls("log-probability" if metric.task.kind == "multiclass" else "logit")
        return cls("log1p" if metric.loss == "squared log" else "identity")

    @property
    def views(self) -> int:
        return 1 + len(self.floors)

    def kind(self, task: Task) -> PredictionKind:
        return "rank" if self.link == "rank" else natural_kind(task)

    def encode(self, pred: Floats) -> Floats:
        """``(views, width, rows)`` for one member."""
        views = [self._linked(pred, floor) for floor in (LEAST, *self.floors)]
        linked = np.stack(views) if self.floors else views[0][None]
        return linked - np.array(self.centre, pred.dtype)[:, None] if any(self.centre) else linked

    def decode(self, task: Task, total: Floats) -> Floats:
        """Predictions ``(rows, width)`` from a sum of encoded members ``(width, rows)``."""
        pred = self._unlinked(total + np.array(self.centre)[:, None])
        if self.kind(task) == "probability":
            pred = pred.clip(0, 1)  # rounding, or a negative weight, can overshoot
            if task.kind == "multiclass":
                pred = np.maximum(pred, 1e-300)
                pred /= pred.sum(axis=0)
        return np.ascontiguousarray(pred.T)

    def _linked(self, pred: Floats, floor: float) -> Floats:
        match self.link:
            case "logit":
                pred = pred.clip(0, 1)
                odds = pred + floor
                odds /= (1 - pred) + floor
                pred = np.log(odds, out=odds)
            case "log-probability":
                pred = np.log(np.maximum(pred, 0) + floor)
                pred -= pred.mean(axis=0)
            case "log1p":
                pred = np.log1p(np.maximum(pred, 0))
            case "log":
                pred = np.log(np.maximum(pred, 1e-30))
            case "rank":
                pred = ranks(pred.T).T if pred.size else pred
        return pred

    def _unlinked(self, total: Floats) -> Floats:
        match self.link:
            case "logit":
                total = expit(total)
            case "log-probability":
                total = np.exp(total - total.max(axis=0))
            case "log1p":
                total = np.expm1(total.clip(0, 85))
            case "log":
                total = np.exp(np.minimum(total, 85))
        return total
