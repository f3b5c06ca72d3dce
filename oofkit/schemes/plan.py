"""A scheme by name, and the folds that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from oofkit import limits
from oofkit.arrays import Array, Ints, Mask
from oofkit.errors import OofkitError, count, unknown
from oofkit.folds import NEVER
from oofkit.schemes.forward import forward, last_share
from oofkit.schemes.grouped import group_holdout, grouped
from oofkit.schemes.shuffled import holdout, kfold, stratified

NAMES = ("kfold", "stratified", "group", "stratified-group", "time", "holdout")


@dataclass(frozen=True)
class Plan:
    """How to split. ``holdout`` is a share of the rows, and ``gap`` is in the time's own unit."""

    scheme: str
    folds: int = 5
    repeats: int = 1
    seed: int = 42
    holdout: float = 0.1
    gap: float = 0

    def __post_init__(self) -> None:
        if self.scheme not in NAMES:
            raise unknown("scheme", self.scheme, NAMES)
        _check_range("--folds", self.folds, 2, limits.FOLDS, " For one, use --scheme holdout.")
        _check_range("--repeats", self.repeats, 1, limits.REPEATS)
        _check_range("--seed", self.seed, 0, 2**32 - 1)
        if not 0 < self.holdout < 1:
            raise OofkitError(f"--holdout is {self.holdout:g}. Give a share, such as 0.1 for 10%.")
        if self.repeats > 1 and self.scheme in ("time", "holdout"):
            raise OofkitError(f"The {self.scheme} scheme cannot be repeated. Leave out --repeats.")


@dataclass(frozen=True, eq=False)
class Assignment:
    """The fields of :class:`~oofkit.folds.Folds` that say how rows are split."""

    scheme: str
    fold: Ints
    trains_from: Ints | None = None

    def spread(self, rows: Mask) -> "Assignment":
        """These forward folds on some rows of a longer table, whose others take no part."""
        assert self.trains_from is not None
        fold = np.full((1, len(rows)), NEVER, np.int16)
        trains_from = np.full(len(rows), self.fold.max() + 1, np.int16)
        fold[:, rows], trains_from[rows] = self.fold, self.trains_from
        return Assignment(self.scheme, fold, trains_from)


def assign(
    plan: Plan, strata: Ints, group: Ints | None = None, time: Array | None = None
) -> Assignment:
    """Split rows, of which ``strata`` and ``group`` hold codes from 0.

    >>> assign(Plan("stratified", folds=2), np.array([0, 0, 1, 1])).fold.tolist()
    [[1, 0, 0, 1]]
    """
    _check_enough(plan, len(strata), group)
    if plan.scheme == "time":
        time = np.arange(len(strata)) if time is None else time
        fold, trains_from = forward(time, plan.folds, plan.gap)
        return Assignment(plan.scheme, fold[None], trains_from)
    if plan.scheme == "holdout" and time is not None:
        fold, trains_from = last_share(time, plan.holdout, plan.gap)
        return Assignment(plan.scheme, fold[None], trains_from)
    random = RandomState(plan.seed)  # repeats share it, as in scikit-learn's repeated splitters
    repeats = [_draw(plan, strata, group, random) for _ in range(plan.repeats)]
    return Assignment(plan.scheme, np.stack(repeats))


def numbered(repeats: Sequence[Ints], source: str) -> Assignment:
    """Folds from codes in any numbering, one array a repeat. ``NEVER`` marks train-only rows."""
    validated = repeats[0] != NEVER
    fold = np.full((len(repeats), len(validated)), NEVER, np.int64)
    for row, codes in zip(fold, repeats, strict=True):
        row[codes != NEVER] = np.unique(codes[codes != NEVER], return_inverse=True)[1]
    k = int(fold.max()) + 1
    if not (1 + validated.all() <= k <= limits.FOLDS and len(repeats) <= limits.REPEATS):
        raise OofkitError(
            f"{source} has {count(k, 'fold')} in {count(len(repeats), 'column')}. It needs a "
            f"column named fold with 2 to {limits.FOLDS:,} different values."
        )
    if (fold.max(axis=1) != k - 1).any() or ((fold != NEVER) != validated).any():
        raise OofkitError(
            f"The fold columns of {source} differ in their number of folds or in the rows that "
            "they validate, so they are not repeats of one scheme. Keep one of them."
        )
    return Assignment("file", fold.astype(np.int16))


def _draw(plan: Plan, strata: Ints, group: Ints | None, random: RandomState) -> Ints:
    if plan.scheme == "kfold":
        return kfold(len(strata), plan.folds, random)
    if plan.scheme == "stratified":
        return stratified(strata, plan.folds, random)
    if group is None:
        return holdout(strata, plan.holdout, random)
    if plan.scheme == "holdout":
        return group_holdout(group, plan.holdout, random)
    mix = strata if plan.scheme == "stratified-group" else np.zeros_like(strata)
    return grouped(group, mix, plan.folds, random)


def _check_enough(plan: Plan, rows: int, group: Ints | None) -> None:
    if "group" in plan.scheme and group is None:
        raise OofkitError(f"The {plan.scheme} scheme needs a column. Name it with --group.")
    units, noun = rows, "row"
    if group is not None and plan.scheme in ("group", "stratified-group", "holdout"):
        units, noun = int(group.max()) + 1, "group"
    needed = 2 if plan.scheme == "holdout" else plan.folds + (plan.scheme == "time")
    if units < needed:
        raise OofkitError(
            f"The train rows make {count(units, noun)}, and this scheme needs at least {needed}. "
            "Give fewer --folds, or another --scheme."
        )


def _check_range(option: str, value: int, low: int, high: int, hint: str = "") -> None:
    if not low <= value <= high:
        raise OofkitError(f"{option} is {value}. Give a number from {low} to {high:,}.{hint}")
