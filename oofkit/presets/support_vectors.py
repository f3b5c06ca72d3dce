"""Scikit-learn's exact support vector machines."""

import numpy as np
from sklearn.svm import SVC, SVR

from oofkit.arrays import Array, Floats
from oofkit.presets.learner import Learner, Margins, Regressor


class _SupportVectors(Learner):
    def __init__(self, C: float = 2.0) -> None:
        self.C = C

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        self.model_ = (SVC if self.n_classes_ else SVR)(C=self.C).fit(X, y, weight)

    def _output(self, X: Floats) -> Floats:
        if not self.n_classes_:
            return np.asarray(self.model_.predict(X)[:, None])
        margin = self.model_.decision_function(X)
        return np.column_stack([-margin, margin]) / 2 if margin.ndim == 1 else np.asarray(margin)


class SupportVectorClassifier(_SupportVectors, Margins):
    pass


class SupportVectorRegressor(_SupportVectors, Regressor):
    pass
