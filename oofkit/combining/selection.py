"""Greedy selection and hill climbing, which need nothing of a metric but its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oofkit.arrays import Floats
from oofkit.combining.level import Blend, Level, Rows
from oofkit.combining.mixtures import Mixture, mixtures
from oofkit.combining.shortlist import Shortlist, best_of
from oofkit.combining.spaces import Space
from oofkit.metrics import Metric

_FINEST_SHARE = 0.004
_LINE = np.array([0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0])
_CLIMBS = 200
_LEAST_GAIN = 1e-6


@dataclass(frozen=True)
class Greedy:
    """Caruana's selection with replacement. It keeps the best blend that it met on the way."""

    steps: int = 50

    def space(self, metric: Metric, oof: Floats) -> Space:
        return _plain_space(metric)

    def fit(self, level: Level, fits: Sequence[Rows]) -> list[Blend]:
        start = mixtures(level)
        return [Blend(level.metric, level.space, self._select(start(rows))) for rows in fits]

    def _select(self, mixture: Mixture) -> Floats:
        shortlist, met = Shortlist(mixture), []
        for size in range(1, self.steps + 1):
            loss, member, share = shortlist.best(1 / size)
            mixture.step(member, share)
            met.append((loss, mixture.weights.copy()))
        return min(met, key=lambda pair: pair[0])[1]


@dataclass(frozen=True)
class Hill:
    """From the best member, a line search on whichever weight helps most, until none does.

    Negative weights can take a sum of probabilities out of range, so they work on logits.
    """

    negative: bool = False

    def space(self, metric: Metric, oof: Floats) -> Space:
        return Space.of_loss(metric) if self.negative else _plain_space(metric)

    def fit(self, level: Level, fits: Sequence[Rows]) -> list[Blend]:
        start = mixtures(level)
        return [Blend(level.metric, level.space, self._climb(start(rows))) for rows in fits]

    def _climb(self, mixture: Mixture) -> Floats:
        shortlist, probe = Shortlist(mixture), 0.25
        loss, member, share = shortlist.best(1.0)
        mixture.step(member, share)
        for _ in range(_CLIMBS):
            least = self._least(mixture)
            held = np.flatnonzero(least < -1e-12)
            retreat, _ = best_of(mixture, held, np.maximum(-probe, least[held]))
            probed, member, share = min(shortlist.best(probe), retreat)
            if probed < loss - _LEAST_GAIN * abs(loss):
                shares = np.clip(share * _LINE, least[member], 0.95)
                (loss, _, share), _ = best_of(mixture, np.full(len(shares), member), shares)
                mixture.step(member, share)
            elif (probe := probe / 2) < _FINEST_SHARE:
                break
            else:
                shortlist.forget()
        return np.where(np.abs(mixture.weights) < 1e-12, 0.0, mixture.weights)

    def _least(self, mixture: Mixture) -> Floats:
        """The lowest share that each member may be given."""
        if self.negative:
            return np.full(len(mixture.weights), -1.0)
        return -mixture.weights / np.maximum(1 - mixture.weights, 1e-3)


def _plain_space(metric: Metric) -> Space:
    return Space("log1p" if metric.loss == "squared log" else "identity")
