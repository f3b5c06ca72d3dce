"""The loss of several linear stackers at once, from one pass over the members."""

from collections.abc import Sequence

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats, Ints
from oofkit.combining.level import Level, Rows
from oofkit.combining.losses import intercepts, loss_of, row_weights

_BLOCK_CELLS = 2**21  # read twice in a row, so the second time they come from the shared cache
_HESSIAN_BLOCK_CELLS = 2**18
_TRIAL_CELLS = 3000
_HESSIAN_ROWS_PER_MEMBER = 40
_HESSIAN_CELLS = 12_000


class Likelihood:
    """One linear model for each of ``fits``. Coefficients are weights and then intercepts."""

    def __init__(self, level: Level, fits: Sequence[Rows]) -> None:
        self.level, self.fits, self.loss = level, fits, loss_of(level)
        self.features, self.width, length = level.values.shape
        self.size = self.features + intercepts(self.width)
        self.weight = np.stack([row_weights(level, rows) for rows in fits])
        trials = [self._trial(fit) for fit in range(len(fits))]
        self.start = np.stack([start for start, _ in trials])
        self.scale = np.array([[scale] for _, scale in trials], level.values.dtype)
        self._eta = np.zeros((self.width, len(fits), length), level.values.dtype)
        step = min(_BLOCK_CELLS // self.features, 16_384) // self.width + 512
        spans = np.unique(np.concatenate([rows.spans for rows in fits]), axis=0)
        self._blocks = [
            slice(a, min(a + step, b)) for start, b in spans for a in range(start, b, step)
        ]

    def sweep(self, beta: Floats) -> tuple[Floats, Floats]:
        """Each fit's loss and gradient at its own row of ``beta``."""
        values, target = self.level.values.transpose(1, 0, 2), self.level.target[:, None]
        beta = beta.astype(values.dtype)
        weights, intercept = beta[:, : self.features].copy(), beta[:, self.features :].T[..., None]

        def of_block(block: slice) -> Floats:
            chunk, weight = values[..., block], self.weight[:, block]
            self._eta[..., block] = eta = weights @ chunk + (intercept if intercept.size else 0)
            loss, slope = self.loss.slope(eta, target[..., block], self.scale)
            slope *= weight
            by_weights = (chunk @ slope.transpose(0, 2, 1)).sum(axis=0).T
            total = (loss * weight).sum(axis=1, dtype=np.float64)
            return np.column_stack([total, by_weights, slope.sum(axis=2).T])

        run = threads.each if values.size > _BLOCK_CELLS else map
        sums = np.sum(list(run(of_block, self._blocks)), axis=0)
        return sums[:, 0], sums[:, 1 : 1 + self.size]

    def hessian(self, fit: int) -> Floats:
        """At the last sweep, from a sample of rows drawn in proportion to their curvature."""
        eta, target, scale = self._eta[:, fit], self.level.target, self.scale[fit]
        mass = self.loss.bend(eta, target, scale).sum(axis=0) * self.weight[fit]
        wanted = max(_HESSIAN_ROWS_PER_MEMBER * self.features, _HESSIAN_CELLS) // self.width**0.5
        rows, times = _sample(mass, int(wanted))
        weight = self.weight[fit, rows] * times
        total = np.zeros((self.size,) * 2)
        step = max(_HESSIAN_BLOCK_CELLS // self.features, 2048) // self.width + 1
        for part in (slice(at, at + step) for at in range(0, len(rows), step)):
            values, at = self.level.values.take(rows[part], axis=2), rows[part]
            total += self.loss.hessian(values, eta[:, at], target[:, at], scale, weight[part])
        return total

    def slope_variance(self, fit: int, beta: Floats, direction: Floats) -> float:
        """The variance of the slope at ``beta`` along a direction, from each row's part in it."""
        both = np.stack([beta, direction]).astype(self.level.values.dtype)
        sums = both[:, : self.features] @ self.level.values.transpose(1, 0, 2)
        sums += both[:, self.features :].T[..., None] if self.size > self.features else 0
        slope = self.loss.slope(sums[:, :1], self.level.target[:, None], self.scale[fit])[1]
        by_row = (slope[:, 0] * sums[:, 1]).sum(axis=0, dtype=np.float64) * self.weight[fit]
        return float(by_row @ by_row)

    def _trial(self, fit: int) -> tuple[Floats, float]:
        """A start that no wild member can spoil, and the size of its errors."""
        rows = self.fits[fit].thinned(max(_TRIAL_CELLS // self.width, 500))
        weight = self.weight[fit, rows]
        members = self.level.values[: self.level.members].take(rows, axis=2).transpose(1, 0, 2)
        target = self.level.target[:, rows]
        losses = self.loss.slope(members, target[:, None], np.ones(1))[0] @ weight
        best = losses.argsort(kind="stable")[: max(len(losses) // 4, 1)]
        start = np.zeros(self.size)
        start[best] = 1 / len(best)
        scale = self.loss.scale(members[:, best].mean(axis=1, dtype=np.float64) - target, weight)
        # A perfect member must not make the loss steeper than the arithmetic can follow.
        least = (
            float(
                np.finfo(members.dtype).eps ** 0.3
                * np.sqrt(np.mean(np.square(target, dtype=np.float64)))
            )
            / 10
        )
        return start, max(scale, least) or 1.0


def _sample(mass: Floats, wanted: int) -> tuple[Ints, Floats]:
    """Rows at even steps along their running mass, and how many rows each one stands for."""
    rows = np.flatnonzero(mass)
    if len(rows) <= wanted:
        return rows, np.ones(len(rows))
    running = mass.cumsum(dtype=np.float64)
    step = running[-1] / wanted
    rows = np.unique(running.searchsorted((np.arange(wanted) + 0.5) * step))
    return rows, np.maximum(step / mass[rows], 1)
