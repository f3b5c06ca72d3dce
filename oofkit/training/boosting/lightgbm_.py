"""LightGBM."""

import re
import threading
from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from lightgbm.basic import _ConfigAliases as Aliases
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from oofkit.arrays import Array, Floats
from oofkit.errors import OofkitError, unknown
from oofkit.progress import note
from oofkit.training.boosting.encoding import Encoder
from oofkit.training.boosting.forest import Forest
from oofkit.training.boosting.library import Library, in_fit_terms
from oofkit.training.boosting.links import Link, of_classes
from oofkit.training.fold_model import Fit
from oofkit.training.matrix import Matrix

_WRAPPER = ("importance_type", "class_weight", "n_estimators")
_PLAIN = "regression regression_l2 l2 mse rmse regression_l1 l1 mae huber fair quantile mape"
_LINKS: dict[Any, Link] = {
    **dict.fromkeys(_PLAIN.split(), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "log"),
    **dict.fromkeys(("binary", "cross_entropy", "xentropy"), "logit"),
    **dict.fromkeys(("multiclass", "softmax"), "softmax"),
}
# These change how trees are read, or carry a state from round to round.
_SPECIAL = """linear_tree zero_as_missing reg_sqrt sigmoid pred_early_stop machines
    early_stopping_min_delta cegb_penalty_feature_lazy cegb_penalty_feature_coupled"""
_SEEDS = ("seed", "bagging_seed", "feature_fraction_seed", "extra_seed")


