"""Honest members are kept, however odd they look. All count as strangers' files here."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tests import synthetic
from tests.vetting.library import data_of, excluded, features, fold_loop, learners, library

KINDS = ["binary", "multiclass", "regression"]


@pytest.mark.parametrize("kind", KINDS)
def test_real_learners_are_kept_in_any_company(kind):
    members = library(kind)
    for size in 1, 2, 3, len(members):
        for names in combinations(members, size):
            assert excluded(data_of(kind).folds, {name: members[name] for name in names}) == {}


@pytest.mark.parametrize(
    ("kind", "scheme", "rows", "refit"),
    [
        ("binary", "time", 900, True),
        ("regression", "time", 900, True),
        ("binary", "holdout", 900, False),
        ("regression", "group", 600, False),
        ("multiclass", "kfold", 100, True),
        ("regression", "kfold", 60, False),
    ],
)
def test_real_learners_are_kept_under_any_scheme(kind, scheme, rows, refit):
    assert excluded(data_of(kind, scheme, rows).folds, library(kind, scheme, rows, refit)) == {}


@pytest.mark.parametrize("kind", ["binary", "regression"])
def test_a_refit_is_kept_among_fold_means(kind):
    data = data_of(kind)
    for name in "forest", "neighbours", "linear":
        refit = fold_loop(data, learners(kind)[name], refit=True)
        assert excluded(data.folds, library(kind) | {name: refit}) == {}


@pytest.mark.parametrize("kind", ["binary", "regression"])
@pytest.mark.parametrize("drift", [lambda X: X + 1.5, lambda X: X / 3], ids=["moved", "narrowed"])
def test_members_are_kept_when_the_test_set_drifts(kind, drift):
    data = data_of(kind, rows=800)
    X_test = drift(features(data.X_test))
    members = {name: fold_loop(data, model, X_test) for name, model in learners(kind).items()}
    assert excluded(data.folds, members) == {}


@pytest.mark.parametrize("columns", [["x0"], ["x0", "x1"]], ids=["unlike", "ahead"])
def test_a_model_with_a_feature_of_its_own_is_kept(columns):
    data, rng = data_of("binary"), np.random.default_rng(0)
    y = rng.random(len(data.X)) < expit(4 * data.X.x0 + data.X.x1 + data.X.x2)
    data = replace(data, folds=replace(data.folds, y=y.to_numpy().astype(int)))

    def on(names):
        return replace(data, X=data.X[names], X_test=data.X_test[names])

    weak = {
        n: fold_loop(on(["x1", "x2"]), m) for n, m in learners("binary").items() if n != "margin"
    }
    assert excluded(data.folds, weak | {"own": fold_loop(on(columns), LogisticRegression())}) == {}


@pytest.mark.parametrize("kind", synthetic.TASKS)
@pytest.mark.parametrize("test_rows", [0, 1, 100])
def test_every_task_is_vetted_at_any_size(kind, test_rows):
    data = synthetic.dataset(kind, test_rows=test_rows)
    made = (synthetic.member(data, 0.5 + seed / 4, seed) for seed in range(5))
    assert excluded(data.folds, {f"m{n}": (a.oof, a.test) for n, a in enumerate(made)}) == {}


def test_a_model_of_oofkits_own_that_learned_nothing_is_only_weak():
    folds, rng = data_of("binary").folds, np.random.default_rng(0)
    noise = rng.beta(2, 2, (folds.n_train, 1)), rng.beta(2, 2, (folds.n_test, 1))
    assert excluded(folds, library("binary") | {"noise": noise}, own=["noise"]) == {}
