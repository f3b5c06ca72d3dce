"""Nearest neighbours, with the number of neighbours chosen on held-out rows."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from oofkit.arrays import Array, Floats, Ints
from oofkit.features.frames import some_rows
from oofkit.presets.learner import Learner, Probabilistic, Regressor

_CHOICES = (3, 6, 12, 25, 50, 100)
_BLOCK = 20_000  # rows looked up at once


class _Neighbours(Learner):
    """Searches at most ``rows`` training rows, drawn at random, so time grows only linearly."""

    def __init__(self, rows: int = 20_000, random_state: int | None = 0) -> None:
        self.rows = rows
        self.random_state = random_state

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        kept = some_rows(len(y), self.rows, self.random_state)
        X, y, self.weight_ = X[kept], y[kept], weight[kept]
        self.labels_ = self._matrix(y)
        self.index_ = NearestNeighbors(algorithm="brute").fit(X)
        # Each probe finds itself first, and is judged by the neighbours after that.
        probes = slice(1500)
        distance, found = self.index_.kneighbors(X[probes], min(_CHOICES[-1] + 1, len(y)))

        def loss(k: int) -> float:
            votes = self._vote(distance[:, 1 : k + 1], found[:, 1 : k + 1])
            return self._loss(votes, y[probes], self.weight_[probes])

        self.k_ = min(min(_CHOICES, key=loss), len(y))

    def _output(self, X: Floats) -> Floats:
        blocks = (X[start : start + _BLOCK] for start in range(0, len(X), _BLOCK))
        return np.vstack([self._vote(*self.index_.kneighbors(block, self.k_)) for block in blocks])

    def _vote(self, distance: Floats, found: Ints) -> Floats:
        """Nearer rows count more. A little of the overall mean keeps every class possible."""
        share = self.weight_[found] / (distance / (distance[:, -1:] + 1e-9) + 0.05) ** 2
        share /= share.sum(axis=1, keepdims=True)
        rows, k = found.shape
        ballots = (share.ravel(), found.ravel(), np.arange(0, rows * k + 1, k))
        votes = sparse.csr_matrix(ballots, (rows, len(self.labels_))) @ self.labels_
        return np.asarray(0.99 * votes + 0.01 * self.labels_.mean(axis=0))


class NeighboursClassifier(_Neighbours, Probabilistic):
    pass


class NeighboursRegressor(_Neighbours, Regressor):
    pass
