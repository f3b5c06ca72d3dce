from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from oofkit import OofkitError
from tests import synthetic
from tests.training.kit import Threads, assert_same, fitted, loop, numeric, relabelled

FOREST = RandomForestClassifier(4, random_state=0)


@pytest.mark.parametrize("scheme", ["kfold", "repeated", "group", "holdout", "time"])
@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("binary", make_pipeline(StandardScaler(), LogisticRegression())),
        ("multiclass", DecisionTreeClassifier(max_depth=3, random_state=0)),
        ("ordinal", Ridge()),
        ("regression", Ridge()),
        ("multitarget", Ridge()),
        ("multitarget", make_pipeline(StandardScaler(), Ridge())),
    ],
)
def test_it_equals_a_plain_loop(kind, model, scheme):
    data = numeric(kind, scheme=scheme)
    assert_same(fitted(data, model, refit=False), loop(data, model))


def test_it_equals_vecstack():
    vecstack = pytest.importorskip("vecstack")
    from sklearn.model_selection import StratifiedKFold

    data = numeric()
    fold = np.empty(data.folds.n_train, int)
    for k, (_, valid) in enumerate(
        StratifiedKFold(5, shuffle=True, random_state=42).split(fold, data.folds.y)
    ):
        fold[valid] = k
    data = replace(data, folds=replace(data.folds, fold=fold[None]))
    options = {"n_folds": 5, "stratified": True, "shuffle": True, "random_state": 42}
    for model in FOREST, LogisticRegression():
        tables = (data.X.to_numpy(), data.folds.y, data.X_test.to_numpy())
        A, B = vecstack.stacking([model], *tables, regression=False, needs_proba=True, **options)
        assert_same(fitted(data, model), (A[:, 1:], B[:, 1:]))


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_margins_are_stored_as_scores(kind):
    data = numeric(kind)
    artifact = fitted(data, SVC())
    assert artifact.meta.kind == "score"
    assert_same(artifact, loop(data, SVC(), "decision_function"))


@pytest.mark.parametrize(
    "model", [LogisticRegression(), MultiOutputClassifier(LogisticRegression())]
)
def test_each_label_gets_its_own_column(model):
    data = numeric("multilabel")
    artifact = fitted(data, model)
    for k in range(2):
        alone = relabelled(numeric(), data.folds.y[:, k])
        alone = replace(alone, folds=replace(alone.folds, fold=data.folds.fold))
        np.testing.assert_allclose(artifact.oof[:, k], loop(alone, LogisticRegression())[0][:, 0])


def test_a_classifier_of_ordinal_classes_gives_the_expected_level():
    data = numeric("ordinal")
    split = data.folds.splits[0]
    model = LogisticRegression().fit(data.X.iloc[split.train], data.folds.y[split.train])
    expected = model.predict_proba(data.X.iloc[split.valid]) @ model.classes_
    np.testing.assert_allclose(fitted(data, LogisticRegression()).oof[split.valid, 0], expected)


def test_classes_keep_their_columns_when_a_fold_lacks_one():
    data = numeric("multiclass")
    y = np.where(data.folds.y == 1, 2, data.folds.y)
    y[0] = 1
    artifact = fitted(relabelled(data, y), LogisticRegression())
    lacking = data.folds.fold[0] == data.folds.fold[0, 0]
    assert (artifact.oof[lacking, 1] == 0).all()
    assert (artifact.oof[lacking].argmax(axis=1) == y[lacking]).mean() > 0.7


@pytest.mark.parametrize("weights", [{"yes": 5}, {1: 5}])
def test_class_weights_may_name_the_datas_labels(weights):
    data = numeric()
    expected = loop(data, LogisticRegression(class_weight={1: 5}))
    assert_same(fitted(data, LogisticRegression(class_weight=weights)), expected)


def test_class_weights_for_numbered_classes_go_by_value():
    data = numeric()
    data = replace(
        data, folds=replace(data.folds, task=replace(data.folds.task, classes=("1", "2")))
    )
    expected = loop(data, LogisticRegression(class_weight={0: 5}))
    assert_same(fitted(data, LogisticRegression(class_weight={1: 5})), expected)