class LightGBM(Library):
    def __init__(self, estimator: Any, fit_params: Mapping[str, Any]) -> None:
        super().__init__(estimator, fit_params)
        others = {name: value for name, value in self.params.items() if name != "n_estimators"}
        self.rounds = _value(others, "num_iterations") or self.params["n_estimators"]
        self.patience = self.value("early_stopping_round")
        named = fit_params.get("eval_metric") or self.value("metric")
        self.metric = named[0] if isinstance(named, list | tuple) and named else named
        self.can_stop = self.value("boosting") != "dart"
        self.on_cpu = self.value("device_type") in (None, "cpu")

    def value(self, name: str) -> Any:
        return _value(self.params, name)

    def check(self) -> None:
        aliases = Aliases._get_all_param_aliases()
        known = {*_WRAPPER, *aliases, *(name for names in aliases.values() for name in names)}
        for name in getattr(self.estimator, "_other_params", {}).keys() - known:
            raise OofkitError(str(unknown("LightGBM parameter", name, known)).split(" Choose")[0])
        if (self.value("bagging_fraction") or 1) < 1 and not self.value("bagging_freq"):
            note("LightGBM ignores subsample unless subsample_freq is 1 or more.")

    def is_plain(self, n_classes: int) -> bool:
        objective = self.value("objective")
        link = of_classes(n_classes) if objective is None else _LINKS.get(str(objective))
        return (
            type(self.estimator) in (lightgbm.LGBMClassifier, lightgbm.LGBMRegressor)
            and self.value("boosting") in ("gbdt", "gbrt", "goss")
            and (link == of_classes(n_classes) or (not n_classes and link in ("log", "logit")))
            and not any(self.value(name) for name in _SPECIAL.split())
            and self.fit_params.keys() <= {"categorical_feature", "eval_metric"}
        )

    def engine(self, fit: Fit, X: Matrix, encoder: Encoder) -> "_Engine":
        classes, weight = fit.target.n_classes, fit.weight
        default = {0: "regression", 2: "binary"}.get(classes, "multiclass")
        ours = {
            "objective": self.value("objective") or default,
            "num_class": classes if classes > 2 else 1,
            "metric": "None",
            "num_threads": fit.threads,
            "verbosity": -1 if self.value("verbosity") is None else self.value("verbosity"),
            "seed": _number(self.value("seed")),
        }
        dropped = ("num_iterations", "early_stopping_round", "categorical_feature", *ours)
        params = _without(self.params, *_WRAPPER, *dropped) | ours
        if not (self.value("force_col_wise") or self.value("force_row_wise")):
            # Left alone, LightGBM times both, so that two runs need not agree.
            params["force_row_wise"] = True
        if (by_class := self.params["class_weight"]) is not None:
            weight = compute_sample_weight(by_class, fit.y) * (1 if weight is None else weight)
        categorical: Any = self._categorical(encoder) or "auto"
        rows = lightgbm.Dataset(
            X, fit.y, weight=weight, categorical_feature=categorical, params=params
        )
        return _Engine(params, rows.construct())

    def table(self, X: Matrix, encoder: Encoder) -> Matrix:
        values = encoder.encode(X)
        return values if sparse.issparse(values) else pd.DataFrame(values).add_prefix("f")

    def fit(self, fit: Fit, encoder: Encoder, **options: Any) -> list[float]:
        curve: list[float] = []
        watched, patience = options["watched"], options["patience"]
        least = self.value("early_stopping_min_delta") or 0.0

        def after_round(env: Any) -> None:
            for result in (env.evaluation_result_list or [])[:1]:
                curve.extend(in_fit_terms([result[2]], result[3]))
            stale = patience and min(curve[:-patience], default=np.inf) - least <= min(
                curve[-patience:]
            )
            if stale or options["is_late"]():  # its own callback would drop the later trees
                raise lightgbm.callback.EarlyStopException(env.iteration, [])

        given = {**fit.params, "categorical_feature": self._categorical(encoder) or "auto"}
        given["callbacks"] = [*given.get("callbacks", ()), after_round]
        if watched:
            given |= _watching(self.table(watched.X, encoder), watched.y)
            given |= {
                "eval_sample_weight": [watched.weight],
                "eval_init_score": [_flat(watched.margin)],
            }
        dropped = ("num_iterations", "early_stopping_round", "categorical_feature", "num_threads")
        ours = {"n_estimators": options["rounds"], "n_jobs": fit.threads}
        quiet = {"verbosity": -1} if self.value("verbosity") is None else {}
        self.estimator = type(self.estimator)(**_without(self.params, *dropped) | ours | quiet)
        X, margin = self.table(fit.X, encoder), _flat(options["margin"])
        self.estimator.fit(X, fit.y, sample_weight=fit.weight, init_score=margin, **given)
        return curve

    def predict(self, X: Matrix, rounds: int | None, raw: bool) -> Any:
        threads = {"num_threads": self.estimator.n_jobs}
        return self.estimator.booster_.predict(X, num_iteration=rounds, raw_score=raw, **threads)

    def gives_sums(self) -> bool:
        return callable(self.value("objective"))

    def fitted_rounds(self) -> int:
        return int(self.estimator.booster_.current_iteration())

    def _categorical(self, encoder: Encoder) -> Any:
        """Ordered categories stay numbers, as in LightGBM itself."""
        given = self.fit_params.get("categorical_feature", self.value("categorical_feature"))
        if isinstance(given, str) and given != "auto":
            words = given.removeprefix("name:").split(",")
            given = words if given.startswith("name:") else [int(word) for word in words]
        if given is None or isinstance(given, str):
            return sorted(encoder.levels.keys() - encoder.ordered)
        return encoder.positions(list(given))


