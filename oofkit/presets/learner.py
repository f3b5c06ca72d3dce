"""The scikit-learn side of the presets' own models, which then see only codes or unit scale."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from oofkit.arrays import Array, Floats, Ints
from oofkit.features.frames import some_rows


class Learner(BaseEstimator):  # type: ignore[misc]
    """A model written once for classes and for values."""

    n_classes_: int  # zero for values

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        raise NotImplementedError

    def _output(self, X: Floats) -> Floats:
        """A column for each class, or one of values."""
        raise NotImplementedError

    def _matrix(self, y: Array) -> Floats:
        """Labels in the shape of ``_output``."""
        Y = y[:, None] == np.arange(self.n_classes_) if self.n_classes_ else y[:, None]
        return np.asarray(Y, np.float32)

    def _loss(self, output: Floats, y: Array, weight: Floats) -> float:
        """Log loss or squared error."""
        if self.n_classes_:
            losses = -np.log(np.maximum(output[np.arange(len(y)), y], 1e-4))
        else:
            losses = (output[:, 0] - y) ** 2
        return float(np.average(losses, weights=weight))

    def _inner_split(self, y: Array, share: float, seed: int | None = 0) -> tuple[Ints, Ints]:
        """Rows to fit on, among them every class, and rows to choose settings on."""
        held = np.zeros(len(y), bool)
        held[some_rows(len(y), int(np.clip(len(y) * share, 1, 5000)), seed)] = True
        if self.n_classes_:
            held[np.unique(y, return_index=True)[1]] = False
        return np.flatnonzero(~held), np.flatnonzero(held) if held.any() else np.arange(len(y))

    def _fit_weighted(self, X: Floats, y: Array, weight: Any) -> None:
        weight = np.ones(len(y)) if weight is None else np.asarray(weight) / np.mean(weight)
        self._fit(np.asarray(X, np.float32), y, np.maximum(weight, 1e-6))


class Classifier(ClassifierMixin, Learner):  # type: ignore[misc]
    def fit(self, X: Floats, y: Array, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        self._fit_weighted(X, codes, sample_weight)
        return self

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.classes_[self._output(X).argmax(axis=1)])


class Probabilistic(Classifier):
    def predict_proba(self, X: Floats) -> Floats:
        return self._output(X)


class Margins(Classifier):
    def decision_function(self, X: Floats) -> Floats:
        scores = self._output(X)
        return scores[:, 1] - scores[:, 0] if self.n_classes_ == 2 else scores


class Regressor(RegressorMixin, Learner):  # type: ignore[misc]
    def fit(self, X: Floats, y: Array, sample_weight: Any = None) -> Self:
        self.n_classes_ = 0
        self.centre_, self.spread_ = float(np.mean(y)), float(np.std(y)) or 1.0
        self.range_ = (np.min(y), np.max(y))
        unit = ((np.asarray(y) - self.centre_) / self.spread_).astype(np.float32)
        self._fit_weighted(X, unit, sample_weight)
        return self

    def predict(self, X: Floats) -> Floats:
        values = self._output(X)[:, 0].astype(np.float64) * self.spread_ + self.centre_
        # One wild extrapolation, once a log transform is undone, would decide the whole score.
        return np.clip(values, self.range_[0] - self.spread_, self.range_[1] + self.spread_)


def output_of(model: Any, X: Floats) -> Floats:
    """A fitted scikit-learn model's predictions in the shape of ``Learner._output``."""
    is_classifier = hasattr(model, "predict_proba")
    return np.asarray(model.predict_proba(X) if is_classifier else model.predict(X)[:, None])
