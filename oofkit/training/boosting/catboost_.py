"""CatBoost, which always runs through its own estimator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import catboost
import numpy as np
import pandas as pd
from scipy import sparse

from oofkit.training import matrix
from oofkit.training.boosting.encoding import Encoder
from oofkit.training.boosting.library import Library, in_fit_terms
from oofkit.training.fold_model import Fit
from oofkit.training.matrix import Matrix

_ROUNDS = ("iterations", "n_estimators", "num_boost_round", "num_trees")
_STOPPING = ("early_stopping_rounds", "od_wait", "od_type", "od_pval", "use_best_model")
_LOGGING = {"verbose", "silent", "logging_level", "verbose_eval"}
_COLUMNS = ("cat_features", "text_features", "embedding_features")


class CatBoost(Library):
    def __init__(self, estimator: Any, fit_params: Mapping[str, Any]) -> None:
        super().__init__(estimator, fit_params)
        self.rounds = next((self.params[name] for name in _ROUNDS if name in self.params), 1000)
        given = {**self.params, **fit_params}
        self.patience = given.get("early_stopping_rounds") or given.get("od_wait")
        self.on_cpu = self.params.get("task_type", "CPU") == "CPU"
        self._named = {name: list(given.get(name, ())) for name in _COLUMNS}

    def table(self, X: Matrix, encoder: Encoder) -> Matrix:
        """Its categories must be whole numbers or text, and never missing."""
        if sparse.issparse(X):
            return encoder.encode(X)
        frame = matrix.as_pandas(matrix.like(encoder.sample, X, "The table to predict"))
        kinds = self._kinds(encoder)
        columns = {}
        for index, (name, column) in enumerate(frame.items()):
            if index in kinds["text_features"] or index in kinds["embedding_features"]:
                columns[name] = column.to_numpy(object, na_value="")
            elif index in kinds["cat_features"]:
                columns[name] = np.nan_to_num(encoder.column(index, column), nan=-1).astype(int)
            else:
                columns[name] = encoder.column(index, column)
        return pd.DataFrame(columns)

    def fit(self, fit: Fit, encoder: Encoder, **options: Any) -> list[float]:
        def pool(X: Matrix, y: Any, weight: Any, margin: Any) -> Any:
            kinds = {name: found or None for name, found in self._kinds(encoder).items()}
            return catboost.Pool(self.table(X, encoder), y, weight=weight, baseline=margin, **kinds)

        dropped = (*_ROUNDS, *_STOPPING, *_COLUMNS)
        params = {name: value for name, value in self.params.items() if name not in dropped}
        given = {name: value for name, value in fit.params.items() if name not in dropped}
        quiet = {} if _LOGGING & {*params, *given} else {"verbose": False}
        # Its default learning rate depends on `iterations`, so the callback ends a shorter fit.
        planned = self.rounds if self.on_cpu else options["rounds"]
        ours = {"iterations": planned, "thread_count": fit.threads}
        self.estimator = type(self.estimator)(
            **{"allow_writing_files": False} | params | quiet | ours
        )
        if watched := options["watched"]:
            given["eval_set"] = pool(watched.X, watched.y, watched.weight, watched.margin)
            given |= {"early_stopping_rounds": options["patience"], "use_best_model": False}
        if self.on_cpu:
            clock = _Clock(options["rounds"], options["is_late"])
            given["callbacks"] = [*given.get("callbacks", ()), clock]
        self.estimator.fit(pool(fit.X, fit.y, fit.weight, options["margin"]), **given)
        if not watched:
            return []
        curves = self.estimator.get_evals_result()["validation"]
        name = self.estimator.get_all_params()["eval_metric"]
        name = name if name in curves else next(key for key in curves if key.startswith(name))
        return in_fit_terms(curves[name], catboost._catboost.is_maximizable_metric(name))

    def predict(self, X: Matrix, rounds: int | None, raw: bool) -> Any:
        model = self.estimator
        options = {"ntree_end": rounds or 0, "thread_count": model.get_param("thread_count")}
        if raw:
            return model.predict(X, prediction_type="RawFormulaVal", **options)
        return getattr(model, "predict_proba", model.predict)(X, **options)

    def fitted_rounds(self) -> int:
        return int(self.estimator.tree_count_)

    def _kinds(self, encoder: Encoder) -> dict[str, list[int]]:
        kinds = {name: encoder.positions(columns) for name, columns in self._named.items()}
        others = {*kinds["text_features"], *kinds["embedding_features"]}
        return kinds | {"cat_features": sorted({*kinds["cat_features"], *encoder.levels} - others)}


@dataclass
class _Clock:
    rounds: int
    is_late: Callable[[], bool]

    def after_iteration(self, info: Any) -> bool:
        return info.iteration < self.rounds and not self.is_late()