def test_frames_that_have_the_id_are_joined_on_it():
    data = numeric()
    X = data.X.assign(id=range(300)).sample(frac=1, random_state=0)
    X_test = data.X_test.set_axis(pd.RangeIndex(300, 400, name="id")).iloc[::-1, ::-1]
    assert_same(fitted(data, FOREST, X=X, X_test=X_test), loop(data, FOREST))


@pytest.mark.parametrize("form", ["array", "polars", "sparse"])
def test_features_in_other_forms(form):
    from scipy import sparse

    data = numeric("regression")
    convert = {"array": np.asarray, "sparse": sparse.csc_matrix}.get(form)
    convert = convert or pytest.importorskip("polars").from_pandas
    artifact = fitted(data, LinearRegression(), X=convert(data.X), X_test=convert(data.X_test))
    assert_same(artifact, loop(data, LinearRegression()), 1e-4 if form == "sparse" else 1e-12)


def test_a_list_of_texts():
    data = numeric()
    texts = ["good film" if label else "poor film" for label in data.folds.y]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    assert fitted(data, model, X=texts, X_test=["good"] * 100).test.min() > 0.9


def test_scikit_learns_own_early_stopping_is_switched_on():
    data, model = (
        numeric(),
        GradientBoostingClassifier(n_estimators=30, learning_rate=1, random_state=0),
    )
    found = fitted(data, model, early_stopping=2)
    assert_same(found, loop(data, model.set_params(n_iter_no_change=2)))


def test_estimators_are_held_to_the_budget():
    assert (fitted(numeric("regression"), Threads(n_jobs=-1)).oof == 1).all()


class Giving(RegressorMixin, BaseEstimator):
    def __init__(self, row=0.0):
        self.row = row

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.array([self.row] * len(X))


WEIGHTS = {"sample_weight": np.ones(300)}


@pytest.mark.parametrize(
    ("kind", "model", "options", "message"),
    [
        ("regression", Giving(np.nan), {}, r"missing \(NaN\) in 300 rows"),
        ("regression", Giving(np.inf), {}, "infinite or beyond"),
        (
            "regression",
            Giving([1, 2]),
            {},
            "gave 2 prediction columns in fold 0, and the task needs 1",
        ),
        ("regression", Ridge, {}, "is not an estimator. Give one such as Ridge()"),
        ("regression", SVC(), {}, "SVC is a classifier, and the task is regression"),
        ("multiclass", Ridge(), {}, "Ridge is a regressor, and the task is multiclass"),
        ("ordinal", SVC(), {}, "gives no probabilities"),
        ("binary", FOREST, {"early_stopping": 5}, "has no rounds to stop early"),
        ("binary", FOREST, {"early_stopping": True}, "Give a number of rounds"),
        ("binary", FOREST, {"X": np.ones((300, 2))}, "X and X_test go together"),
        ("binary", FOREST, {"X": np.ones((9, 2)), "X_test": np.ones((100, 2))}, "needs 300 rows"),
        ("binary", FOREST, {"X": np.ones((300, 2)), "X_test": np.ones((100, 3))}, r"shape \(2,\)"),
        ("binary", KNeighborsClassifier(), WEIGHTS, "KNeighborsClassifier.fit takes no sample_w"),
        ("binary", FOREST, {"sample_weight": [1, -1]}, "needs 300 finite numbers"),
        ("binary", LogisticRegression(class_weight={"si": 2}), {}, "class_weight names"),
    ],
)
def test_bad_input_is_named(kind, model, options, message):
    with pytest.raises(OofkitError, match=message):
        fitted(numeric(kind), model, **options)


def test_the_target_among_the_features_is_refused():
    data = numeric()
    with pytest.raises(OofkitError, match=r"X_test lacks 1 column .* \(y\)"):
        fitted(data, FOREST, X=data.X.assign(y=data.folds.y), X_test=data.X_test)


def test_an_estimator_that_cannot_read_text_is_told_what_can():
    with pytest.raises(OofkitError, match=r"failed in fold 0 with ValueError: .* or use a preset"):
        fitted(synthetic.dataset(), LogisticRegression())
