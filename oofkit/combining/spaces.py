"""The scales on which members are added up."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from oofkit.arrays import Floats
from oofkit.metrics import Metric, natural_kind, ranks
from oofkit.metrics.calibration import expit
from oofkit.task import PredictionKind, Task

Link: TypeAlias = Literal["identity", "logit", "log-probability", "log1p", "log", "rank"]

LEAST = 1e-5  # forests and neighbours say exactly 0 when they mean "less than one vote"
_FLOOR = 0.02
_REACH = 1.4  # times the typical distance of a member from the median


@dataclass(frozen=True)
class Space:
    """A link function, applied to predictions ``(width, rows)`` less a ``centre`` for each column.

    The centre keeps sums precise where the target's offset dwarfs its spread.

    With a ``reach`` each member gets a second view, which lets a linear model trust its moderate
    opinions more or less than its extreme ones. For probabilities the view is what a floor of that
    height would change. For values it is the member's distance from the median, capped at that.
    """

    link: Link = "identity"
    centre: tuple[float, ...] = (0.0,)
    reach: tuple[float, ...] = ()

    @classmethod
    def of_loss(cls, metric: Metric) -> "Space":
        """Where the metric's loss is convex and a linear model belongs."""
        if metric.task.is_classification:
            return cls("log-probability" if metric.task.kind == "multiclass" else "logit")
        return cls("log1p" if metric.loss == "squared log" else "identity")

    @property
    def views(self) -> int:
        return 2 if self.reach else 1

    def kind(self, task: Task) -> PredictionKind:
        return "rank" if self.link == "rank" else natural_kind(task)

    def with_second_view(self, oof: Floats) -> "Space":
        """``oof`` is ``(members, rows, width)``."""
        if self.link in ("logit", "log-probability"):
            return replace(self, reach=(_FLOOR,))
        distances = np.stack([self.encode(member.T) for member in oof])
        distances = np.abs(distances - _median(distances))
        reach = _REACH * np.median(distances.mean(axis=0), axis=1)
        return replace(self, reach=tuple(reach.tolist())) if reach.all() else self

    def encode(self, pred: Floats) -> Floats:
        linked = self._linked(pred, LEAST)
        return linked - np.array(self.centre, pred.dtype)[:, None] if any(self.centre) else linked

    def add_second_views(self, values: Floats) -> None:
        """Fill the second half of ``(2 * members, width, rows)``, if there are two views."""
        if not self.reach:
            return
        first, second = np.split(values, 2)
        if self.link in ("logit", "log-probability"):
            for member, view in zip(first, second, strict=True):
                view[:] = self._linked(self._unlinked(member), self.reach[0]) - member
        else:
            reach = np.array(self.reach, values.dtype)[:, None]
            second[:] = reach * np.tanh((first - _median(first)) / reach)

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
                total /= total.sum(axis=0)
            case "log1p":
                total = np.expm1(total.clip(0, 85))
            case "log":
                total = np.exp(np.minimum(total, 85))
        return total


def _median(members: Floats) -> Floats:
    """Over the first axis. Sorting short rows is several times faster than ``np.median``."""
    ordered = np.moveaxis(members, 0, -1).copy()
    ordered.sort()
    median: Floats = (ordered[..., len(members) // 2] + ordered[..., (len(members) - 1) // 2]) / 2
    return median
