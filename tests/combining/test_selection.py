"""The fast ways to judge a step against the metric itself, and selection against a naive loop."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

from oofkit.combining import cross_fit
from oofkit.combining.mixtures import Mixture, mixtures
from oofkit.combining.selection import Greedy, Hill
from tests.combining.library import level, library

STRAINS = {
    "plain": lambda p: p,
    "tied": lambda p: p.round(1),
    "saturated": lambda p: expit(12 * logit(p)),
    "narrow with outliers": lambda p: np.where(abs(p - 0.5) > 0.49, p.round(), 0.3 + p / 1e4),
}


def judged(metric, folds, oof):
    """The losses of some steps: as the fast mixture has them, and as the metric does."""
    table, fits = level(metric, folds, oof, Greedy().space(metric, oof))
    fast, plain = mixtures(table)(fits[1]), Mixture(table, fits[1])
    assert type(fast) is not Mixture
    for mixture in fast, plain:
        mixture.step(0, 1.0)
        mixture.step(2, 0.4)
    steps = np.array([0, 1, 2, 3, 3, 2]), np.array([0.1, 0.5, 0.02, 1.0, 0.3, -0.2])
    return fast.losses(*steps), plain.losses(*steps)


def weighted(folds):
    return replace(folds, weight=np.random.default_rng(0).exponential(size=folds.n_train))


@pytest.mark.parametrize("strain", STRAINS)
@pytest.mark.parametrize("variant", ["even", "rare", "weighted"])
def test_histograms_find_the_best_auc(strain, variant):
    metric, folds, oof, _ = library(rows=6000)
    if variant == "rare":
        folds = replace(folds, y=folds.y * (np.arange(6000) % 100 == 0))
    fast, plain = judged(
        metric, weighted(folds) if variant == "weighted" else folds, STRAINS[strain](oof)
    )
    assert plain[fast.argmin()] == pytest.approx(plain.min(), abs=1e-4)
    assert fast.min() == pytest.approx(1 + plain.min(), abs=1e-4)


@pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
def test_histograms_average_over_columns(kind):
    fast, plain = judged(*library(kind, "auc", rows=2000)[:3])
    np.testing.assert_allclose(fast, 1 + plain, atol=1e-4)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "multilabel"])
@pytest.mark.parametrize("certain", [False, True])
def test_products_give_the_log_loss_even_when_probabilities_are_0_or_1(kind, certain):
    metric, folds, oof, _ = library(kind, "logloss", rows=45_000 if kind == "binary" else 500)
    if certain:
        oof = (oof == oof.min(axis=2, keepdims=True) if kind == "multiclass" else oof < 0.5) * 1.0
    fast, plain = judged(metric, folds, oof)
    cells = 0.8 * folds.y.size
    np.testing.assert_allclose(fast / cells, plain, rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "name", "power"),
    [
        ("regression", "rmse", 1),
        ("regression", "mse", 2),
        ("regression", "rmsle", 1),
        ("regression", "mae", 1),
        ("multitarget", "mcrmse", 1),
        ("multiclass", "brier", 2),
    ],
)
def test_shortcuts_are_proportional_to_their_metric(kind, name, power):
    metric, folds, oof, _ = library(kind, name)
    if not folds.task.classes:
        folds, oof = replace(folds, y=folds.y + 1e4), oof + 1e4
    fast, plain = (losses[:5] for losses in judged(metric, weighted(folds), oof))
    np.testing.assert_allclose(fast**power / plain, fast[0] ** power / plain[0], rtol=1e-7)


@pytest.mark.parametrize("name", ["logloss", "rmse", "mae", "medae"])
def test_greedy_equals_caruanas_loop(name):
    metric, folds, oof, _ = library("binary" if name == "logloss" else "regression", name, 6)

    def score(chosen):
        return metric.score(folds.y, oof[chosen].mean(axis=0))

    chosen = []
    for _ in range(15):
        chosen.append(min(range(6), key=lambda member: score([*chosen, member])))
    best = min((chosen[:size] for size in range(1, 16)), key=score)
    weights = cross_fit(metric, folds, oof, method=Greedy(steps=15)).weights
    np.testing.assert_allclose(weights, np.bincount(best, minlength=6) / len(best), atol=1e-12)


def test_the_shortlist_reaches_the_score_of_trying_everything(monkeypatch):
    metric, folds, oof, _ = library(name="logloss", members=40, rows=2000)
    full = cross_fit(metric, folds, oof, method="greedy")
    monkeypatch.setattr("oofkit.combining.shortlist._CELLS_TO_TRY_ALL", 0)
    short = cross_fit(metric, folds, oof, method="greedy")
    scores = [metric.score(folds.y, np.tensordot(e.weights, oof, 1)) for e in (full, short)]
    assert scores[1] == pytest.approx(scores[0], rel=1e-4)


@pytest.mark.parametrize("negative", [False, True])
def test_hill_reaches_a_generic_optimisers_minimum(negative):
    metric, folds, oof, _ = library("regression", members=5)
    oof[4] += oof[0] - folds.y[:, None]  # the first member's errors, which are worth subtracting

    def loss(weights):
        return metric.score(folds.y, np.tensordot(weights, oof, 1))

    bounds, total = (
        [(None if negative else 0, None)] * 5,
        {"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    best = minimize(loss, np.full(5, 0.2), bounds=bounds, constraints=total, tol=1e-12)
    weights = cross_fit(metric, folds, oof, method=Hill(negative)).weights
    assert loss(weights) == pytest.approx(best.fun, rel=2e-3)
    assert weights.sum() == pytest.approx(1)
    assert (weights.min() < 0) == negative
