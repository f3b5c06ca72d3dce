"""Folds of whole groups, which are the same on every machine and for any order of the rows."""

import numpy as np
from numpy.random import RandomState

from oofkit.arrays import Floats, Ints
from oofkit.folds import NEVER

_PLACED_SINGLY = 1_000  # the largest groups; the rest are small enough to be poured in
_JITTER = 0.2  # groups this close in size may swap turns, so that repeats differ


def grouped(group: Ints, strata: Ints, k: int, random: RandomState) -> Ints:
    """Folds that are alike in size and in their mix of strata. Both are codes from 0.

    >>> grouped(np.array([0, 0, 1, 2]), np.zeros(4, int), 2, RandomState(0)).tolist()
    [0, 0, 1, 1]
    """
    sizes, totals = np.bincount(group), np.bincount(strata)
    turns = np.argsort(-sizes * (1 + _JITTER * random.random_sample(len(sizes))), kind="stable")
    large, small = np.split(turns, [max(_PLACED_SINGLY, k)])
    fold = np.empty(len(sizes), np.int16)
    fold[large], loads = _place(_contents(large, group, strata), totals, k)
    if len(small):
        small = random.permutation(small)
        rarest = _rarest_stratum(group, strata, totals)[small]
        for stratum in np.unique(rarest):
            chosen = small[rarest == stratum]
            room = np.maximum(totals[stratum] / k - loads[:, stratum], 1e-9)
            fold[chosen] = _pour(sizes[chosen], room)
    return fold[group]


def group_holdout(group: Ints, share: float, random: RandomState) -> Ints:
    """One fold of whole groups, as near to that share of the rows as a random order allows."""
    sizes = np.bincount(group)
    order = random.permutation(len(sizes))
    last = np.abs(np.cumsum(sizes[order])[:-1] - share * len(group)).argmin()
    fold = np.full(len(sizes), NEVER, np.int16)
    fold[order[: last + 1]] = 0
    return fold[group]


def _contents(chosen: Ints, group: Ints, strata: Ints) -> Ints:
    """How many rows of each stratum each chosen group has."""
    turn = np.full(group.max() + 1, len(chosen))
    turn[chosen] = np.arange(len(chosen))
    width = int(strata.max()) + 1
    counts = np.bincount(turn[group] * width + strata, minlength=(len(chosen) + 1) * width)
    return counts.reshape(-1, width)[:-1]


def _place(contents: Ints, totals: Ints, k: int) -> tuple[list[int], Floats]:
    """Each group in turn goes where it adds least to the squared shares of the strata."""
    loads = np.zeros((k, len(totals)))
    scale = np.maximum(totals, 1.0) ** 2
    folds = []
    for turn, content in enumerate(contents):
        cost = (loads * (content / scale)).sum(axis=1)
        fold = turn if turn < k else int(np.lexsort((loads.sum(axis=1), cost))[0])
        loads[fold] += content
        folds.append(fold)
    return folds, loads


def _rarest_stratum(group: Ints, strata: Ints, totals: Ints) -> Ints:
    by_rarity = np.argsort(totals, kind="stable")
    rank = np.full(group.max() + 1, len(totals))
    np.minimum.at(rank, group, np.argsort(by_rarity)[strata])
    rarest: Ints = by_rarity[rank]
    return rarest


def _pour(sizes: Ints, room: Floats) -> Ints:
    """Fill one fold after the other, each in proportion to its room."""
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    fold: Ints = np.searchsorted(np.cumsum(room)[:-1] / room.sum(), middles)
    return fold
