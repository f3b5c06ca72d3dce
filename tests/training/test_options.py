from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, logit, softmax
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeRegressor
from xgboost import XGBClassifier

from oofkit import OofkitError
from oofkit.training import Budget
from tests import synthetic
from tests.training.kit import OLD_LIGHTGBM, assert_same, fitted, job, loop, numeric, relabelled

WEIGHT = np.random.default_rng(0).uniform(0, 3, 300)
LGBM = {"n_estimators": 8, "verbose": -1, "n_jobs": 1}


@pytest.mark.parametrize(("seeds", "used"), [(2, [(0, 7), (1, 8)]), ([3, 5], [(3, 3), (5, 5)])])
def test_seeds_are_averaged_in_every_step(seeds, used):
    def model(first, second):
        return make_pipeline(
            GaussianRandomProjection(3, random_state=first), ExtraTreeRegressor(random_state=second)
        )

    data = numeric("regression")
    runs = zip(*(loop(data, model(*pair)) for pair in used), strict=True)
    assert_same(fitted(data, model(None, 7), seeds=seeds), [np.mean(run, axis=0) for run in runs])


@OLD_LIGHTGBM
@pytest.mark.parametrize("model", [Ridge(), LGBMRegressor(**LGBM)])
@pytest.mark.parametrize("transform", ["log1p", (np.log1p, np.expm1), PowerTransformer()])
def test_a_target_transform_is_fitted_in_the_fold_and_undone(model, transform):
    data = numeric("regression")
    data = relabelled(data, np.exp(data.folds.y / 2))
    learnt = isinstance(transform, PowerTransformer)
    how = {"transformer": transform} if learnt else {"func": np.log1p, "inverse_func": np.expm1}
    expected = loop(data, TransformedTargetRegressor(model, **how))
    assert_same(fitted(data, model, target_transform=transform), expected)


def test_weights_reach_the_last_step_of_nested_pipelines_and_searches():
    data = numeric("regression")
    weighted = replace(data, folds=replace(data.folds, weight=WEIGHT))
    flat = Pipeline([("scale", StandardScaler()), ("skip", "passthrough"), ("model", Ridge())])
    expected = loop(data, flat, model__sample_weight=WEIGHT)
    assert_same(fitted(weighted, flat), expected)
    assert_same(fitted(data, Pipeline([("all", flat)]), sample_weight=WEIGHT), expected)
    assert_same(fitted(weighted, flat, sample_weight=False), loop(data, flat))
    assert_same(fitted(weighted, GridSearchCV(flat, {"model__alpha": [1.0]}, cv=2)), expected)


def test_fit_parameters_go_to_their_step_cut_to_the_fold():
    data, model = (
        numeric("regression"),
        Pipeline([("scale", StandardScaler()), ("model", Ridge(99))]),
    )
    params = {"scale__sample_weight": WEIGHT, "model__sample_weight": WEIGHT[::-1]}
    assert_same(fitted(data, model, fit_params=params), loop(data, model, **params))


@pytest.mark.parametrize("model", [LogisticRegression(), LGBMClassifier(**LGBM)])
@pytest.mark.parametrize("form", ["pair", "frame", "each fold"])
def test_extra_rows_are_trained_on_and_never_validated(model, form):
    data, outside = numeric(), [numeric(rows=40, seed=seed) for seed in range(1, 6)]
    pairs = [(other.X, np.array(["no", "yes"])[other.folds.y]) for other in outside]
    extra = {"pair": pairs[0], "frame": pairs[0][0].assign(y=pairs[0][1]), "each fold": pairs}[form]
    artifact = fitted(data, model, extra=extra)
    for split, other in zip(
        data.folds.splits, outside if form == "each fold" else outside[:1] * 5, strict=True
    ):
        X = pd.concat([data.X.iloc[split.train], other.X])
        own = clone(model).fit(X, np.r_[data.folds.y[split.train], other.folds.y])
        expected = own.predict_proba(data.X.iloc[split.valid])[:, 1:]
        np.testing.assert_allclose(artifact.oof[split.valid], expected)


def test_extra_rows_may_have_a_weight():
    data, other = numeric("regression"), numeric("regression", seed=1)
    assert_same(fitted(data, Ridge(), extra=(other.X, -other.folds.y, 0.0)), loop(data, Ridge()))


