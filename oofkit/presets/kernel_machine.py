"""A least-squares SVM that learns its own distance, and whose cost grows linearly with the rows.

The kernel is Laplace's. The distance is learnt as in recursive feature machines: directions in
which the fitted function changes most are stretched, and the function is fitted again.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg

from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.features.frames import few_outcomes, some_rows
from oofkit.presets.learner import Learner, Margins, Regressor

_SEARCH_ROWS = 1000
_BLOCK = 2000


@dataclass(frozen=True)
class _Expert:
    """An exact kernel ridge regression on some rows."""

    points: Floats
    dual: Floats
    offset: Floats

    @classmethod
    def fit(cls, points: Floats, Y: Floats, ridge: Floats) -> "_Expert":
        K = _kernel(points, points)
        K[np.diag_indices_from(K)] = 1 + ridge
        offset = np.average(Y, axis=0, weights=1 / ridge).astype(np.float32)
        try:
            factor = linalg.cho_factor(K.T, lower=True, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:  # many equal rows, in single precision
            return cls.fit(points, Y, ridge * 10)
        return cls(points, linalg.cho_solve(factor, Y - offset, check_finite=False), offset)

    def predict(self, points: Floats) -> Floats:
        blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
        return np.vstack([_kernel(b, self.points) @ self.dual for b in blocks]) + self.offset

    def gradients(self) -> Floats:
        """The slope at each of its own points, for a few mixtures of the outputs."""
        distance = _distances(self.points, self.points)
        pull = np.where(distance > 5e-3, np.exp(-distance) / np.maximum(distance, 5e-3), 0)
        duals = few_outcomes(self.dual, 6).astype(np.float32).T[:, :, None]
        return np.vstack([pull @ (d * self.points) - (pull @ d) * self.points for d in duals])


@dataclass(frozen=True)
class _Cut:
    """A plane through the rows. Each side also trains on the rows just beyond it."""

    direction: Floats
    at: float
    sides: tuple["_Cut | _Expert", "_Cut | _Expert"]

    def predict(self, points: Floats) -> Floats:
        above: Mask = points @ self.direction > self.at
        sides = zip(self.sides, (~above, above), strict=True)
        parts = [side.predict(points[rows]) for side, rows in sides if rows.any()]
        return np.vstack(parts)[np.argsort(np.argsort(above, kind="stable"))]


class _KernelMachine(Learner):
    """Solves exactly for up to ``cell`` rows. More are cut into overlapping cells of that size."""

    def __init__(self, cell: int = 3000, rounds: int = 3, random_state: int | None = 0) -> None:
        self.cell = cell
        self.rounds = rounds
        self.random_state = random_state

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        self.centre_of_rows_ = X.mean(axis=0)
        X, Y = X - self.centre_of_rows_, self._matrix(y)
        rows = some_rows(len(y), 3 * _SEARCH_ROWS, self.random_state)
        search = min(_SEARCH_ROWS, len(rows) * 2 // 3)
        self.map_, ridge = _search(X, Y, rows[:search], rows[search:], self.rounds)
        self.tree_ = _grow(X @ self.map_, Y, ridge / weight, self.cell)

    def _output(self, X: Floats) -> Floats:
        return self.tree_.predict((np.asarray(X, np.float32) - self.centre_of_rows_) @ self.map_)


def _search(X: Floats, Y: Floats, train: Ints, held: Ints, rounds: int) -> tuple[Floats, float]:
    """The linear map of the rows, and the ridge, that predict the held-out rows best."""

    def attempt(mapping: Floats, ridge: float) -> tuple[float, _Expert]:
        expert = _Expert.fit(X[train] @ mapping, Y[train], np.full(len(train), ridge))
        return float(np.mean((expert.predict(X[held] @ mapping) - Y[held]) ** 2)), expert

    mapping = _normalised(np.eye(X.shape[1], dtype=np.float32), X[train])
    best, expert = attempt(mapping, 0.03)
    for _ in range(rounds):
        slopes = expert.gradients() @ mapping.T
        values, vectors = np.linalg.eigh((slopes.T @ slopes).astype(np.float64))
        stretch = (np.maximum(values, 0) / (values[-1] + 1e-30) + 1e-6) ** 0.35
        stretched = _normalised((vectors * stretch).astype(np.float32), X[train])
        loss, expert = attempt(stretched, 0.03)
        if loss >= best:
            break
        best, mapping = loss, stretched
    settings = product((0.3, 1.5), (0.003, 0.05, 0.5))
    width, ridge = min(settings, key=lambda s: attempt(mapping * s[0], s[1])[0])
    return mapping * width, ridge


def _grow(points: Floats, Y: Floats, ridge: Floats, cell: int) -> _Cut | _Expert:
    if len(points) <= cell:
        return _Expert.fit(points, Y, ridge)
    sample = points[some_rows(len(points), 2000)]
    direction = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))[1][:, -1].astype(np.float32)
    along = points @ direction
    order = np.argsort(along, kind="stable")
    # The overlap is a fixed number of rows, so the total stays in proportion to the table.
    size = len(points) // 2 + cell // 6
    low, high = (_grow(points[r], Y[r], ridge[r], cell) for r in (order[:size], order[-size:]))
    return _Cut(direction, float(np.median(along)), (low, high))


def _normalised(mapping: Floats, X: Floats) -> Floats:
    """Scaled so that two rows are about 1 apart."""
    return mapping / (float(np.sqrt(2 * (X @ mapping).var(axis=0).sum())) or 1.0)


def _distances(a: Floats, b: Floats) -> Floats:
    # Measured from a nearby origin, since single precision loses small gaps between far points.
    origin = b.mean(axis=0)
    a, b = a - origin, b - origin
    squares: Floats = a @ (-2 * b.T)
    squares += (a**2).sum(axis=1)[:, None]
    squares += (b**2).sum(axis=1)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _kernel(a: Floats, b: Floats) -> Floats:
    distance = _distances(a, b)
    return np.exp(np.negative(distance, out=distance), out=distance)


class KernelClassifier(_KernelMachine, Margins):
    pass


class KernelRegressor(_KernelMachine, Regressor):
    pass
