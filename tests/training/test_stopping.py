import time
from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.metrics import mean_absolute_error, mean_squared_error
from xgboost import XGBClassifier, XGBRegressor

from oofkit import OofkitError
from oofkit.training import Budget, OutOfTimeError, Recipe
from oofkit.training.boosting.stopping import Judge, inner_split, stages
from oofkit.training.plan import Part, Plan
from tests import synthetic
from tests.training.kit import fitted, messy, metric_of, numeric, relabelled

QUICK = {"n_estimators": 60, "learning_rate": 0.3, "n_jobs": 1}


def booster(name, classifies):
    if name == "catboost":
        catboost = pytest.importorskip("catboost")
        kind = catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor
        return kind(iterations=25, learning_rate=0.5, depth=2, border_count=16)
    if name.startswith("lgbm"):
        kind = LGBMClassifier if classifies else LGBMRegressor
        return kind(**QUICK, num_leaves=4, verbose=-1, zero_as_missing="own" in name)
    kind = XGBClassifier if classifies else XGBRegressor
    return kind(**QUICK, max_depth=2, tree_method="approx" if "own" in name else "hist")


EVERY = pytest.mark.parametrize(
    "name", ["lgbm", "xgb", "lgbm's own fit", "xgb's own fit", "catboost"]
)


@EVERY
@pytest.mark.parametrize(
    ("kind", "scheme"), [("binary", "kfold"), ("multiclass", "holdout"), ("multitarget", "time")]
)
def test_every_booster_learns_from_a_raw_table_and_stops(name, kind, scheme):
    data = messy(kind, scheme=scheme)
    artifact = fitted(data, booster(name, kind != "multitarget"), early_stopping=6)
    score, least = (
        artifact.meta.score.value,
        {"binary": 0.8, "multiclass": 0.95, "multitarget": 1.45}[kind],
    )
    assert score > least if kind == "binary" else score < least
    assert 1 <= artifact.meta.params["rounds"] < 50


@EVERY
@pytest.mark.parametrize("scheme", ["holdout", "time"])
def test_under_a_holdout_or_time_folds_validation_labels_have_no_say(name, scheme):
    data, model = numeric("regression", scheme=scheme), booster(name, False)
    last = data.folds.fold[0] == data.folds.n_folds - 1
    other = relabelled(data, np.where(last, -data.folds.y, data.folds.y))
    first, second = (fitted(d, model, early_stopping=6, refit=False) for d in (data, other))
    np.testing.assert_array_equal(first.oof, second.oof)


@pytest.mark.parametrize(
    ("named", "loss"), [(None, mean_squared_error), ("l1", mean_absolute_error)]
)
def test_each_fold_takes_the_best_round_of_the_other_folds(named, loss):
    data, model = numeric("regression"), booster("lgbm", False).set_params(metric=named)
    splits, y, marks = data.folds.splits, data.folds.y, stages(60, 60)
    own = [clone(model).fit(data.X.iloc[s.train], y[s.train]) for s in splits]
    staged = [
        [m.predict(data.X.iloc[s.valid], num_iteration=r) for r in marks]
        for m, s in zip(own, splits, strict=True)
    ]
    curves = np.array(
        [[loss(y[s.valid], p) for p in preds] for preds, s in zip(staged, splits, strict=True)]
    )
    curves = curves if named else np.sqrt(curves)
    oof = fitted(data, model, early_stopping=60).oof[:, 0]
    for k, split in enumerate(splits):
        best = np.delete(curves, k, axis=0).mean(axis=0).argmin()
        np.testing.assert_allclose(oof[split.valid], staged[k][best])


def test_a_folds_own_curve_never_moves_its_verdict():
    rng, marks = np.random.default_rng(0), stages(200, 20)
    for _ in range(30):
        curves = rng.normal(size=(4, len(marks))).cumsum(axis=1)
        verdicts = []
        for own in rng.normal(size=(2, len(marks))) * 99:
            judge = Judge.of(marks, 20, [5, 6, 7, 8], own=False)
            judge.hear([own, *curves[1:]])
            verdicts.append(judge.rounds[0])
        assert verdicts[0] == verdicts[1]


@pytest.mark.parametrize(
    "model", [LGBMClassifier(early_stopping_rounds=5), XGBClassifier(early_stopping_rounds=5)]
)
def test_an_estimators_own_early_stopping_is_made_leak_free(model):
    data = numeric()
    asked = fitted(data, clone(model).set_params(early_stopping_rounds=None), early_stopping=5)
    assert fitted(data, model).meta.hash == asked.meta.hash
    assert asked.meta.params["rounds"] < 50


def test_catboost_keeps_the_learning_rate_that_its_rounds_were_chosen_for():
    catboost = pytest.importorskip("catboost")
    data = numeric(scheme="holdout")
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    model, split = (
        catboost.CatBoostClassifier(iterations=99, depth=2, **quiet),
        data.folds.splits[0],
    )
    data = relabelled(data, np.random.default_rng(0).permutation(data.folds.y))
    artifact = fitted(data, model, early_stopping=3)
    rounds = artifact.meta.params["rounds"]
    assert rounds < 50
    model.fit(data.X.iloc[split.train], data.folds.y[split.train])
    np.testing.assert_allclose(artifact.test, model.predict_proba(data.X_test, 0, rounds)[:, 1:])


def test_the_inner_split_takes_the_latest_rows_or_whole_groups():
    def split(scheme):
        data = numeric(scheme=scheme)
        plan = Plan(Recipe(LGBMClassifier()), data, metric_of(data))
        train, held = inner_split(plan, Part(4))
        assert sorted([*train, *held]) == data.folds.splits[4].train.tolist()
        return data.folds, train, held

    _, train, held = split("time")
    assert train.max() < held.min()
    folds, train, held = split("group")
    assert not set(folds.group[train]) & set(folds.group[held])


@pytest.mark.parametrize(
    "model", [LGBMClassifier(boosting_type="dart"), XGBClassifier(booster="dart")]
)
def test_dart_cannot_stop_early(model):
    with pytest.raises(OofkitError, match="DART changes its earlier trees"):
        fitted(numeric(), model, early_stopping=5)


@EVERY
def test_at_the_deadline_a_booster_gives_what_it_has(name, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(
        "oofkit.training.recipe.time", type("Clock", (), {"time": lambda: next(ticks)})
    )
    artifact = fitted(numeric(), booster(name, True), Budget(1, deadline=90))
    assert artifact.meta.params["cut_short"]
    assert 1 <= artifact.meta.params["rounds"] < 25
    assert artifact.meta.score.value > 0.7


@pytest.mark.parametrize("model", [LGBMClassifier(), LGBMClassifier(linear_tree=True), "linear"])
def test_past_the_deadline_nothing_is_made(model):
    from sklearn.linear_model import LogisticRegression

    with pytest.raises(OutOfTimeError):
        fitted(
            numeric(),
            LogisticRegression() if model == "linear" else model,
            Budget(1, time.time() - 1),
        )


@pytest.mark.slow
def test_on_noise_the_score_is_that_of_chance():
    model, scores = LGBMClassifier(n_estimators=60, num_leaves=4, learning_rate=0.3), []
    for seed in range(100):
        data = synthetic.dataset(rows=500, test_rows=1, seed=seed)
        y = np.random.default_rng(seed).permutation(500) % 2
        fold = np.empty(500, int)
        fold[np.argsort(y, kind="stable")] = np.arange(500) % 5
        data = replace(data, folds=replace(data.folds, y=y, fold=fold[None]))
        scores.append(fitted(data, model, early_stopping=20).meta.score.value)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.012)
