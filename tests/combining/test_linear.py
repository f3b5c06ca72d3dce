"""The linear stacker against generic optimisers, and the choices of ``auto``."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize, nnls
from scipy.special import expit, log_softmax, logit, softmax

from oofkit import metrics
from oofkit.combining import cross_fit
from oofkit.combining.likelihood import Likelihood
from oofkit.combining.linear import Linear
from oofkit.combining.newton import bounded_minimum
from tests.combining.library import level, library

LOSSES = {
    ("binary", "logloss"): lambda eta, y, scale: np.logaddexp(0, eta) - y * eta,
    ("multilabel", "logloss"): lambda eta, y, scale: np.logaddexp(0, eta) - y * eta,
    ("multiclass", "logloss"): lambda eta, y, scale: -y * log_softmax(eta, axis=0),
    ("multitarget", "rmse"): lambda eta, y, scale: ((eta - y) / scale) ** 2 / 2,
    ("regression", "mae"): lambda eta, y, scale: np.hypot((eta - y) / scale, 0.1),
}


@pytest.mark.parametrize("negative", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("kind", "name"), LOSSES)
def test_it_finds_the_penalised_minimum_from_a_sampled_hessian(
    kind, name, dtype, negative, monkeypatch
):
    monkeypatch.setattr("oofkit.combining.likelihood._HESSIAN_CELLS", 100)
    metric, folds, oof, _ = library(kind, name, rows=800)
    oof[3] = oof[3, ::-1]
    folds = replace(folds, weight=np.random.default_rng(0).exponential(size=800))
    method = Linear(negative=negative)
    table, fits = level(metric, folds, oof.astype(dtype), method.space(metric, oof))
    likelihood, rows = Likelihood(table, fits), fits[2].index
    prior, weight = method.prior(likelihood, 2), table.truth.weight[rows]

    def cost(beta):
        eta = np.tensordot(beta[:4], table.values[..., rows], 1) + beta[4:, None]
        losses = LOSSES[kind, name](eta, table.target[:, rows], float(likelihood.scale[2, 0]))
        return losses.sum(axis=0) @ weight / weight.mean() + prior.cost(beta)

    best = minimize(
        cost, prior.mean, bounds=[(0 if p else None, None) for p in prior.positive], tol=1e-11
    )
    blend = method.fit(table, fits)[2]
    assert cost(np.append(blend.weights, blend.intercept)) == pytest.approx(best.fun, abs=2e-3)
    np.testing.assert_allclose(blend.weights, best.x[:4], atol=2e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_bounded_minimum_is_that_of_nnls(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(60, 1)) + 0.1 * rng.normal(size=(60, 25)), rng.normal(size=60)
    y += X[:, 0]
    np.testing.assert_allclose(
        bounded_minimum(X.T @ X, -X.T @ y, np.zeros(25)), nnls(X, y)[0], atol=1e-6
    )


def test_few_rows_give_weights_that_are_more_alike():
    spreads = []
    for rows in 30, 3000:
        metric, folds, oof, _ = library(members=12, rows=rows)
        plain = cross_fit(metric, folds, oof, method=Linear(spread=100)).weights
        spreads.append(cross_fit(metric, folds, oof, method="linear").weights.std() / plain.std())
    assert spreads[0] < 0.5 < 0.9 < spreads[1]


def test_a_skewed_target_gets_its_median_under_mae_and_its_mean_under_rmse():
    _, folds, oof, _ = library("regression", rows=4000)
    folds = replace(folds, y=folds.y + np.random.default_rng(0).lognormal(0, 1.2, 4000))
    errors = {
        name: folds.y - cross_fit(metrics.get(name, folds.task), folds, oof).oof[:, 0]
        for name in ("mae", "rmse")
    }
    assert abs(np.median(errors["mae"])) < 0.06 < 0.4 < errors["mae"].mean()
    assert abs(errors["rmse"].mean()) < 0.06


@pytest.mark.parametrize("method", ["auto", "linear"])
@pytest.mark.parametrize(("kind", "name"), [("binary", "auc"), ("regression", "spearman")])
def test_the_folds_own_calibrations_do_not_disturb_a_metric_of_order(kind, name, method):
    metric, folds, oof, _ = library(kind, name, members=1)
    ensemble = cross_fit(metric, folds, oof.repeat(2, axis=0), method=method)
    assert ensemble.score.value == pytest.approx(metric.score(folds.y, oof[0]), abs=2e-4)


def test_auto_sharpens_timid_members():
    metric, folds, oof, _ = library("multiclass", rows=1500)
    timid = softmax(np.log(oof) / 5, axis=2)
    bold, shy = (cross_fit(metric, folds, members).score.value for members in (oof, timid))
    assert shy < 1.02 * bold < 0.85 * metric.score(folds.y, timid.mean(axis=0))


@pytest.mark.parametrize(("rows", "is_negative"), [(40, False), (4000, True)])
def test_auto_takes_a_negative_weight_only_on_clear_evidence(rows, is_negative):
    metric, folds, oof, _ = library(rows=rows)
    error = np.random.default_rng(0).normal(size=(rows, 1))
    oof = expit(logit(oof) + np.array([0.3, 0.3, 0.3, 1.5])[:, None, None] * error)
    oof[3] = expit(logit(oof[0]) + 0.7 * error)
    assert (cross_fit(metric, folds, oof).weights.min() < 0) == is_negative


def test_auto_finds_the_one_good_member_among_useless_ones():
    metric, folds, oof, _ = library(members=1, rows=500)
    useless = np.random.default_rng(0).uniform(size=(60, 500, 1))
    ensemble = cross_fit(metric, folds, np.concatenate([oof, useless]))
    assert ensemble.score.value > metric.score(folds.y, oof[0]) - 0.02


def test_auto_is_not_fooled_by_members_that_were_trained_on_noise():
    rng, (metric, folds, _, _) = np.random.default_rng(0), library(members=1, rows=1000)
    folds, oof = replace(folds, y=rng.integers(2, size=1000)), np.empty((100, 1000, 1))
    for member, group in zip(oof, rng.integers(20, size=(100, 1000)), strict=True):
        for split in folds.splits:
            sums, sizes = (np.bincount(group[split.train], w) for w in (folds.y[split.train], None))
            member[split.valid, 0] = (sums / sizes)[group[split.valid]]
    auto, linear = (cross_fit(metric, folds, oof, method=m).score.value for m in ("auto", "linear"))
    assert auto < 0.54 < 0.58 < linear


@pytest.mark.parametrize("name", ["auc", "rmse", "mae"])
def test_a_perfect_member_takes_over(name):
    metric, folds, oof, _ = library("binary" if name == "auc" else "regression", name)
    oof[1, :, 0] = folds.y
    assert cross_fit(metric, folds, oof).score.value == pytest.approx(
        float(name == "auc"), abs=1e-3
    )


def test_a_constant_target_is_predicted():
    metric, folds, oof, _ = library("regression")
    ensemble = cross_fit(metric, replace(folds, y=np.full(300, 2.0)), 0 * oof + 2)
    np.testing.assert_allclose(ensemble.oof, 2)


@pytest.mark.parametrize("kind", ["multiclass", "multitarget"])
def test_very_many_columns_get_weights_and_no_intercepts(kind, monkeypatch):
    metric, folds, oof, _ = library(kind, rows=1000)
    usual = cross_fit(metric, folds, oof)
    monkeypatch.setattr("oofkit.combining.losses._MOST_INTERCEPTS", 1)
    bare = cross_fit(metric, folds, oof)
    assert bare.fitted.intercept is None
    np.testing.assert_allclose(bare.weights, usual.weights, atol=0.02)