@pytest.mark.parametrize("model", [Ridge(), LGBMRegressor(**LGBM)])
@pytest.mark.parametrize(("scheme", "refit"), [("kfold", True), ("time", None)])
def test_a_refit_predicts_the_test_rows(model, scheme, refit):
    data = numeric("regression", scheme=scheme)
    artifact = fitted(data, model, refit=refit)
    whole = clone(model).fit(data.X, data.folds.y).predict(data.X_test)
    assert_same(artifact, (loop(data, model)[0], whole[:, None]))
    assert artifact.meta.test_from == "refit"


def test_another_models_predictions_as_features(tmp_path):
    data = numeric("multiclass")
    store = synthetic.store(tmp_path, data, members=1)
    below = store.read(store.find("m0"))
    X, X_test = (
        pd.DataFrame(np.hstack(pair)) for pair in [(data.X, below.oof), (data.X_test, below.test)]
    )
    found = job(store, data, LogisticRegression(), stack_on="m0").run(Budget(1)).artifact
    assert_same(found, loop(replace(data, X=X, X_test=X_test), LogisticRegression()), 1e-9)


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(**LGBM),
        LGBMClassifier(**LGBM, zero_as_missing=True),
        XGBClassifier(n_estimators=5, n_jobs=1),
        XGBClassifier(n_estimators=5, n_jobs=1, tree_method="exact"),
    ],
)
def test_boosting_from_another_models_margin(tmp_path, kind, model):
    data = numeric(kind)
    store = synthetic.store(tmp_path, data, members=1)
    below, split = store.read(store.find("m0")), data.folds.splits[0]
    margin = logit(below.oof[:, 0]) if kind == "binary" else np.log(below.oof)
    X, y, valid = data.X.iloc[split.train], data.folds.y[split.train], data.X.iloc[split.valid]
    if isinstance(model, XGBClassifier):
        own = clone(model).fit(X, y, base_margin=margin[split.train])
        sums = own.predict(valid, output_margin=True, base_margin=margin[split.valid])
    else:
        own = clone(model).fit(X, y, init_score=margin[split.train])
        sums = own.predict(valid, raw_score=True) + margin[split.valid]
    expected = expit(sums)[:, None] if kind == "binary" else softmax(sums, axis=1)
    found = job(store, data, model, margin="m0").run(Budget(1)).artifact
    np.testing.assert_allclose(found.oof[split.valid], expected, atol=1e-5)


def test_any_regressor_learns_what_a_margin_leaves_over(tmp_path):
    data = numeric("regression")
    store = synthetic.store(tmp_path, data, members=1)
    below = store.read(store.find("m0"))
    oof, test = loop(relabelled(data, data.folds.y - below.oof[:, 0]), Ridge())
    found = job(store, data, Ridge(), margin="m0").run(Budget(1)).artifact
    assert_same(found, (oof + below.oof, test + below.test))


def test_nothing_builds_on_a_holdout(tmp_path):
    data = numeric(scheme="holdout")
    with pytest.raises(OofkitError, match="m0 has no out-of-fold predictions for the rows"):
        job(synthetic.store(tmp_path, data, members=1), data, LogisticRegression(), stack_on=["m0"])


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("regression", {"target_transform": "log"}, "gives no finite number for"),
        ("regression", {"target_transform": "logp1"}, "Did you mean 'log1p'"),
        ("regression", {"target_transform": np.log}, "needs its inverse too"),
        ("binary", {"target_transform": "log1p"}, "is for a regressor on a numeric target"),
        ("regression", {"seeds": 0}, "Give a count such as 3"),
        ("regression", {"fit_params": {"rigde__x": 1}}, "step in fit_params 'rigde'. Did you mean"),
        ("regression", {"fit_params": {"colour": 1}}, "unexpected keyword argument 'colour'"),
        ("regression", {"fit_params": {"eval_set": []}}, "stopping on those leaks"),
        ("binary", {"extra": (np.ones((2, 4)), ["no", "maybe"])}, "has the labels maybe"),
        ("regression", {"extra": (np.ones((2, 4)), [1, np.nan])}, "targets that are missing"),
        ("regression", {"extra": (np.ones((2, 4)), [1])}, "has 2 rows and 1 labels"),
        ("regression", {"extra": [(np.ones((1, 4)), [1])]}, "list of 1, and there are 5 folds"),
    ],
)
def test_bad_options_are_named(kind, options, message):
    with pytest.raises(OofkitError, match=message):
        fitted(numeric(kind), make_pipeline(StandardScaler(), Ridge()), **options)
