from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from oofkit import OofkitError
from oofkit.training import Budget
from oofkit.training.boosting import climb, wrapped
from tests.training.kit import OLD_LIGHTGBM, assert_same, fitted, loop, messy, numeric, relabelled

LGBM = {"n_estimators": 12, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5, "cat_smooth": 1}
XGB = {"n_estimators": 12, "max_depth": 4, "enable_categorical": True, "n_jobs": 1}
BOTH = pytest.mark.parametrize(
    "model", [LGBMClassifier(**LGBM), XGBClassifier(**XGB)], ids=["lgbm", "xgb"]
)


def tolerance(model):
    return 3e-6 if "XGB" in repr(model) else 1e-12  # XGBoost works in single precision


def ascii_cities(data):
    """XGBoost's own estimator cannot be trusted with the others."""
    X, X_test = (
        frame.assign(city=frame.city.cat.rename_categories(list("abc")))
        for frame in (data.X, data.X_test)
    )
    return replace(data, X=X, X_test=X_test)


@pytest.fixture
def fast_only(monkeypatch):
    monkeypatch.delattr(wrapped.Ordinary, "_fit")


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("binary", LGBMClassifier(**LGBM)),
        ("multiclass", LGBMClassifier(**LGBM, class_weight="balanced")),
        ("regression", LGBMRegressor(**LGBM)),
        ("regression", LGBMRegressor(**LGBM, objective="mae")),
        ("regression", LGBMRegressor(**LGBM, objective="tweedie")),
        ("binary", XGBClassifier(**XGB, scale_pos_weight=2)),
        ("multiclass", XGBClassifier(**XGB, num_parallel_tree=2)),
        ("regression", XGBRegressor(**XGB, grow_policy="lossguide", max_bin=16)),
        ("regression", XGBRegressor(**XGB, objective="reg:absoluteerror")),
        ("regression", XGBRegressor(**XGB, objective="count:poisson")),
    ],
)
@pytest.mark.parametrize("restarts", [False, True])
def test_it_equals_the_librarys_estimator(kind, model, restarts, fast_only, monkeypatch):
    data = messy(kind)
    data = relabelled(data, np.abs(data.folds.y))
    if restarts:
        monkeypatch.setattr(climb, "SEGMENT_SECONDS", 0)
    expected = loop(ascii_cities(data), model, sample_weight=data.folds.weight)
    assert_same(fitted(data, model), expected, tolerance(model))


def test_lightgbm_samples_as_its_own_estimator_does(fast_only):
    data = numeric()
    model = LGBMClassifier(
        **LGBM, subsample=0.7, subsample_freq=1, colsample_bytree=0.5, random_state=3
    )
    assert_same(fitted(data, model, Budget(2)), loop(data, model))


@BOTH
def test_many_rows_span_several_blocks(model, fast_only):
    data = numeric(rows=200, test_rows=9000)
    assert_same(fitted(data, model), loop(data, model), tolerance(model))


@OLD_LIGHTGBM
@BOTH
def test_it_ends_a_pipeline(model, fast_only):
    data, pipeline = (
        numeric("multiclass"),
        make_pipeline(StandardScaler().set_output(transform="pandas"), model),
    )
    assert_same(fitted(data, pipeline), loop(data, pipeline), tolerance(model))


@BOTH
def test_the_number_of_threads_changes_nothing(model, fast_only):
    data = messy()
    model = clone(model).set_params(subsample=0.6, colsample_bytree=0.6, n_estimators=40)
    model.set_params(**({"subsample_freq": 1} if "LGBM" in repr(model) else {}))
    one, three = (fitted(data, model, Budget(n), early_stopping=10) for n in (1, 3))
    assert one.meta.hash == three.meta.hash


@BOTH
def test_tables_that_the_libraries_misread_or_refuse(model):
    """Reordered columns and vocabularies, text, odd names, dates, infinity and a new category."""
    data = ascii_cities(messy())
    clean = fitted(data, model)
    names = {"x0": "a b", "x1": "a_b", "x2": 'c:[<{",', "x3": 7}
    cities = {"a": "Bogotá", "b": "Oslo", "c": "Zürich"}
    X, X_test = (
        frame.assign(
            city=frame.city.map(cities).astype(str), when=pd.Timestamp("2020-01-01"), top=np.inf
        ).rename(columns=names)
        for frame in (data.X, data.X_test)
    )
    X_test["city"] = pd.Categorical(X_test.city, ["Zürich", "Ürümqi", "Oslo", "Bogotá"])
    assert fitted(data, model, X=X, X_test=X_test.iloc[:, ::-1]).meta.hash == clean.meta.hash
    unseen, missing = (X_test.assign(city=value) for value in ("Ürümqi", None))
    first, second = (fitted(data, model, X=X, X_test=frame).test for frame in (unseen, missing))
    np.testing.assert_array_equal(first, second)


def test_ordered_categories_are_numbers_to_lightgbm_as_in_its_own_estimator(fast_only):
    data = messy()
    X, X_test = (f.assign(level=f.level.cat.as_ordered()) for f in (data.X, data.X_test))
    data, model = replace(data, X=X, X_test=X_test), LGBMClassifier(**LGBM)
    assert_same(fitted(data, model, sample_weight=False), loop(data, model))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@OLD_LIGHTGBM
