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

_SUM_SPREAD = 0.5
_INTERCEPT_SPREAD = 0.3


@dataclass(frozen=True)
class Linear:
    """``spread`` is how far a weight is expected to lie from the others, among ten members."""

    spread: float = 0.1
    negative: bool = True
    floors: tuple[float, ...] = ()

    def space(self, metric: Metric, oof: Floats) -> Space:
        return replace(centred(Space.of_loss(metric), metric, oof), floors=self.floors)

    def fit(self, level: Level, fits: Sequence[Rows]) -> list[Blend]:
        likelihood = Likelihood(level, fits)
        priors = [self.prior(likelihood, fit) for fit in range(len(fits))]
        points = newton.minimise(likelihood, priors, newton.begin(likelihood))
        return [blend_of(level, point.beta) for point in points]

    def prior(self, likelihood: Likelihood, fit: int) -> Prior:
        """Weights are drawn toward each other, and only loosely toward a sum of 1."""
        count, width = likelihood.features, likelihood.width
        precision = (
            np.eye(count + width) / (_INTERCEPT_SPREAD * float(likelihood.scale[fit, 0])) ** 2
        )
        alike = (np.eye(count) - 1 / count) * (count / 10) / self.spread**2
        precision[:count, :count] = alike + 1 / _SUM_SPREAD**2
        is_weight = np.arange(count + width) < count
        return Prior(is_weight / count, precision, is_weight & (not self.negative))


def blend_of(level: Level, beta: Floats) -> Blend:
    return Blend(level.metric, level.space, *np.split(beta, [len(level.values)]))


def centred(space: Space, metric: Metric, oof: Floats) -> Space:
    """The space, centred for a numeric target on what the typical member predicts."""
    if metric.task.is_classification:
        return space
    middles = [(lambda x: x.mean(axis=1, dtype=np.float64))(space.encode(m.T)[0]) for m in oof]
    return replace(space, centre=tuple(np.median(middles, axis=0).astype(np.float32).tolist()))
