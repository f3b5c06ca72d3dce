"""Greedy selection and hill climbing, which need nothing of a metric but its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oofkit.arrays import Floats, Ints
from oofkit.combining.level import Blend, Level, Rows
from oofkit.combining.mixtures import Mixture, mixtures
from oofkit.combining.spaces import Space
from oofkit.metrics import Metric

_SHORTLIST = 12
_CELLS_TO_TRY_ALL = 2_000_000
_FINEST_SHARE = 0.004
_LINE = np.array([0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0])
_CLIMBS = 200


class Shortlist:
    """Tries every member at ever longer intervals, and in between only those with a chance."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture, self.all = mixture, np.arange(len(mixture.weights))
        self.hopeful: Ints = self.all
        self.calls = self.due = 0
        cells = len(self.all) * len(mixture.rows) * mixture.values.shape[1]
        self.is_needed = mixture.is_costly and cells > _CELLS_TO_TRY_ALL

    def best(self, shares: Sequence[float], *, thorough: bool = False) -> tuple[int, float, float]:
        """The member and share of the best step, and the loss after it."""
        self.calls += 1
        is_full = thorough or self.calls >= self.due or not self.is_needed
        used = np.flatnonzero(self.mixture.weights)
        members = self.all if is_full else np.union1d(self.hopeful, used)
        steps = np.repeat(members, len(shares)), np.tile(shares, len(members))
        losses = self.mixture.losses(*steps).reshape(len(members), -1)
        if is_full:
            unused = np.where(self.mixture.weights == 0, losses.min(axis=1), np.inf)
            self.hopeful = unused.argsort(kind="stable")[:_SHORTLIST]
            self.due = max(self.calls + 1, int(1.7 * self.calls))
        at = int(losses.argmin())
        return int(steps[0][at]), float(steps[1][at]), float(losses.min())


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
            member, share, loss = shortlist.best([1 / size])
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
        member, share, loss = shortlist.best([1.0])
        mixture.step(member, share)
        is_stuck = False
        for _ in range(_CLIMBS):
            member, share, probed = shortlist.best([probe], thorough=is_stuck)
            member, share, probed = min(
                (member, share, probed), self._retreat(mixture, probe), key=lambda step: step[2]
            )
            is_stuck = not probed < loss - 1e-7 * abs(loss)
            if not is_stuck:
                shares = np.clip(share * _LINE, self._least(mixture)[member], 0.95)
                losses = mixture.losses(np.full(len(shares), member), shares)
                mixture.step(member, shares[losses.argmin()])
                loss = float(losses.min())
            elif (probe := probe / 2) < _FINEST_SHARE:
                break
        return np.where(np.abs(mixture.weights) < 1e-12, 0.0, mixture.weights)

    def _retreat(self, mixture: Mixture, probe: float) -> tuple[int, float, float]:
        """The best step that takes weight away from a member."""
        least = self._least(mixture)
        members = np.flatnonzero(least < -1e-12)
        shares = np.maximum(-probe, least[members])
        losses = mixture.losses(members, shares)
        at = losses.argmin()
        return int(members[at]), float(shares[at]), float(losses[at])

    def _least(self, mixture: Mixture) -> Floats:
        """The lowest share that each member may be given."""
        if self.negative:
            return np.full(len(mixture.weights), -1.0)
        return -mixture.weights / np.maximum(1 - mixture.weights, 1e-3)


def _plain_space(metric: Metric) -> Space:
    return Space("log1p" if metric.loss == "squared log" else "identity")
