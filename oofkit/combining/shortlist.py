"""Finding a selection's best step without trying every member every time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from oofkit.arrays import Floats, Ints
from oofkit.combining.mixtures import Mixture

_LENGTH = 6
_CELLS_TO_TRY_ALL = 1_000_000
_GRAM_CELLS = 10_000
_PROBE = 0.2


class Step(NamedTuple):
    """Steps compare by the loss after them."""

    loss: float
    member: int
    share: float


def best_of(mixture: Mixture, members: Ints, shares: Floats) -> tuple[Step, Floats]:
    """The best of some steps, and the losses of all."""
    losses = mixture.losses(members, shares)
    at = losses.argmin()
    return Step(float(losses[at]), int(members[at]), float(shares[at])), losses


class Shortlist:
    """Tries every member at ever longer intervals, and in between only the few with a chance.

    Their chances come from a quadratic model of the loss in the weights. Its slopes are those of
    the last full trial, and its curvature is the members' Gram matrix times a measured factor.
    """

    def __init__(self, mixture: Mixture) -> None:
        self.mixture, self.all = mixture, np.arange(len(mixture.weights))
        cells = len(self.all) * len(mixture.rows) * mixture.values.shape[1]
        self.is_needed = mixture.is_costly and cells > _CELLS_TO_TRY_ALL and len(self.all) > _LENGTH
        self.calls = self.due = 0
        self.origin, self.slopes, self.factor = mixture.weights, np.zeros(len(self.all)), np.nan

    def forget(self) -> None:
        """Make the next trial a full one."""
        self.due = 0

    def best(self, share: float) -> Step:
        self.calls += 1
        is_full = self.calls >= self.due or not self.factor > 0
        members = self.all if is_full else np.sort(self._expected(share).argsort()[:_LENGTH])
        step, losses = best_of(self.mixture, members, np.full(len(members), share))
        if is_full and self.is_needed and share < 1 and np.isfinite(losses).all():
            self._learn(losses, share)
        return step

    def _learn(self, losses: Floats, share: float) -> None:
        self.origin, self.due = self.mixture.weights.copy(), 2 * self.calls
        distances = self._squares(1.0)
        promising = self.all[self.origin < 0.5][losses[self.origin < 0.5].argmin()]
        line = self.mixture.losses(np.full(3, promising), np.array([0, _PROBE, 2 * _PROBE]))
        self.factor = np.diff(line, 2)[0] / (2 * _PROBE**2 * distances[promising] + 1e-300)
        self.slopes = losses / share - self.factor * share * distances

    def _expected(self, share: float) -> Floats:
        """The loss after each member's step, give or take a constant."""
        return share * self.slopes + self.factor * self._squares(share)

    def _squares(self, share: float) -> Floats:
        """The squared distance from the blend of the last full trial, after each member's step."""
        rest = (1 - share) * self.mixture.weights - self.origin
        cross = self._gram @ rest
        squares: Floats = rest @ cross + 2 * share * cross + share**2 * self._gram.diagonal()
        return squares

    @cached_property
    def _gram(self) -> Floats:
        values = self.mixture.values
        rows = self.mixture.rows.thinned(max(_GRAM_CELLS // values.shape[1], 500))
        sample = values.take(rows, axis=2).reshape(len(values), -1).astype(np.float64)
        sample -= sample[self.origin.argmax()].copy()  # weights sum to 1, so only precision changes
        return sample @ sample.T
