"""Target encoding that never shows a row its own label."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from oofkit.arrays import Floats, Ints
from oofkit.errors import OofkitError, unknown
from oofkit.features.frames import Transformer, as_frame, extended, inner_folds, outcomes
from oofkit.features.levels import Coded, Columns, Levels, label

STATISTICS = ("mean", "std", "median", "min", "max")


class TargetEncoder(Transformer):
    """Add statistics of the target for each level of columns and of their combinations.

    Put it in a pipeline, so that it is fitted inside each fold. ``fit_transform`` cross-fits: a
    training row is encoded from the other inner folds. ``transform`` uses all training rows, and
    gives an unseen level the statistic of the whole target. A target of several classes or
    columns gets one feature for each; give an integer amount as floats.

    Parameters
    ----------
    columns
        Column names, and tuples of names for combinations. By default, every text column.
        Numbers are taken as levels.
    stats
        Any of ``"mean"``, ``"std"``, ``"median"``, ``"min"`` and ``"max"``. Sample weights and
        smoothing apply to the first two.
    smooth
        How many rows' worth of the overall statistic is mixed into each level's. ``"auto"``
        takes the ratio of the variance within levels to that between them.
    cv
        The number of inner folds.
    drop
        Whether to leave out the columns that are encoded on their own.
    random_state
        The seed of the inner folds.

    Examples
    --------
    >>> X = pd.DataFrame({"city": ["Oslo", "Oslo", "Lima"], "size": [1, 2, 2]})
    >>> encoder = TargetEncoder(["city", ("city", "size")], smooth=1).fit(X, [9.0, 6.0, 0.0])
    >>> encoder.transform(X).iloc[2].to_dict()
    {'city': 'Lima', 'size': 2, 'city_mean': 2.5, 'city+size_mean': 2.5}
    """

    def __init__(
        self,
        columns: Columns | None = None,
        *,
        stats: Sequence[str] = ("mean",),
        smooth: float | Literal["auto"] = "auto",
        cv: int = 5,
        drop: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.columns = columns
        self.stats = stats
        self.smooth = smooth
        self.cv = cv
        self.drop = drop
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.fit_transform(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        X, stats = as_frame(X), self._checked_stats()
        targets = {suffix: _Target(v, sample_weight) for suffix, v in outcomes(y).items()}
        fold = inner_folds(len(X), self.cv, self.random_state)
        self.levels_ = Levels(X, self.columns)
        columns = self.levels_.columns_of(X)
        self.tables_: list[dict[str, Floats]] = []
        new = {}
        for key in self.levels_.keys:
            cells = _Cells(self.levels_.combine(key, columns), fold, self.cv, sample_weight)
            self.tables_.append({})
            for suffix, target in targets.items():
                for stat, table in cells.tables(target, stats, self.smooth).items():
                    name = f"{label(key)}_{stat}{suffix}"
                    self.tables_[-1][name] = table[-1].copy()
                    new[name] = table.take(cells.index)
        return self._extended(X, new)

    def transform(self, X: Any) -> pd.DataFrame:
        X = as_frame(X)
        columns = self.levels_.columns_of(X)
        new: dict[str, Floats] = {}
        for key, tables in zip(self.levels_.keys, self.tables_, strict=True):
            codes = self.levels_.combine(key, columns).codes
            new |= {name: table.take(codes) for name, table in tables.items()}
        return self._extended(X, new)

    def _extended(self, X: pd.DataFrame, new: dict[str, Floats]) -> pd.DataFrame:
        return extended(X, new, self.levels_.plain_columns if self.drop else ())

    def _checked_stats(self) -> Sequence[str]:
        stats = [self.stats] if isinstance(self.stats, str) else self.stats
        for stat in stats:
            if stat not in STATISTICS:
                raise unknown("statistic", stat, STATISTICS)
        if self.cv < 2:
            raise OofkitError("With cv below 2, rows would see their own labels. Use 2 or more.")
        return stats


class _Target:
    """One column of labels, centred so that a large offset costs no precision."""

    def __init__(self, values: Floats, weight: Floats | None) -> None:
        self.values = values
        self.mean = np.average(values, weights=weight)
        self.centred = values - self.mean
        self.variance = np.average(self.centred**2, weights=weight)
        self.weighted = self.centred if weight is None else self.centred * _relative(weight)
        # Single precision halves the memory, where it can still tell the levels apart.
        self.dtype = np.float32 if self.mean**2 < 1e6 * self.variance else np.float64


class _Cells:
    """Rows by inner fold and level. A table has a row without each fold, then one with all."""

    def __init__(self, coded: Coded, fold: Ints, cv: int, weight: Floats | None) -> None:
        self.coded, self.fold, self.cv, self.weight = coded, fold, cv, weight
        self.index = fold * coded.size + coded.codes

    def tables(
        self, target: _Target, stats: Sequence[str], smooth: float | str
    ) -> dict[str, Floats]:
        sums = self._sums(target.weighted)
        prior = self._prior_rows(target, sums[-1]) if smooth == "auto" else float(smooth)
        rows = self.counts + max(prior, 1e-9)
        shift = sums / rows

        def table(stat: str) -> Floats:
            if stat == "mean":
                return np.asarray(target.mean + shift)
            if stat == "std":
                squares = self._sums(target.weighted * target.centred)
                squares += (rows - self.counts) * target.variance
                return np.asarray(np.maximum(squares / rows - shift**2, 0) ** 0.5)
            return self._ordered(target.values, stat)

        return {stat: table(stat).astype(target.dtype) for stat in stats}

    @cached_property
    def counts(self) -> Floats:
        return self._sums(None if self.weight is None else _relative(self.weight))

    def _sums(self, values: Floats | None) -> Floats:
        shape = (self.cv + 1, self.coded.size)
        within = np.bincount(self.index, values, shape[0] * shape[1]).reshape(shape)
        return np.asarray(within.sum(axis=0, dtype=np.float64) - within)

    def _prior_rows(self, target: _Target, sums: Floats) -> float:
        """Within-level over between-level variance, by a one-way analysis of variance."""
        seen = self.counts[-1] > 0
        counts, levels = self.counts[-1][seen], seen.sum()
        rows, explained = counts.sum(), (sums[seen] ** 2 / counts).sum()
        within = (rows * target.variance - explained) / max(rows - levels, 1)
        between = (explained - (levels - 1) * within) / max(rows - counts @ counts / rows, 1)
        return float(np.clip(within / between, 1, 100)) if between > 0 else 100.0

    def _ordered(self, values: Floats, stat: str) -> Floats:
        table = np.full((self.cv + 1, self.coded.size), pd.Series(values).agg(stat))
        for left_out, row in enumerate(table):
            used = self.fold != left_out
            found = pd.Series(values[used]).groupby(self.coded.codes[used]).agg(stat)
            row[found.index] = found
        return table


def _relative(weight: Floats) -> Floats:
    return np.asarray(weight) / np.mean(weight)
