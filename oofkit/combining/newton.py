"""Minimising a likelihood plus a quadratic penalty, where some coefficients must stay positive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats, Mask
from oofkit.combining.likelihood import Likelihood

_SWEEPS = 100
_TOLERANCE = 1e-3  # in log-likelihood, where 0.5 is one standard error of one coefficient
_FAR = 0.003  # a gain for each row above which the curvature has probably changed


@dataclass(frozen=True, eq=False)
class Prior:
    """The penalty ``(beta - mean) @ precision @ (beta - mean) / 2``."""

    mean: Floats
    precision: Floats
    positive: Mask

    def slope(self, beta: Floats) -> Floats:
        return self.precision @ (beta - self.mean)

    def cost(self, beta: Floats) -> float:
        return float((beta - self.mean) @ self.slope(beta)) / 2


@dataclass(eq=False)
class Point:
    """Coefficients with the loss there, and its derivatives. None includes the penalty."""

    beta: Floats
    loss: float
    gradient: Floats
    hessian: Floats

    def step(self, prior: Prior) -> tuple[Floats, float]:
        """The step to the penalised minimum if the loss were quadratic, and what it would gain."""
        curvature, slope = self.hessian + prior.precision, self.gradient + prior.slope(self.beta)
        step = bounded_minimum(curvature, slope, np.where(prior.positive, -self.beta, -np.inf))
        return step, -float(slope @ step + step @ curvature @ step / 2)


def bounded_minimum(curvature: Floats, slope: Floats, lowest: Floats) -> Floats:
    """Minimise ``slope @ x + x @ curvature @ x / 2`` for ``x >= lowest``, by active sets."""
    # Exact copies of a member leave the curvature singular, to within its rounding.
    curvature = curvature + np.diag(1e-11 * curvature.diagonal())
    if np.isinf(lowest).all():
        return -np.linalg.solve(curvature, slope)
    x = np.maximum(lowest, 0.0)
    held, has_begun = np.zeros(len(x), bool), False
    for _ in range(10 * len(x) + 10):
        free, goal = ~held, x.copy()
        pull = slope[free] + curvature[np.ix_(free, held)] @ x[held]
        goal[free] = -np.linalg.solve(curvature[np.ix_(free, free)], pull)
        if (goal < lowest).any() and not has_begun:  # a quick guess at what ends up held
            held |= goal < lowest
            x[held] = lowest[held]
            continue
        if (goal < lowest).any():  # go as far as the bounds allow, and hold what stops us
            room = np.where(goal < lowest, (x - lowest) / np.maximum(x - goal, 1e-300), np.inf)
            held |= room <= room.min()
            x = np.where(held, lowest, np.maximum(x + room.min() * (goal - x), lowest))
            continue
        x, has_begun = goal, True
        wish = np.where(held, -(slope + curvature @ x) / np.sqrt(curvature.diagonal()), 0.0)
        if wish.max() < 1e-7:
            break
        held &= wish < wish.max() / 2
    return x


def begin(likelihood: Likelihood) -> list[Point]:
    losses, gradients = likelihood.sweep(likelihood.start)
    hessians = threads.each(likelihood.hessian, range(len(losses)))
    return [
        Point(*parts) for parts in zip(likelihood.start, losses, gradients, hessians, strict=True)
    ]


def minimise(
    likelihood: Likelihood, priors: Sequence[Prior], points: Sequence[Point]
) -> list[Point]:
    """Advance all fits together, so that each pass over the members serves them all."""
    searches = [
        _Search(likelihood, fit, *pair) for fit, pair in enumerate(zip(priors, points, strict=True))
    ]
    for _ in range(_SWEEPS):
        if all(search.is_done for search in searches):
            break
        losses, gradients = likelihood.sweep(np.stack([search.trial for search in searches]))
        for search, loss, gradient in zip(searches, losses, gradients, strict=True):
            if not search.is_done:
                search.observe(loss, gradient)
    return [search.result() for search in searches]


class _Search:
    """Newton's method for one fit. Near the optimum, BFGS mends the sampled Hessian for free."""

    def __init__(self, likelihood: Likelihood, fit: int, prior: Prior, point: Point) -> None:
        self.likelihood, self.fit, self.prior, self.point = likelihood, fit, prior, point
        self.step, self.gain = point.step(prior)
        self.is_shortened = False

    @property
    def is_done(self) -> bool:
        return not self.gain > _TOLERANCE

    @property
    def trial(self) -> Floats:
        return self.point.beta + self.step

    def result(self) -> Point:
        """The last step is too short to be worth a pass to check it."""
        point, step = self.point, self.step * (abs(self.gain) <= _TOLERANCE)
        beta = point.beta + step
        beta[self.prior.positive & (beta < 1e-12)] = 0
        loss = point.loss + float(step @ (point.gradient + point.hessian @ step / 2))
        return Point(beta, loss, point.gradient + point.hessian @ step, point.hessian)

    def observe(self, loss: float, gradient: Floats) -> None:
        old, cost = self.point, self.prior.cost
        gained = old.loss + cost(old.beta) - loss - cost(self.trial)
        # Close to the optimum the losses differ by less than their rounding, but slopes still tell.
        descending = (gradient + self.prior.slope(self.trial)) @ self.step <= 0
        if not (gained > 0 or descending):
            self.step, self.gain, self.is_shortened = self.step / 4, self.gain / 4, True
            return
        far = self.is_shortened or gained > _FAR * old.loss
        if far and not self.likelihood.loss.is_quadratic:
            hessian = self.likelihood.hessian(self.fit)
        else:
            hessian = _updated(old.hessian, self.step, gradient - old.gradient)
        self.point = Point(self.trial, loss, gradient, hessian)
        self.step, self.gain = self.point.step(self.prior)
        self.is_shortened = False


def _updated(hessian: Floats, step: Floats, change: Floats) -> Floats:
    expected = hessian @ step
    seen, thought = float(change @ step), float(expected @ step)
    if min(seen, thought) <= 1e-9:
        return hessian
    return hessian + np.outer(change, change) / seen - np.outer(expected, expected) / thought
