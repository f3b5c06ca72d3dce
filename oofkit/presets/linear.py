"""Linear models that choose their own penalty."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV

from oofkit.arrays import Array, Floats
from oofkit.presets.learner import Probabilistic, Regressor, output_of

_SEARCH_ROWS = 10_000


class LinearClassifier(Probabilistic):
    """Logistic regression, with the penalty eased for as long as held-out rows gain."""

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        train, held = self._inner_split(y, 0.25)
        if len(train) > _SEARCH_ROWS:
            every_class = np.unique(y, return_index=True)[1]
            train = np.union1d(train[:: len(train) // _SEARCH_ROWS], every_class)
        model = LogisticRegression(solver="lbfgs", max_iter=1000, tol=1e-3, warm_start=True)
        best_loss, best_c = np.inf, 1.0
        # Heavier rows ease the penalty, whose own parameter differs between scikit-learn versions.
        for c in 0.003 * 4.0 ** np.arange(6):
            model.fit(X[train], y[train], c * weight[train])
            loss = self._loss(output_of(model, X[held]), y[held], weight[held])
            if loss > best_loss:
                break
            best_loss, best_c = loss, c
        self.model_: Any = model.set_params(tol=3e-4).fit(X, y, best_c * weight)

    def _output(self, X: Floats) -> Floats:
        return output_of(self.model_, X)


class LinearRegressor(Regressor):
    """Ridge regression, with the penalty chosen by leaving one row out."""

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        self.model_ = RidgeCV(np.logspace(-2, 4, 7)).fit(X.astype(np.float64), y, weight)

    def _output(self, X: Floats) -> Floats:
        return output_of(self.model_, X)
