"""Scikit-learn's forests, kept in a small part of the space so that every fold's can be saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble

from oofkit.arrays import Array, Floats, Ints
from oofkit.kernel import kernel
from oofkit.presets.learner import Learner, Probabilistic, Regressor

_BATCH = 25  # trees held in scikit-learn's own form at once
_TREE_ROWS = 50_000
_LEAVES = 5000  # about the most that a tree gets


@dataclass(frozen=True)
class _Tree:
    """Nodes in depth-first order, where a left child follows its parent.

    A leaf has a negative ``feature``, and ``right`` is then its row in ``values``.
    """

    feature: Ints
    threshold: Floats
    right: Ints
    values: Any

    @classmethod
    def of(cls, tree: Any) -> "_Tree":
        leaf = tree.children_left < 0
        # Rounded down, a threshold parts single-precision values just as it did.
        threshold = tree.threshold.astype(np.float32)
        threshold = np.where(
            threshold > tree.threshold, np.nextafter(threshold, -np.inf), threshold
        )
        right = np.where(leaf, np.cumsum(leaf) - 1, tree.children_right)
        values = tree.value[leaf, 0].astype(np.float32)
        values = sparse.csr_matrix(values) if values.shape[1] > 4 else values
        return cls(tree.feature.astype(np.int32), threshold, right.astype(np.int32), values)

    def predict(self, X: Floats) -> Floats:
        values = self.values.toarray() if sparse.issparse(self.values) else self.values
        return np.asarray(values.take(_leaves(X, self.feature, self.threshold, self.right), axis=0))


@kernel
def _leaves(X: Floats, feature: Ints, threshold: Floats, right: Ints) -> Ints:
    found = np.empty(len(X), np.int32)
    for row in range(len(X)):
        node = 0
        while feature[node] >= 0:
            node = node + 1 if X[row, feature[node]] <= threshold[node] else right[node]
        found[row] = right[node]
    return found


class _Forest(Learner):
    """A random forest, or extra trees. On a large table each tree sees a sample of the rows."""

    def __init__(
        self,
        trees: int = 100,
        extra: bool = False,
        max_features: float = 0.4,
        min_samples_leaf: int = 1,
        random_state: int | None = 0,
    ) -> None:
        self.trees = trees
        self.extra = extra
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        rng = np.random.default_rng(self.random_state)
        self.mean_ = np.average(self._matrix(y), axis=0, weights=weight)
        self.trees_: list[_Tree] = []
        X = np.asfortranarray(X)
        for done in range(0, self.trees, _BATCH):
            forest = self._batch(X, min(_BATCH, self.trees - done), int(rng.integers(2**31)))
            self.trees_ += [_Tree.of(tree.tree_) for tree in forest.fit(X, y, weight).estimators_]

    def _batch(self, X: Floats, trees: int, seed: int) -> Any:
        rows, columns = X.shape
        algorithm = "ExtraTrees" if self.extra else "RandomForest"
        kind = getattr(ensemble, algorithm + ("Classifier" if self.n_classes_ else "Regressor"))
        return kind(
            trees,
            max_features=max(1, round(min(self.max_features * columns, 2 * columns**0.5))),
            min_samples_leaf=max(self.min_samples_leaf, min(rows, _TREE_ROWS) // _LEAVES // 2),
            random_state=seed,
            **({"bootstrap": True, "max_samples": _TREE_ROWS} if rows > _TREE_ROWS else {}),
        )

    def _output(self, X: Floats) -> Floats:
        X = np.ascontiguousarray(X, np.float32)
        # The overall mean has half a vote, so that no class is ruled out.
        total = np.tile(self.mean_ / 2, (len(X), 1))
        for tree in self.trees_:
            total += tree.predict(X)
        return np.asarray(total / (len(self.trees_) + 0.5))


class ForestClassifier(_Forest, Probabilistic):
    pass


class ForestRegressor(_Forest, Regressor):
    pass
