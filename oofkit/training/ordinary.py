"""The ordinary path: an estimator's own ``fit`` and ``predict``, once for each part."""

import sys
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from oofkit.arrays import Floats
from oofkit.errors import OofkitError
from oofkit.training.fold_model import Fit, Outcome, blamed
from oofkit.training.matrix import Matrix
from oofkit.training.plan import Part, Plan
from oofkit.training.shelf import Shelf
from oofkit.training.steps import weight_key


@dataclass(frozen=True)
class Fitted:
    """A fitted scikit-learn estimator. From a margin, it has learnt what that left over."""

    estimator: Any
    classifies: bool

    def output(self, X: Matrix, start: Floats | None) -> Floats:
        if not self.classifies:
            values = as_columns(self.estimator.predict(X))
            return values if start is None else values + start
        if hasattr(self.estimator, "predict_proba"):
            return self._probabilities(self.estimator.predict_proba(X))
        return as_columns(self.estimator.decision_function(X))

    def importances(self) -> Floats | None:
        values = getattr(self.estimator, "feature_importances_", None)
        return None if values is None else np.asarray(values, np.float64)

    def _probabilities(self, found: Any) -> Floats:
        if isinstance(found, list):  # one table for each label
            pairs = zip(found, self.estimator.classes_, strict=True)
            return np.column_stack([table[:, classes == 1].sum(axis=1) for table, classes in pairs])
        return as_columns(found)


def as_columns(values: Any) -> Floats:
    array = np.asarray(values)
    return (array if array.dtype.kind == "f" else array.astype(np.float64)).reshape(len(array), -1)


@dataclass(frozen=True)
class Positive:
    """Of a classifier's two columns, the second."""

    inner: Fitted

    def output(self, X: Matrix, start: Floats | None) -> Floats:
        return self.inner.output(X, start)[:, -1:]

    def importances(self) -> Floats | None:
        return self.inner.importances()


def check(plan: Plan) -> None:
    """Refuse the options that this estimator cannot honour, before any work."""
    last = plan.steps.last
    name = type(last).__name__
    if plan.weight is not None:
        weight_key(last)
    if plan.margin is not None and plan.steps.classifies:
        raise OofkitError(f"{name} cannot start from a margin. Use a booster, or stack_on.")
    if plan.patience and not hasattr(last, "validation_fraction"):
        raise OofkitError(f"{name} has no rounds to stop early. Leave early_stopping out.")


def fit_part(plan: Plan, part: Part, threads: int, shelf: Shelf) -> Outcome:
    began = time.perf_counter()
    with blamed(plan, part), thread_limit(threads):
        with joblib.parallel_config("threading", n_jobs=threads):
            fit = Fit(plan, part, plan.train_rows(part), threads)
            if fit.target.n_classes != 1:
                _fit_last(fit)
        outcome = fit.outcome(seconds=time.perf_counter() - began)
    shelf.put(part, outcome, fit.model)
    return outcome


def _fit_last(fit: Fit) -> None:
    estimator, params = fit.estimator, dict(fit.params)
    if fit.plan.patience:  # these hold back some of their own training rows
        switch = {"early_stopping": True} if hasattr(estimator, "early_stopping") else {}
        estimator.set_params(n_iter_no_change=fit.plan.patience, **switch)
    if fit.weight is not None:
        params[weight_key(estimator)] = fit.weight
    y = fit.y if fit.start is None else fit.y - fit.start.reshape(fit.y.shape)
    estimator.fit(fit.X, y, **params)
    fitted = Fitted(estimator, fit.plan.steps.classifies)
    fit.model.learner = Positive(fitted) if fit.target.n_classes == 2 else fitted


def thread_limit(threads: int) -> Any:
    """Caps BLAS and OpenMP for as long as it is entered."""
    return _pools(len(sys.modules)).limit(limits=threads)


@lru_cache(maxsize=1)
def _pools(_modules: int) -> Any:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController()