@BOTH
def test_dense_test_rows_are_read_as_the_sparse_training_rows_were(model, fast_only):
    data = numeric()
    X, X_test = (np.where(f > -0.3, f, 0) for f in (data.X.to_numpy(), data.X_test.to_numpy()))
    own = [
        clone(model).fit(sparse.csr_matrix(X)[s.train], data.folds.y[s.train])
        for s in data.folds.splits
    ]
    expected = np.mean([m.predict_proba(sparse.csr_matrix(X_test))[:, 1:] for m in own], axis=0)
    found = fitted(data, model, X=sparse.coo_matrix(X), X_test=X_test).test
    np.testing.assert_allclose(found, expected, atol=tolerance(model))


@BOTH
@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_that_a_fold_lacks_gets_no_probability(model, classes):
    data = numeric("multiclass" if classes == 3 else "binary")
    y = np.maximum(data.folds.y, 1)
    y[0] = 0
    artifact = fitted(relabelled(data, y), model, early_stopping=5)
    assert artifact.oof[0, 0] == (0 if classes == 3 else 1)
    if classes == 3:
        np.testing.assert_allclose(artifact.oof.sum(axis=1), 1, rtol=1e-6)


def test_parameters_that_name_columns_keep_their_meaning(fast_only):
    data = numeric("regression")
    model = XGBRegressor(
        **XGB, monotone_constraints={"x1": -1}, interaction_constraints=[["x0", "x3"]]
    )
    assert_same(fitted(data, model), loop(data, model), tolerance(model))
    X, X_test = (
        frame.assign(code=(frame.x0.abs() * 7).astype(int) % 5) for frame in (data.X, data.X_test)
    )
    data, model = (
        replace(data, X=X[["x1", "code"]], X_test=X_test[["x1", "code"]]),
        LGBMRegressor(**LGBM),
    )
    typed = replace(
        data, X=data.X.astype({"code": "category"}), X_test=data.X_test.astype({"code": "category"})
    )
    assert_same(
        fitted(data, model, fit_params={"categorical_feature": ["code"]}), loop(typed, model)
    )


def test_a_booster_with_no_split_to_make_predicts_the_mean(fast_only):
    data, model = (
        numeric("regression"),
        LGBMRegressor(n_estimators=60, min_child_samples=999, verbose=-1),
    )
    assert_same(fitted(data, model), loop(data, model))


def squared_error(y, pred):
    return pred - y, np.ones(len(y))


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(**LGBM, boosting_type="dart"),
        LGBMRegressor(**LGBM, linear_tree=True),
        LGBMRegressor(**LGBM, zero_as_missing=True),
        LGBMRegressor(**LGBM, objective=squared_error),
        XGBRegressor(n_estimators=8, n_jobs=1, tree_method="exact"),
        XGBRegressor(n_estimators=8, n_jobs=1, booster="gblinear"),
        XGBRegressor(n_estimators=8, n_jobs=1, missing=0.0),
        XGBRegressor(n_estimators=8, n_jobs=1, objective=squared_error),
    ],
)
@pytest.mark.filterwarnings("ignore:.*gblinear. is deprecated")
def test_what_it_cannot_honour_goes_through_the_estimator(model):
    data = numeric("regression")
    assert_same(fitted(data, model), loop(data, model), tolerance(model))


@pytest.mark.parametrize("model", [LGBMClassifier(device="cuda"), XGBClassifier(device="cuda")])
def test_a_gpu_reaches_the_library(model, monkeypatch):
    def report(self, *args, **options):
        raise RuntimeError(f"asked for {self.get_params()['device']}")

    monkeypatch.setattr(type(model), "fit", report)
    with pytest.raises(OofkitError, match="asked for cuda"):
        fitted(numeric(), model)


def test_another_name_for_the_rounds_counts_as_in_lightgbm():
    assert fitted(numeric(), LGBMClassifier(num_boost_round=3)).meta.params["rounds"] == 3


def test_what_lightgbm_would_silently_ignore_is_named(capsys):
    with pytest.raises(OofkitError, match=r"parameter 'num_leafs'. Did you mean 'num_lea"):
        fitted(numeric(), LGBMClassifier(num_leafs=4, verbose=-1))
    fitted(numeric(), LGBMClassifier(n_estimators=2, subsample=0.5))
    assert "ignores subsample unless subsample_freq" in capsys.readouterr().err


def test_lightgbm_is_held_to_the_budget_whatever_it_asks_for(monkeypatch):
    import lightgbm

    seen, booster = [], lightgbm.Booster
    monkeypatch.setattr(lightgbm, "Booster", lambda p, rows: seen.append(p) or booster(p, rows))
    fitted(numeric(), LGBMClassifier(n_estimators=2, n_jobs=-1, nthread=64), Budget(2))
    assert [(p["num_threads"], "nthread" in p, "n_jobs" in p) for p in seen] == [
        (1, False, False)
    ] * 5
