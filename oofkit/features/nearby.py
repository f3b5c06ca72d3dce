"""The labels of nearby rows, where two columns are coordinates of a place."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from oofkit.arrays import Floats, Ints
from oofkit.features.frames import Transformer, extended, few_outcomes, numbers, some_rows
from oofkit.features.relevance import relevant_amounts

_SIZES = (3, 10, 30)
_JUDGED = 3000
_SEARCHED = 200_000


class Nearby(Transformer):
    """Add the mean label of the nearest rows, in the plane of two numeric columns.

    The plane is the one that tells most about the labels beyond what either column does alone,
    as a latitude and a longitude do. Trees need a great many splits to draw such a map. A training
    row is not its own neighbour.
    """

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        Y = few_outcomes(y, 3)
        judged, self.rows_ = some_rows(len(X), _JUDGED), some_rows(len(X), _SEARCHED)
        self.pair_ = _best_pair(X[relevant_amounts(X, y)[:6]].iloc[judged], Y[judged])
        if self.pair_:
            self.plane_ = _Plane(X[self.pair_].iloc[self.rows_], Y[self.rows_])
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        self.fit(X, y)
        own = np.full(len(X), -1)
        own[self.rows_] = np.arange(len(self.rows_))
        return self._described(X, own)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._described(X, np.full(len(X), -1))

    def _described(self, X: pd.DataFrame, own: Ints) -> pd.DataFrame:
        if not self.pair_:
            return X
        labels = self.plane_.labels_near(X[self.pair_], own, _SIZES[-1])
        means = {size: labels[:, :size].mean(axis=1).T for size in _SIZES}
        new = {f"nearest{size}_{k}": m for size in _SIZES for k, m in enumerate(means[size])}
        return extended(X, new)


class _Plane:
    def __init__(self, X: pd.DataFrame, Y: Floats) -> None:
        values = pd.DataFrame(self._values(X))
        self._centre = values.median().fillna(0).to_numpy()
        spread = (values.quantile(0.95) - values.quantile(0.05)).to_numpy()
        self._spread = np.where(spread > 0, spread, 1)
        points = self._points(X)
        # Many rows on one point would make a leaf that every look-up there has to scan.
        points += np.random.default_rng(0).normal(scale=1e-7, size=points.shape)
        self._tree, self._labels = KDTree(points), Y.astype(np.float32)

    def labels_near(self, X: pd.DataFrame, own: Ints, size: int) -> Floats:
        """For each row, its neighbours' labels, nearest first and without the row ``own``."""
        size = min(size, len(self._labels) - 1)
        found = self._tree.query(self._points(X), size + 1)[1]
        is_past_own = np.logical_or.accumulate(found[:, :-1] == own[:, None], axis=1)
        labels: Floats = self._labels[np.where(is_past_own, found[:, 1:], found[:, :-1])]
        return labels

    def _points(self, X: pd.DataFrame) -> Floats:
        return np.asarray(np.nan_to_num((self._values(X) - self._centre) / self._spread))

    @staticmethod
    def _values(X: pd.DataFrame) -> Floats:
        return np.column_stack([numbers(column) for _, column in X.items()])


def _best_pair(X: pd.DataFrame, Y: Floats) -> list[Hashable]:
    def error(*names: Hashable) -> float:
        part = X[list(names)]
        near = _Plane(part, Y).labels_near(part, np.arange(len(Y)), _SIZES[1])
        return float(np.mean((near.mean(axis=1) - Y) ** 2))

    alone = {name: error(name) for name in X}
    gains = {(a, b): min(alone[a], alone[b]) - error(a, b) for a, b in combinations(X, 2)}
    return list(max(gains, key=gains.__getitem__, default=()))
