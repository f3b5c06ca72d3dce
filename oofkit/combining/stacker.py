"""Any scikit-learn estimator as the second level."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from oofkit.arrays import Array, Floats, Ints
from oofkit.combining.level import Level, Rows
from oofkit.combining.spaces import Space
from oofkit.errors import OofkitError
from oofkit.metrics import Metric
from oofkit.metrics.calibration import expit, softmax
from oofkit.metrics.tally import class_positions
from oofkit.task import Task


@dataclass(frozen=True, eq=False)
class Stacker:
    """The estimator sees members as probabilities or values, in columns ``m0``, ``m1``, ...

    ``features`` are passed through beside them: for the validated rows, and for the test rows.
    """

    estimator: Any
    features: tuple[pd.DataFrame, pd.DataFrame] | None = None

    def space(self, metric: Metric, oof: Floats) -> Space:
        return Space("log1p" if metric.loss == "squared log" else "identity")

    def fit(self, level: Level, fits: Sequence[Rows]) -> list["Stacked"]:
        task, name = level.metric.task, type(self.estimator).__name__
        if is_classifier(self.estimator) and not task.classes:
            raise OofkitError(
                f"{name} is a classifier, and this task is {task.kind}. Give a regressor."
            )
        return [self._fit(level, rows.index) for rows in fits]

    def _fit(self, level: Level, rows: Ints) -> "Stacked":
        task, truth = level.metric.task, level.truth[rows]
        passed = None if self.features is None else self.features[0].iloc[level.source[rows]]
        X = _table(level.values.take(rows, axis=2), passed)
        if is_classifier(self.estimator):
            targets: Array = class_positions(task, truth.y).reshape(len(rows), -1).T
        else:
            targets = level.target.take(rows, axis=1)
        models = [_fitted(self.estimator, X, y, truth.weight) for y in targets]
        columns = None if passed is None else list(passed.columns)
        return Stacked(SavedStacker(task, level.space, models, columns), self.features)


@dataclass(frozen=True, eq=False)
class SavedStacker:
    """What it takes to predict new rows. A model is an estimator, or the only label that it saw."""

    task: Task
    space: Space
    models: list[Any]
    columns: list[str] | None

    def predict(self, values: Floats, features: pd.DataFrame | None) -> Floats:
        passed = None if self.columns is None or features is None else features[self.columns]
        X = _table(values, passed)
        return self.space.decode(self.task, np.hstack([self._of(m, X) for m in self.models]).T)

    def _of(self, model: Any, X: pd.DataFrame) -> Floats:
        if not isinstance(model, int) and not is_classifier(model):
            return np.asarray(model.predict(X), float).reshape(len(X), 1)
        p = np.zeros((len(X), len(self.task.classes)))
        if isinstance(model, int):
            p[:, model] = 1
        else:
            p[:, model.classes_] = _probabilities(model, X)
        if self.task.kind == "ordinal":
            return (p @ self.task.levels)[:, None]
        return p if self.task.kind == "multiclass" else p[:, 1:]


@dataclass(frozen=True, eq=False)
class Stacked:
    saved: SavedStacker
    features: tuple[pd.DataFrame, pd.DataFrame] | None
    weights: None = field(default=None, init=False)

    def predict(self, values: Floats, source: Ints | None) -> Floats:
        if self.features is None:
            return self.saved.predict(values, None)
        train, test = self.features
        return self.saved.predict(values, test if source is None else train.iloc[source])


def _table(values: Floats, passed: pd.DataFrame | None) -> pd.DataFrame:
    count, width, rows = values.shape
    names = [f"m{m}" if width == 1 else f"m{m}_{c}" for m in range(count) for c in range(width)]
    table = pd.DataFrame(values.reshape(-1, rows).T.astype(np.float64), columns=names)
    if passed is None:
        return table
    table.columns = [f"{name}_member" if name in passed else name for name in names]
    return pd.concat([table, passed.reset_index(drop=True)], axis=1)


def _fitted(estimator: Any, X: pd.DataFrame, y: Array, weight: Floats | None) -> Any:
    if is_classifier(estimator) and y.min() == y.max():
        return int(y[0])
    name = type(estimator).__name__
    arguments = {} if weight is None else {_weight_parameter(estimator): weight}
    try:
        return clone(estimator).fit(X, y, **arguments)
    except Exception as error:
        raise OofkitError(
            f"The stacker {name} raised {error!r}. It is given a DataFrame of the members, and of "
            "any features that are passed through: encode or impute those in a Pipeline."
        ) from error


def _weight_parameter(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise OofkitError(
            f"This competition has sample weights, and {type(estimator).__name__} cannot take "
            "them. Use a stacker whose fit has sample_weight."
        )
    return "sample_weight"


def _probabilities(model: Any, X: pd.DataFrame) -> Floats:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), float)
    if not hasattr(model, "decision_function"):
        raise OofkitError(
            f"The stacker {type(model).__name__} gives labels only. Use one that has predict_proba."
        )
    z = np.asarray(model.decision_function(X), float)
    return softmax(z) if z.ndim == 2 else np.column_stack([expit(-z), expit(z)])
