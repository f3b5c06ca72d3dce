"""Slips with one's own features, each of which would spoil a result without a sign."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import oofkit
from oofkit import OofkitError
from tests.example import write_data

NUMBERS = ["age", "income"]
TREE = DecisionTreeClassifier(random_state=0)


@pytest.fixture
def comp():
    return oofkit.init(write_data(), metric="auc")


@pytest.mark.parametrize(
    "reorder",
    [
        lambda X: X.sort_values("age"),
        lambda X: X.sort_values("age", ignore_index=True),
        lambda X: np.log(X).sample(frac=1, random_state=0),
    ],
)
def test_rows_in_another_order_are_refused(comp, reorder):
    X, X_test = comp.data.X[NUMBERS], comp.data.X_test[NUMBERS]
    with pytest.raises(OofkitError, match="X_test are not in the data's order"):
        comp.train("m", TREE, X=X, X_test=reorder(X_test))


def test_a_shuffled_index_or_column_is_no_fault_where_the_rows_are_in_place(comp):
    X, X_test = comp.data.X[NUMBERS], comp.data.X_test[NUMBERS]
    shuffled = X.set_axis(X.index[::-1]).assign(age=X.age.to_numpy()[::-1])
    assert comp.train("m", TREE, X=shuffled, X_test=X_test).score < 0.7


def test_sorting_the_competitions_own_frame_is_refused(comp):
    X_test = comp.data.X_test
    X_test[list(X_test)] = X_test.sort_values("age", ignore_index=True)
    with pytest.raises(OofkitError, match=r"comp\.data\.X_test are not in"):
        comp.train("linear")


def test_edited_features_are_trained_on_and_not_taken_for_the_files(comp):
    plain = comp.train("linear").score
    for X in comp.data.X, comp.data.X_test:
        X.loc[:, "age"] = 0
    assert comp.train("linear").score < plain - 0.1
    with pytest.raises(OofkitError, match="features of your own"):
        comp.predict("data/test.csv")


@pytest.mark.parametrize("form", [lambda X: X, np.asarray, sparse.csr_matrix])
def test_train_rows_among_the_extra_ones_do_not_leak(comp, form):
    X, X_test = comp.data.X[NUMBERS], comp.data.X_test[NUMBERS]
    options = {"X": form(X), "X_test": form(X_test)}
    again = comp.score(TREE, extra=(form(X), comp.folds.y), **options)
    assert again == pytest.approx(comp.score(TREE, **options), abs=0.03)


def test_a_mean_label_made_outside_the_folds_is_refused(comp):
    X, y = comp.data.X[NUMBERS], pd.Series(comp.folds.y)
    X_test = comp.data.X_test[NUMBERS].assign(mean=0.5)
    with pytest.raises(OofkitError, match=r"'mean' is a mean of the labels.*TargetEncoder"):
        comp.score(TREE, X=X.assign(mean=y.groupby(X.age).transform("mean")), X_test=X_test)
    by_city = X[[]].assign(mean=y.groupby(comp.data.X.city, observed=True).transform("mean"))
    assert comp.score(LogisticRegression(), X=by_city, X_test=X_test) < 0.7


def test_a_class_in_place_of_an_estimator_is_refused(comp):
    with pytest.raises(OofkitError, match="is not an estimator"):
        comp.train("m", LogisticRegression)


def test_an_ensemble_of_one_predicts():
    comp = oofkit.init(write_data(), metric="rmse", task="regression")
    comp.train("linear")
    comp.submission(comp.combine(), "first.csv")
    comp.predict("data/test.csv")
    assert np.allclose(pd.read_csv("submission.csv"), pd.read_csv("first.csv"))


def test_a_suggested_command_names_the_store(cli):
    cli("init", write_data(), "--store", "my store")
    assert (
        "oofkit combine --store 'my store'" in cli("train", "linear", "--store", "my store").stdout
    )
    cli("init")
    assert "--store" not in cli("train", "linear").stdout
