"""The linear stacker: in the metric's link space, on its own loss, shrunk toward equal weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oofkit.arrays import Floats
from oofkit.combining import newton
from oofkit.combining.level import Blend, Level, Rows
from oofkit.combining.likelihood import Likelihood
from oofkit.combining.newton import Prior
from oofkit.combining.spaces import Space
from oofkit.metrics import Metric

_SUM_SPREAD = 1.2  # times the spread
_INTERCEPT_SPREAD = 0.3  # in logits, or in typical errors


@dataclass(frozen=True)
class Linear:
    """``spread`` is how far a weight is expected to lie from the others, among ten members.

    ``second`` is how far from zero the weight of a second view is, where the space has them.
    """

    spread: float = 0.25
    second: float = 0.05
    negative: bool = True

    def space(self, metric: Metric, oof: Floats) -> Space:
        space = Space.of_loss(metric)
        if metric.task.is_classification:
            return space
        means = [space.encode(member.T).mean(axis=1, dtype=np.float64) for member in oof]
        # Rounded, so that the order of the rows cannot show in it.
        return replace(space, centre=tuple(np.median(means, axis=0).astype(np.float32).tolist()))

    def fit(self, level: Level, fits: Sequence[Rows]) -> list[Blend]:
        likelihood = Likelihood(level, fits)
        priors = [self.prior(likelihood, fit) for fit in range(len(fits))]
        points = newton.minimise(likelihood, priors, newton.begin(likelihood))
        return [blend_of(level, point.beta) for point in points]

    def prior(self, likelihood: Likelihood, fit: int) -> Prior:
        """Weights are drawn toward each other, and only loosely toward a sum of 1."""
        count, features = likelihood.level.members, likelihood.features
        spreads = np.full(likelihood.size, _INTERCEPT_SPREAD * likelihood.scale[fit, 0], float)
        spreads[:features] = self.second * np.sqrt(10 / count)
        precision = np.diag(spreads**-2)
        alike = (np.eye(count) - 1 / count) * (count / 10) / self.spread**2
        precision[:count, :count] = alike + 1 / (_SUM_SPREAD * self.spread) ** 2
        is_member = np.arange(len(spreads)) < count
        return Prior(is_member / count, precision, is_member & (not self.negative))


def blend_of(level: Level, beta: Floats) -> Blend:
    weights, intercept = np.split(beta, [len(level.values)])
    return Blend(level.metric, level.space, weights, intercept if intercept.size else None)
