"""The linear stacker: in the metric's link space, on its own loss, shrunk toward equal weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oofkit.arrays import Floats
from oofkit.combining import newton
from oofkit.combining.fixed import consensus
from oofkit.combining.level import Blend, Level, Rows, weighted_sum
from oofkit.combining.likelihood import Likelihood
from oofkit.combining.newton import Prior
from oofkit.combining.spaces import Space
from oofkit.metrics import Metric

_SUM_SPREAD = 1.2  # times the spread
_INTERCEPT_SPREAD = 0.3  # in logits, or in typical errors
_LEAST_SPREAD = 1e-6  # of their size: below it, sums are constant but for rounding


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
    blend = Blend(level.metric, level.space, weights, intercept if intercept.size else None)
    is_free = level.metric.reads == "order" and level.metric.task.kind != "multiclass"
    return _anchored(level, blend) if is_free else blend


def _anchored(level: Level, blend: Blend) -> Blend:
    """The same order of rows, at the level and spread of the members' consensus.

    A metric of order is blind to both within a fold, but it ranks rows across folds too. There,
    each fit's own level and spread would be noise that no single model is charged with.
    """
    own, goal = (weighted_sum(level.sample, b.weights) for b in (blend, consensus(level)))
    own_spread, goal_spread = (np.sqrt(sums.var(axis=1).mean()) for sums in (own, goal))
    if not min(own_spread, goal_spread) > _LEAST_SPREAD * np.abs(goal).max():
        return blend
    factor = goal_spread / own_spread
    intercept = (goal - factor * own).mean(axis=1)
    return replace(blend, weights=factor * blend.weights, intercept=intercept)
