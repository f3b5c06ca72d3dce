"""Averages, whose weights are given and not fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oofkit.arrays import Floats
from oofkit.combining.level import Blend, Level, Rows
from oofkit.combining.spaces import Link, Space
from oofkit.errors import OofkitError
from oofkit.metrics import Metric

_OUTLYING = 2.0  # times the typical member's distance from the median


@dataclass(frozen=True)
class Fixed:
    """The mean of values, of ranks or of logarithms. ``weights`` are scaled to sum to 1."""

    link: Link
    weights: tuple[float, ...] | None = None

    def space(self, metric: Metric, oof: Floats) -> Space:
        if self.link == "log" and not metric.task.is_classification and oof.min() < 0:
            raise OofkitError(
                "A geometric mean needs predictions that are not negative, and these go down to "
                f"{oof.min():g}. Use the method mean."
            )
        return Space(self.link)

    def fit(self, level: Level, fits: Sequence[Rows]) -> list[Blend]:
        weights = np.array(self.weights or [1.0] * level.members)
        return [Blend(level.metric, level.space, weights / weights.sum())] * len(fits)


def consensus(level: Level) -> Blend:
    """For when there are no labels to learn from, as in the first of time folds.

    It is the mean of the members that lie near the others, so that a wild one does no harm.
    """
    members = level.sample[: level.members]
    distance = np.abs(members - np.median(members, axis=0)).mean(axis=(1, 2))
    weights = np.zeros(len(level.values))
    weights[: level.members] = distance <= _OUTLYING * np.median(distance)
    return Blend(level.metric, level.space, weights / weights.sum())
