"""Which columns matter, by a quick look with boosted trees, and features built on the answer."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from oofkit.arrays import Floats
from oofkit.features.frames import (
    Transformer,
    extended,
    few_outcomes,
    is_number,
    numbers,
    outcomes,
    some_rows,
)
from oofkit.features.target import TargetEncoder

_CELLS = 400_000  # rows times columns that the look may cost


def relevance(X: Any, y: Any) -> Floats:
    """Each column's share of the gain of a small LightGBM model."""
    import lightgbm

    rows = some_rows(len(X), int(np.clip(_CELLS // X.shape[1], 1000, 10_000)))
    matrix = _matrix(X.iloc[rows]) if isinstance(X, pd.DataFrame) else X[rows]
    Y = few_outcomes(np.asarray(y)[rows], 4)
    params = {
        "num_leaves": 16,
        "learning_rate": 0.2,
        "feature_fraction": 0.7,
        "max_bin": 31,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    gain = np.full(X.shape[1], 1e-9)
    for target in Y.T:
        booster = lightgbm.train(params, lightgbm.Dataset(matrix, target), 40 // Y.shape[1])
        gain += booster.feature_importance("gain")
    return np.asarray(gain / gain.sum())


def _matrix(X: pd.DataFrame) -> Floats:
    columns = [numbers(c) if is_number(c) else pd.factorize(c)[0] for _, c in X.items()]
    return np.array(columns, np.float64).T


def _ranked(X: pd.DataFrame, y: Any) -> list[Hashable]:
    return list(X.columns[np.argsort(-relevance(X, y), kind="stable")])


def relevant_amounts(X: pd.DataFrame, y: Any) -> list[Hashable]:
    """The numeric columns that take many values, the most relevant first."""
    sample = X.iloc[some_rows(len(X), 5000)]
    return [n for n in _ranked(X, y) if is_number(X[n]) and sample[n].nunique() > 8]


class Screened(Transformer):
    """Keep the ``most`` relevant columns of a wide table."""

    def __init__(self, most: int = 100) -> None:
        self.most = most

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.kept_ = _ranked(X, y)[: self.most]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.kept_]


class Stretched(Transformer):
    """Stretch a matrix's columns by their relevance, so that distances follow the target."""

    def fit(self, X: Floats, y: Any) -> Self:
        self.scale_ = (relevance(X, y) ** 0.5).astype(np.float32)
        return self

    def transform(self, X: Floats) -> Floats:
        return X * self.scale_


class Arithmetic(Transformer):
    """Add what trees need many splits for: sums, differences and ratios of relevant numbers."""

    def __init__(self, most: int = 6) -> None:
        self.most = most

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        sample, names = X.iloc[some_rows(len(X), 5000)], relevant_amounts(X, y)
        values = {name: numbers(sample[name]) for name in names[: self.most + 2]}
        values = {name: v for name, v in values.items() if np.nanstd(v) > 0}
        self.spreads_ = {name: np.nanstd(v) for name, v in list(values.items())[: self.most]}
        # A ratio means something between amounts, which start near zero.
        self.amounts_ = [n for n, v in values.items() if 0 <= np.nanmin(v) < np.nanmedian(v) / 2]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        z = {name: numbers(X[name]) / spread for name, spread in self.spreads_.items()}
        new: dict[str, Floats] = {}
        for a, b in combinations(z, 2):
            new |= {f"{a}+{b}": z[a] + z[b], f"{a}-{b}": z[a] - z[b]}
        # The angle orders rows as the ratio does, and is defined at zero.
        for a, b in combinations(self.amounts_, 2):
            new[f"{a}/{b}"] = np.arctan2(numbers(X[a]), numbers(X[b]))
        return extended(X, new)


class Crosses(Transformer):
    """Target-encode the relevant columns whose values recur, and the ``most`` best pairs."""

    def __init__(self, most: int = 0) -> None:
        self.most = most

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        levels = {name: X[name].nunique() for name in _ranked(X, y)[:40]}
        names = [name for name, size in levels.items() if 1 < size < len(X) / 3]
        singles = [(name,) for name in names if levels[name] > 2]
        by_rank = sorted(combinations(range(len(names)), 2), key=sum)
        pairs = [(names[i], names[j]) for i, j in by_rank]
        pairs = [(a, b) for a, b in pairs if levels[a] * levels[b] < 3 * len(X)][: self.most]
        keys = [*singles, *pairs][: max(2, 120 // len(outcomes(y)))]
        self.encoder_ = TargetEncoder(keys)
        return self.encoder_.fit_transform(X, y)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self.encoder_.transform(X)