class _Engine:
    def __init__(self, params: dict[str, Any], rows: lightgbm.Dataset) -> None:
        self._params, self._rows, self._thread = params, rows, threading.local()
        self.link = _LINKS[params["objective"]]
        self.leaves = _value(params, "num_leaves") or 31
        goss = "goss" in (_value(params, "boosting"), _value(params, "data_sample_strategy"))
        # A new booster of this kind uses all rows for its first 1 / learning_rate rounds.
        self.least_rounds = round(10 / _value(params, "learning_rate")) if goss else 1

    def restart(self, margin: Floats | None, rounds: int) -> None:
        params = dict(self._params)
        if rounds:
            given = {name: _value(params, name) for name in _SEEDS}
            seeds = {k: ((v or 0) + rounds) % 2**31 for k, v in given.items() if v or k == "seed"}
            params = _without(params, *seeds) | seeds
        if margin is not None:
            self._rows.set_init_score(_flat(margin.T))
        self._booster, self._taken = lightgbm.Booster(params, self._rows), 0

    def step(self) -> None:
        if not hasattr(self._thread, "greeted"):
            # Each thread has a log level of its own, which only reading parameters sets.
            level = {name: self._params[name] for name in ("verbosity", "num_threads")}
            lightgbm.Dataset(np.arange(60.0)[:, None], params=level).construct()
            self._thread.greeted = True
        self._booster.update()

    def harvest(self) -> Forest:
        start, self._taken = self._taken, self._booster.current_iteration()
        new = self._taken - start  # none, once there is no split left to make
        text = self._booster.model_to_string(new, start) if new else ""
        return _parse(text.partition("end of trees")[0], self._params["num_class"])

    def intercept(self, forest: Forest) -> Floats:
        return np.zeros(self._params["num_class"])  # it is in the first trees' leaves

    def train_margin(self) -> Floats:
        found = []

        def look(sums: Any, _rows: Any) -> tuple[str, float, bool]:
            found.append(np.array(sums.reshape(len(sums), -1).T, order="C"))
            return "", 0.0, False

        # With no objective, a metric is shown the sums themselves.
        self._booster.reset_parameter(
            {"objective": "none", "num_threads": self._params["num_threads"]}
        )
        self._booster.eval_train(look)
        return found[0]


def _parse(text: str, outputs: int) -> Forest:
    def field(name: str, dtype: Any = np.int64) -> Array:
        numbers = " ".join(re.findall(f"\n{name}=(.*)", text)).strip()
        return np.fromstring(numbers, dtype, sep=" ") if numbers else np.empty(0, dtype)

    leaves, kind = field("num_leaves"), field("decision_type")
    threshold, categorical = field("threshold", np.float64), kind & 1 > 0
    n_words = np.zeros(len(kind), np.int32)
    if categorical.any():
        sizes = np.diff(field("cat_boundaries"))
        n_words[categorical] = sizes[sizes > 0]  # each tree's boundaries start again at 0
    # Where training saw nothing missing, a missing value is read as zero.
    missing_left = np.where(kind >> 2 == 2, kind & 2 > 0, threshold >= 0) & ~categorical
    return Forest.of(
        n_splits=leaves - 1,
        n_leaves=leaves,
        output=np.arange(len(leaves)) % outputs,
        feature=field("split_feature"),
        threshold=threshold,
        left=field("left_child"),
        right=field("right_child"),
        missing_left=missing_left,
        n_words=n_words,
        gain=field("split_gain", np.float64),
        leaf=field("leaf_value", np.float64),
        words=field("cat_threshold") if categorical.any() else [],
    )


def _value(params: Mapping[str, Any], name: str) -> Any:
    """A parameter under any of its names. The main one wins, as in LightGBM."""
    found = (params.get(alias) for alias in (name, *sorted(Aliases.get(name))))
    return next((value for value in found if value is not None), None)


def _without(params: Mapping[str, Any], *names: str) -> dict[str, Any]:
    dropped = Aliases.get_by_alias(*names)
    return {name: value for name, value in params.items() if name not in dropped}


def _number(seed: Any) -> Any:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**31 - 1))
    return seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed


def _flat(margin: Floats | None) -> Any:
    return margin[:, 0] if margin is not None and margin.shape[1] == 1 else margin


def _watching(X: Matrix, y: Array) -> dict[str, Any]:
    if "eval_X" in lightgbm.LGBMModel.fit.__code__.co_varnames:  # eval_set is deprecated since 4.7
        return {"eval_X": X, "eval_y": y}
    return {"eval_set": [(X, y)]}
