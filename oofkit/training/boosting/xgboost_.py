"""XGBoost."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xgboost

from oofkit.arrays import Array, Floats
from oofkit.training.boosting.encoding import Encoder
from oofkit.training.boosting.forest import Forest
from oofkit.training.boosting.library import Library, in_fit_terms
from oofkit.training.boosting.links import Link, of_classes
from oofkit.training.fold_model import Fit
from oofkit.training.matrix import Matrix

_PLAIN = ("squarederror", "squaredlogerror", "pseudohubererror", "absoluteerror", "quantileerror")
_LINKS: dict[Any, Link] = {
    **{f"reg:{name}": "identity" for name in _PLAIN},
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "log"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logit"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
_SPECIAL = ("callbacks", "feature_weights", "updater", "process_type", "rate_drop", "one_drop")
_RISING = ("auc", "pre", "map@", "ndcg")
_TYPES = {b"d": ">f4", b"D": ">f8", b"l": ">i4", b"L": ">i8", b"U": "u1", b"i": "i1", b"I": ">i2"}


class XGBoost(Library):
    single = True
    absent = np.nan

    def __init__(self, estimator: Any, fit_params: Mapping[str, Any]) -> None:
        super().__init__(estimator, fit_params)
        self.rounds = estimator.get_num_boosting_rounds()
        self.patience, named = self.params["early_stopping_rounds"], self.params["eval_metric"]
        self.metric = named[-1] if isinstance(named, list | tuple) and named else named
        self.can_stop = self.params["booster"] != "dart"
        gpu_method = str(self.params["tree_method"]).startswith("gpu")
        self.on_cpu = self.params["device"] in (None, "cpu") and not gpu_method

    def is_plain(self, n_classes: int) -> bool:
        params, link = self.params, _LINKS.get(str(self.params["objective"]))
        wanted = (
            ("logit", "softmax")[: 1 + (n_classes > 2)]
            if n_classes
            else ("identity", "log", "logit")
        )
        return (
            type(self.estimator) in (xgboost.XGBClassifier, xgboost.XGBRegressor)
            and link in wanted
            and params["booster"] in (None, "gbtree")
            and params["tree_method"] in (None, "auto", "hist")
            and params["multi_strategy"] in (None, "one_output_per_tree")
            and np.isnan(params["missing"])
            and np.size(params.get("quantile_alpha", 0)) == 1
            and all(params.get(name) is None for name in _SPECIAL)
            and self.fit_params.keys() <= {"verbose"}
        )

    def engine(self, fit: Fit, X: Matrix, encoder: Encoder) -> "_Engine":
        params = self.estimator.get_xgb_params() | self._by_position(encoder)
        types = params.pop("feature_types")
        params = {name: value for name, value in params.items() if value is not None}
        for name in "eval_metric", "n_jobs", "use_label_encoder":
            params.pop(name, None)
        if of_classes(fit.target.n_classes) == "softmax":
            params |= {"objective": "multi:softprob", "num_class": fit.target.n_classes}
        # Its random generator belongs to the thread, and folds change threads between rounds.
        params |= {"nthread": fit.threads, "seed_per_iteration": True}
        params["seed"] = params.get("seed", params.pop("random_state", 0))
        rows = xgboost.QuantileDMatrix(
            X,
            fit.y,
            weight=fit.weight,
            feature_types=types,
            enable_categorical=True,
            max_bin=params.get("max_bin"),
            nthread=fit.threads,
        )
        return _Engine(params, rows, X[:1].copy())

    def fit(self, fit: Fit, encoder: Encoder, **options: Any) -> list[float]:
        watched, model = options["watched"], self.estimator
        given = {"verbose": False, **fit.params, "base_margin": options["margin"]}
        if watched:
            given["eval_set"] = [(encoder.encode(watched.X), watched.y)]
            given["sample_weight_eval_set"] = [watched.weight]
            given["base_margin_eval_set"] = [watched.margin]
        ours: dict[str, Any] = self._by_position(encoder) | {
            "n_estimators": options["rounds"],
            "early_stopping_rounds": options["patience"],
            "callbacks": [*(model.callbacks or ()), _Clock(options["is_late"])],
            "n_jobs": fit.threads,
        }
        model.set_params(**ours, enable_categorical="c" in (ours["feature_types"] or ()))
        model.fit(encoder.encode(fit.X), fit.y, sample_weight=fit.weight, **given)
        model.callbacks = None
        if not watched:
            return []
        name, curve = list(model.evals_result()["validation_0"].items())[-1]
        return in_fit_terms(curve, name.startswith(_RISING) or name == "map")

    def predict(self, X: Matrix, rounds: int | None, raw: bool) -> Any:
        model = self.estimator
        linear = self.params["booster"] == "gblinear"
        span = {"iteration_range": (0, 0 if linear else rounds or self.fitted_rounds())}
        if not raw:
            return getattr(model, "predict_proba", model.predict)(X, **span)
        zeros = np.zeros(
            (X.shape[0], model.n_classes_ if getattr(model, "n_classes_", 2) > 2 else 1)
        )
        return model.predict(X, output_margin=True, base_margin=zeros, **span)

    def fitted_rounds(self) -> int:
        return int(self.estimator.get_booster().num_boosted_rounds())

    def _by_position(self, encoder: Encoder) -> dict[str, Any]:
        """The parameters that speak of columns, for a table that has no names."""
        params, columns = self.params, range(encoder.width)
        able = params["tree_method"] != "exact" and params["booster"] != "gblinear"
        types = ["c" if index in encoder.levels else "q" for index in columns]
        found = {
            "feature_types": params["feature_types"] or (types if able and encoder.levels else None)
        }
        if isinstance(signs := params["monotone_constraints"], Mapping):
            placed = dict(zip(encoder.positions(list(signs)), signs.values(), strict=True))
            found["monotone_constraints"] = str(tuple(placed.get(index, 0) for index in columns))
        if isinstance(sets := params["interaction_constraints"], list | tuple):
            found["interaction_constraints"] = str([encoder.positions(names) for names in sets])
        return found


class _Clock(xgboost.callback.TrainingCallback):
    def __init__(self, is_late: Callable[[], bool]) -> None:
        super().__init__()
        self._is_late = is_late

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return self._is_late()


class _Engine:
    least_rounds = 1

    def __init__(self, params: dict[str, Any], rows: xgboost.DMatrix, one_row: Matrix) -> None:
        self._params, self._rows, self._one_row = params, rows, one_row
        self._outputs = params.get("num_class", 1)
        self.link = _LINKS[params["objective"]]
        self.leaves = params.get("max_leaves") or 2 ** min(params.get("max_depth") or 6, 10)

    def restart(self, margin: Floats | None, rounds: int) -> None:
        if margin is not None:
            self._rows.set_base_margin(np.ascontiguousarray(margin.T))
        params = self._params | {"seed": self._params["seed"] + rounds}
        self._booster, self._made, self._taken = xgboost.Booster(params, [self._rows]), 0, 0

    def step(self) -> None:
        self._booster.update(self._rows, self._made)
        self._made += 1

    def harvest(self) -> Forest:
        start, self._taken = self._taken, self._made
        model = bytes(self._booster[start : self._made].save_raw("ubj"))
        return _parse(model, self._outputs, self._params.get("num_parallel_tree", 1))

    def intercept(self, forest: Forest) -> Floats:
        """Found by difference, since its form in the model has changed between versions."""
        trees = np.zeros((self._outputs, 1), np.float32)
        first = forest.first(self._outputs * self._params.get("num_parallel_tree", 1))
        first.add(self._one_row, trees, np.nan)
        whole = self._booster.inplace_predict(
            self._one_row, iteration_range=(0, 1), predict_type="margin"
        )
        return np.asarray(whole.ravel() - trees[:, 0])

    def train_margin(self) -> Floats:
        sums = self._booster.predict(self._rows, output_margin=True, training=True)
        return np.array(sums.reshape(len(sums), -1).T, order="C")


def _parse(model: bytes, outputs: int, parallel: int) -> Forest:
    """Read each tree's typed arrays straight out of the model's binary JSON."""

    def arrays(name: bytes) -> list[Array]:
        matches = re.finditer(
            rb"L\0{7}" + re.escape(bytes([len(name)])) + name + rb"\[\$(.)#L(.{8})", model, re.S
        )
        return [np.frombuffer(model, _TYPES[m[1]], int.from_bytes(m[2]), m.end()) for m in matches]

    def field(name: bytes) -> Array:
        return np.concatenate(arrays(name))

    sizes = np.array([len(nodes) for nodes in arrays(b"left_children")])
    left, right, value = (
        field(b"left_children"),
        field(b"right_children"),
        field(b"split_conditions"),
    )
    is_split, tree = left >= 0, np.repeat(np.arange(len(sizes)), sizes)
    first = np.cumsum(sizes) - sizes
    # Splits and leaves are each numbered within their tree.
    before: Array = np.cumsum(is_split) - is_split
    among_splits: Array = before - before[first][tree]
    number = np.where(is_split, among_splits, ~(np.arange(len(left)) - first[tree] - among_splits))
    left, right = (number[(child + first[tree])[is_split]] for child in (left, right))
    categorical = field(b"split_type")[is_split] > 0
    n_words, words = np.zeros(len(left), np.int32), np.empty(0, np.uint32)
    if categorical.any():
        n_words[categorical], words = _bits(field(b"categories"), field(b"categories_sizes"))
    n_splits = np.bincount(tree[is_split], minlength=len(sizes))
    return Forest.of(
        n_splits=n_splits,
        n_leaves=sizes - n_splits,
        output=np.arange(len(sizes)) // parallel % outputs,
        feature=field(b"split_indices")[is_split],
        # Its test is "less than", and the listed categories go right.
        threshold=np.nextafter(value[is_split].astype(np.float32), np.float32(-np.inf)),
        left=np.where(categorical, right, left),
        right=np.where(categorical, left, right),
        missing_left=(field(b"default_left")[is_split] > 0) ^ categorical,
        n_words=n_words,
        gain=field(b"loss_changes")[is_split],
        leaf=value[~is_split],
        words=words,
    )


def _bits(categories: Array, sizes: Array) -> tuple[Array, Array]:
    """Lists of categories as sets of bits: the number of words in each, and all the words."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    n_words = np.ones(len(sizes), np.int64)
    n_words[owner] = categories // 32 + 1  # each list ascends, so its last one counts
    bits = np.zeros(32 * n_words.sum(), np.bool_)
    bits[32 * (np.cumsum(n_words) - n_words)[owner] + categories] = True
    return n_words, np.packbits(bits, bitorder="little").view("<u4")
