"""Tables as the complete numeric matrices that most of scikit-learn needs."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from oofkit.arrays import Floats, Ints
from oofkit.features.frames import (
    Transformer,
    categories,
    few_outcomes,
    is_number,
    numbers,
    some_rows,
)
from oofkit.features.levels import Coded, Levels

_SAMPLE = 20_000  # rows that a column's distribution is estimated from


class Codes(Transformer):
    """For trees: categories become integer codes, and missing lies below every value.

    Levels are numbered in order of their mean label, so that one split parts like from unlike.
    """

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.levels_ = Levels(X, None)
        label = few_outcomes(y, 1)[:, 0]
        self.places_ = {n: _places(c, label) for n, c in self.levels_.columns_of(X).items()}
        self.ranges_ = {}
        for name in (name for name in X if is_number(X[name])):
            values = numbers(X[name])
            known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
            self.ranges_[name] = (known.min(), np.ptp(known))
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        # Shifted and scaled, since trees work in single precision.
        columns = [
            np.nan_to_num(((numbers(X[name]) - low) / (span or 1)).clip(0, 1), nan=-0.1) * 1e6
            for name, (low, span) in self.ranges_.items()
        ]
        codes = [self.places_[n][coded.codes] for n, coded in self.levels_.columns_of(X).items()]
        return np.array([*columns, *codes], np.float32).T


def _places(coded: Coded, label: Floats) -> Ints:
    # Strong smoothing keeps rare levels near the middle, where they say little of their own rows.
    sums, rows = (np.bincount(coded.codes, values, coded.size) for values in (label, None))
    return np.argsort(np.argsort(sums / (rows + 30), kind="stable"))


class Scaled(Transformer):
    """For models that measure distances or follow gradients: every column near unit scale.

    Categories become one column for each common level. A number is standardised with its tails
    drawn in, and gets a flag where it is missing.

    Parameters
    ----------
    ranks
        Whether numbers are first made normal, by their ranks.
    pieces
        Adds up to this many ramps between each number's quantiles, with which a linear model can
        bend and a network can make sharp steps. Fewer are used where the table is wide.
    flags
        The most levels of a category that get a column.
    """

    def __init__(self, ranks: bool = False, pieces: int = 0, flags: int = 32) -> None:
        self.ranks = ranks
        self.pieces = pieces
        self.flags = flags

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        X = X.iloc[some_rows(len(X), _SAMPLE)]
        numeric = [name for name in X if is_number(X[name])]
        pieces = min(self.pieces, 256 // max(len(numeric), 1))
        self.numbers_ = {n: _Number(numbers(X[n]), self.ranks, pieces) for n in numeric}
        self.levels_ = Levels(X, categories(X))
        self.common_ = {
            n: _common(c.codes)[: self.flags] for n, c in self.levels_.columns_of(X).items()
        }
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        # A few rows at a time, so that only the result is ever held in full.
        first = self._encode(X.iloc[:_SAMPLE])
        matrix = np.empty((len(X), first.shape[1]), np.float32)
        matrix[:_SAMPLE] = first
        for start in range(_SAMPLE, len(X), _SAMPLE):
            matrix[start : start + _SAMPLE] = self._encode(X.iloc[start : start + _SAMPLE])
        return matrix

    def _encode(self, X: pd.DataFrame) -> Floats:
        blocks = [scale.encode(numbers(X[name])) for name, scale in self.numbers_.items()]
        for name, coded in self.levels_.columns_of(X).items():
            blocks.append(coded.codes == self.common_[name][:, None])
        return np.concatenate(blocks, dtype=np.float32).T


def _common(codes: Ints) -> Ints:
    counts = np.bincount(codes)
    order = np.argsort(-counts, kind="stable")
    return order[: max(1, int((counts[order] > 2).sum()))]


class _Number:
    """One numeric column's scale."""

    def __init__(self, values: Floats, ranks: bool, pieces: int) -> None:
        missing = np.isnan(values)
        known = np.sort(values[~missing]) if not missing.all() else np.zeros(1)
        self.flagged = bool(missing.any())
        self.fill = known[len(known) // 2]
        self.knots = _quantiles(known, 200) if ranks else known[:0]
        below, upto = (np.searchsorted(known, self.knots, side) for side in ("left", "right"))
        self.normal = ndtri((below + upto) / (2 * len(known)))
        self.edges = _quantiles(known, pieces) if pieces > 1 else known[:0]
        self.centre, self.spread = _centre_and_spread(self._ranked(known))

    def encode(self, values: Floats) -> Floats:
        missing = np.isnan(values)
        values = np.where(missing, self.fill, values)
        z = ((self._ranked(values) - self.centre) / self.spread).clip(-1e6, 1e6)
        rows = [(z / np.sqrt(1 + (z / 5) ** 2))[None]]
        if len(self.edges) > 2:
            ramps = (values - self.edges[:-1, None]) / np.diff(self.edges)[:, None]
            rows.append(ramps.clip(0, 1) - 0.5)
        return np.concatenate([*rows, missing[None]] if self.flagged else rows, dtype=np.float32)

    def _ranked(self, values: Floats) -> Floats:
        return interpolate(values, self.knots, self.normal) if len(self.knots) > 2 else values


def interpolate(values: Floats, knots: Floats, heights: Floats) -> Floats:
    """As ``np.interp``, whose search mispredicts every branch on values in random order."""
    at, span = np.zeros(len(values), np.intp), len(knots) - 1
    while half := span // 2:
        at += half * (knots[half:].take(at) <= values)
        span -= half
    share = (values.clip(knots[0], knots[-1]) - knots.take(at)) / np.diff(knots).take(at)
    result: Floats = heights.take(at) + share * np.diff(heights).take(at)
    return result


def _quantiles(ordered: Floats, pieces: int) -> Floats:
    return np.unique(ordered[np.linspace(0, len(ordered) - 1, pieces + 1).astype(int)])


def _centre_and_spread(ordered: Floats) -> tuple[float, float]:
    """Outliers do not set the scale, and a rare flag is not blown up to look like one."""
    if np.isin(ordered, ordered[[0, -1]]).all():
        return float(ordered.mean()), float(ordered[-1] - ordered[0]) / 1.5 or 1.0
    trim = len(ordered) // 200
    inner = ordered.clip(ordered[trim], ordered[-1 - trim])
    return float(inner.mean()), float(inner.std() if np.ptp(inner) else ordered.std())
