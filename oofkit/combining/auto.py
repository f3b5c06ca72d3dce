"""The default combiner: a linear stacker that is only as flexible as the evidence allows.

Three models are nested: the plain mean; weights that are not negative; and weights of either sign
with a second view of each member. Every choice among them is made within one fit, from its own
rows. None is made by cross-validation, which on shared folds rewards flexibility for itself.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.combining import newton
from oofkit.combining.fixed import consensus
from oofkit.combining.level import Blend, Level, Rows
from oofkit.combining.likelihood import Likelihood
from oofkit.combining.linear import Linear, blend_of
from oofkit.combining.newton import Point, Prior
from oofkit.combining.spaces import Space
from oofkit.metrics import Metric

_CELLS_FOR_TWO_VIEWS = 25_000_000  # beyond this, the copy would cost more than it is worth
_DOUBLINGS = range(-3, 3)
_SECOND_DOUBLINGS = range(-4, 5, 2)
_DOUBTS = (0.5, 1.5)  # how far, in logarithms, each spread is expected to be from the usual one
ROWS_PER_MEMBER = 50  # with fewer, what the members saw of the other folds starts to tell
_REWEIGHTINGS = 4


class Auto:
    def space(self, metric: Metric, oof: Floats) -> Space:
        if len(oof) == 1:
            return Space()
        space = Linear().space(metric, oof)
        return space.with_second_view(oof) if oof.size <= _CELLS_FOR_TWO_VIEWS else space

    def fit(self, level: Level, fits: Sequence[Rows]) -> list[Blend]:
        if level.members == 1:
            return [consensus(level)] * len(fits)
        likelihood, every = Likelihood(level, fits), range(len(fits))
        skilled = threads.each(lambda fit: _has_skill(likelihood, fit), every)
        if not any(skilled):
            return [consensus(level)] * len(fits)
        priors = [Linear().prior(likelihood, fit) for fit in every]
        points = newton.minimise(likelihood, priors, newton.begin(likelihood))
        priors = threads.each(lambda fit: _likeliest_prior(likelihood, fit, points[fit]), every)
        points = newton.minimise(likelihood, priors, points)

        def settle(fit: int) -> Blend:
            if not skilled[fit]:
                return consensus(level)
            return blend_of(level, _toward_simple(likelihood, fit, points[fit], priors[fit]))

        return threads.each(settle, every)


def _likeliest_prior(likelihood: Likelihood, fit: int, point: Point) -> Prior:
    """The penalty with the most evidence, by Laplace's approximation around ``point``.

    The two spreads are doubled and halved from the linear stacker's, for as long as that helps.
    """
    usual, members = Linear(), likelihood.level.members
    counts = np.array([members, likelihood.features - members])

    def prior_at(first: int, second: int) -> Prior:
        return Linear(usual.spread * 2.0**first, usual.second * 2.0**second).prior(likelihood, fit)

    @cache
    def evidence(doublings: tuple[int, int]) -> float:
        prior, logs = prior_at(*doublings), np.log(2) * np.array(doublings)
        # The prior's own determinant changes by the widening alone, once for each weight.
        volume = counts @ logs + np.linalg.slogdet(prior.precision + point.hessian)[1] / 2
        doubt = np.square(logs / _DOUBTS).sum() / 2
        return float(point.step(prior)[1] - prior.cost(point.beta) - volume - doubt)

    grid = list(product(_DOUBLINGS, _SECOND_DOUBLINGS if counts[1] else [0]))
    here = (0, 0)
    while True:
        near = [at for at in grid if abs(at[0] - here[0]) + abs(at[1] - here[1]) / 2 <= 1]
        if (best := max([here, *near], key=evidence)) == here:
            return prior_at(*here)
        here = best


def _toward_simple(likelihood: Likelihood, fit: int, point: Point, prior: Prior) -> Floats:
    """James and Stein's rule: go from the simple model toward the flexible one by the share of
    their difference that chance does not explain."""
    members, features = likelihood.level.members, likelihood.features
    beta = _simple(likelihood, fit, point, prior)
    freedom = np.linalg.solve(point.hessian + prior.precision, point.hessian).diagonal()
    chance = freedom[:features][beta[:features] == 0].sum()
    # Members saw the labels of the other folds, which can double what chance alone achieves.
    chance *= 1 + min(1.0, ROWS_PER_MEMBER * members / len(likelihood.fits[fit]))
    difference = point.beta - beta
    found = float(difference @ point.hessian @ difference)
    # Where a few rows decide the difference, as under heavy tails, chance achieves more still.
    if found > 0:
        chance *= max(1.0, likelihood.slope_variance(fit, beta, difference) / found)
    share = 1 - float(chance) / found if 0 < chance < found else 0.0
    return beta + share * difference


def _simple(likelihood: Likelihood, fit: int, point: Point, prior: Prior) -> Floats:
    """Weights that are not negative, under a prior with heavy tails: most are near zero, and a
    few members may take it all. It is found by giving each weight the spread that it last had."""
    members, size = likelihood.level.members, len(point.beta)
    kept = np.r_[:members, likelihood.features : size]
    hessian, ridge = point.hessian[np.ix_(kept, kept)], prior.precision.diagonal()[kept]
    slope = (point.gradient - point.hessian @ point.beta)[kept]
    lowest = np.where(kept < members, 0, -np.inf)
    beta: Floats = np.zeros(size)
    beta[:members] = 1
    for _ in range(_REWEIGHTINGS):
        ridge[:members] = 1 / (members**-2 + beta[:members] ** 2)
        beta[kept] = newton.bounded_minimum(hessian + np.diag(ridge), slope, lowest)
    return beta


def _has_skill(likelihood: Likelihood, fit: int) -> bool:
    """Whether any member follows the labels more closely than the luckiest useless one would."""
    level, rows = likelihood.level, likelihood.fits[fit].index

    def centred(values: Floats) -> Floats:
        values = values.take(rows, axis=1)
        deviations: Floats = values - values.mean(axis=1, keepdims=True)
        return deviations.ravel().astype(np.float64)

    target = centred(level.target)
    luckiest = 2 * (2 * np.log(level.members) + 2)  # a squared z-score, with its variance doubled
    for member in np.argsort(-likelihood.start[fit, : level.members], kind="stable"):
        pred = centred(level.values[member])
        if len(pred) * (pred @ target) ** 2 > luckiest * (pred @ pred) * (target @ target):
            return True
    return False
