"""What every combiner promises, on every task."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression, Ridge

from oofkit import metrics
from oofkit.combining import NAMES, cross_fit
from oofkit.combining.selection import Hill
from tests.combining.library import library
from tests.synthetic import TASKS

METHODS = [*NAMES, "negative hill", "stacker"]
LEARNERS = ["auto", "greedy", "hill", "linear"]
every_method = pytest.mark.parametrize("method", METHODS)
every_task = pytest.mark.parametrize("kind", TASKS)


def fit(method, metric, folds, oof, test=None, kinds=None):
    if method == "stacker":
        method = LogisticRegression(max_iter=999) if folds.task.classes else Ridge()
    method = Hill(negative=True) if method == "negative hill" else method
    return cross_fit(metric, folds, oof, test, kinds, method)


def positive(kind, **options):
    """A library whose values have a geometric mean."""
    metric, folds, oof, test = library(kind, **options)
    if folds.task.classes:
        return metric, folds, oof, test
    return metric, replace(folds, y=folds.y + 20), oof + 20, test + 20


@every_task
@every_method
def test_it_beats_the_average_member_and_gives_valid_predictions(method, kind):
    metric, folds, oof, test = positive(kind)
    ensemble = fit(method, metric, folds, oof, test)
    singles = [metrics.evaluate(metric, folds, A, metrics.natural_kind(folds.task)) for A in oof]
    assert metric.sign * (ensemble.score.value - np.mean([s.value for s in singles])) > 0
    assert (ensemble.oof.shape, ensemble.test.shape) == (oof.shape[1:], test.shape[1:])
    assert np.corrcoef(ensemble.test[:, 0], test.mean(axis=0)[:, 0])[0, 1] > 0.8
    if ensemble.kind == "probability":
        assert 0 <= ensemble.test.min() <= ensemble.test.max() <= 1
        assert kind != "multiclass" or np.allclose(ensemble.test.sum(axis=1), 1)


@pytest.mark.parametrize("scheme", ["kfold", "time"])
@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("method", [*LEARNERS, "stacker"])
def test_a_fold_is_predicted_without_its_labels_or_later_ones(method, kind, scheme):
    metric, folds, oof, _ = library(kind, scheme=scheme)
    kinds = [metrics.natural_kind(folds.task)] * 3 + ["score" if folds.task.classes else "rank"]
    hidden = folds.fold[0] >= 2 if scheme == "time" else folds.fold[0] == 2
    other = replace(folds, y=np.where(hidden, folds.y[::-1], folds.y))
    before, after = (fit(method, metric, f, oof, kinds=kinds).oof for f in (folds, other))
    fold = folds.fold[0][folds.validated]
    np.testing.assert_allclose(before[fold == 2], after[fold == 2], rtol=1e-12)
    assert not np.allclose(before[fold == 3], after[fold == 3])


def test_under_a_holdout_each_fifth_is_predicted_by_a_fit_on_the_rest():
    metric, folds, oof, test = library("regression", scheme="holdout")
    ensemble, X, y = (
        fit("stacker", metric, folds, oof, test),
        oof[..., 0].T,
        folds.y[folds.validated],
    )
    for train, valid in metrics.CrossFit.of(folds):
        np.testing.assert_allclose(
            ensemble.oof[valid, 0], Ridge().fit(X[train], y[train]).predict(X[valid])
        )
    np.testing.assert_allclose(ensemble.test[:, 0], Ridge().fit(X, y).predict(test[..., 0].T))


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
@every_method
def test_the_order_of_rows_and_members_changes_nothing(method, kind):
    metric, folds, oof, test = positive(kind, name="logloss" if kind == "binary" else None)
    order = np.random.default_rng(0).permutation(folds.n_train)
    ensemble = fit(method, metric, folds, oof, test)
    shuffled = fit(method, metric, folds.reordered(order, slice(None)), oof[:, order], test)
    np.testing.assert_array_equal(shuffled.oof, ensemble.oof[order])
    np.testing.assert_array_equal(shuffled.test, ensemble.test)
    reverse = fit(method, metric, folds, oof[::-1], test[::-1])
    np.testing.assert_allclose(
        reverse.test, ensemble.test, atol=1e-3 if method == "stacker" else 1e-5
    )


@pytest.mark.parametrize("name", ["auc", "logloss"])
@pytest.mark.parametrize("method", ["auto", "greedy"])
def test_the_number_of_threads_changes_nothing(method, name, monkeypatch):
    metric, folds, oof, _ = library(name=name, members=12, rows=6000)
    monkeypatch.setattr("oofkit.combining.likelihood._BLOCK_CELLS", 1000)
    monkeypatch.setattr("oofkit.combining.mixtures._CELLS_FOR_THREADS", 0)
    results = []
    for count in "13":
        monkeypatch.setenv("OOFKIT_THREADS", count)
        results.append(fit(method, metric, folds, oof).oof)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("scheme", ["kfold", "time"])
@pytest.mark.parametrize("name", ["logloss", "rmse", "mae"])
@pytest.mark.parametrize("method", LEARNERS)
def test_constant_copied_and_wild_members_do_no_harm(method, name, scheme):
    kind = "binary" if name == "logloss" else "regression"
    metric, folds, oof, _ = library(kind, name, rows=2000, scheme=scheme)
    noise = np.random.default_rng(0).normal(size=oof.shape[1:])
    wild = (noise > 0) * 1.0 if kind == "binary" else 1e6 * noise
    spoiled = np.concatenate([oof, [np.full_like(wild, 0.5), oof[0], wild]])
    clean, worse = (fit(method, metric, folds, members).score.value for members in (oof, spoiled))
    assert worse < clean * 1.02


@every_method
def test_one_member_comes_back_nearly_as_it_is(method):
    metric, folds, oof, test = library(members=1)
    ensemble = fit(method, metric, folds, oof, test)
    assert ensemble.score.value == pytest.approx(metric.score(folds.y, oof[0]), abs=0.01)
    np.testing.assert_array_equal(ensemble.test.argsort(axis=0), test[0].argsort(axis=0))


@every_method
def test_a_class_that_lies_in_one_fold_alone(method):
    metric, folds, oof, test = library()
    folds = replace(folds, y=folds.y * (folds.fold[0] == 0))
    ensemble = fit(method, metric, folds, oof, test)
    assert ensemble.score.folds[0] > 0.6 or method in ("stacker", "greedy", "hill", "negative hill")
    assert ensemble.score.folds[1] is None
    assert np.corrcoef(ensemble.test[:, 0], test[0, :, 0])[0, 1] > 0.4


@pytest.mark.parametrize("method", ["auto", "mean", "greedy"])
def test_margins_count_like_the_probabilities_they_stand_for(method):
    metric, folds, oof, test = library(name="logloss", rows=1500)
    plain = fit(method, metric, folds, oof, test)
    oof[0], test[0] = (50 * logit(part[0]) + 7 for part in (oof, test))
    mixed = fit(method, metric, folds, oof, test, ["score", *["probability"] * 3])
    assert mixed.score.value == pytest.approx(plain.score.value, rel=0.02)
    assert np.abs(mixed.test - plain.test).mean() < 0.03


@pytest.mark.parametrize("method", LEARNERS)
def test_a_large_offset_changes_nothing(method):
    metric, folds, oof, _ = library("regression")
    near, far = (fit(method, metric, replace(folds, y=folds.y + by), oof + by) for by in (0, 1e7))
    assert far.score.value == pytest.approx(near.score.value, rel=1e-3)


@pytest.mark.parametrize("name", ["auc", "logloss", "rmse", "mae"])
@pytest.mark.parametrize("method", LEARNERS)
def test_it_follows_the_rows_that_weigh_most(method, name):
    kind = "binary" if name in ("auc", "logloss") else "regression"
    metric, folds, oof, _ = library(kind, name, members=1, rows=1000)
    heavy = np.arange(1000) % 2 == 0
    pair = np.stack([np.where(rows[:, None], oof[0], oof[0, ::-1]) for rows in (heavy, ~heavy)])
    weights = fit(method, metric, replace(folds, weight=np.where(heavy, 50.0, 1.0)), pair).weights
    assert weights[0] > 2 * weights[1]


@pytest.mark.parametrize("name", metrics.NAMES)
@pytest.mark.parametrize("method", ["auto", "hill"])
def test_every_metric_can_be_combined_for(method, name):
    kind = metrics.describe(name).tasks[0]
    metric, folds, oof, _ = positive(kind, name=name, members=3, rows=200)
    worst = metrics.evaluate(metric, folds, oof[-1], metrics.natural_kind(folds.task))
    assert metric.sign * (fit(method, metric, folds, oof).score.value - worst.value) > 0
