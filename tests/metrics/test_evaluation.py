"""Thresholds, cut points and calibration: that they help, and never see the rows they score."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.metrics import f1_score

from oofkit import metrics
from oofkit.metrics.calibration import cross_calibrate
from oofkit.metrics.evaluation import cross_read
from tests import synthetic


def test_the_threshold_for_f1_is_near_the_best_one_on_new_rows():
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(-3, 1.5, 44_000))
    y = (rng.random(len(chance)) < chance).astype(int)
    folds = replace(synthetic.dataset(rows=4000).folds, y=y[:4000])
    f1 = metrics.get("f1", folds.task)
    (threshold,) = metrics.evaluate(f1, folds, chance[:4000, None], "probability").decision
    best = max(f1_score(y[4000:], chance[4000:] > cut) for cut in np.arange(0.1, 0.4, 0.03))
    assert f1_score(y[4000:], chance[4000:] > threshold) > best - 0.005


def test_the_absolute_error_of_a_binary_target_is_that_of_decided_labels():
    data = synthetic.dataset()
    chance = synthetic.member(data).oof
    mae, accuracy = (
        metrics.evaluate(metrics.get(name, data.folds.task), data.folds, chance, "probability")
        for name in ("mae", "accuracy")
    )
    assert mae.value == pytest.approx(1 - accuracy.value)
    assert mae.value < np.abs(chance[:, 0] - data.folds.y).mean()


def test_cut_points_undo_the_shrinkage_of_a_regressor():
    data = synthetic.dataset("ordinal", rows=2000)
    kappa, pred = metrics.get("qwk", data.folds.task), synthetic.member(data, 0.3).oof
    shrunk = 4.5 + (pred - 4.5) / 3
    fitted = metrics.evaluate(kappa, data.folds, shrunk, "value")
    assert fitted.value > kappa.score(data.folds.y, shrunk) + 0.1
    assert list(fitted.decision) == sorted(fitted.decision)


def test_class_factors_help_balanced_accuracy():
    data = synthetic.dataset("multiclass", rows=1500)
    metric = metrics.get("balanced_accuracy", data.folds.task)
    biased = synthetic.member(data, 0.5).oof * [10, 1, 1]
    biased /= biased.sum(axis=1, keepdims=True)
    fitted = metrics.evaluate(metric, data.folds, biased, "probability")
    assert fitted.value > metric.score(data.folds.y, biased) + 0.03


@pytest.mark.parametrize("scheme", ["kfold", "time", "holdout"])
@pytest.mark.parametrize(
    ("kind", "name"),
    [("binary", "f1"), ("binary", "logloss"), ("multiclass", "f1"), ("ordinal", "qwk")],
)
def test_a_part_is_decided_without_its_own_labels(kind, name, scheme):
    data = synthetic.dataset(kind, scheme=scheme)
    folds, metric = data.folds, metrics.get(name, data.folds.task)
    pred, truth = synthetic.member(data).oof[folds.validated], metrics.Truth.of(folds)
    if kind == "multiclass":
        pred = softmax(np.log(pred) + np.array([2, 0, -2]), axis=1)
    plan = metrics.CrossFit.of(folds)
    part = plan.part >= 2 if scheme == "time" else plan.part == 2
    flipped = replace(truth, y=np.where(part, truth.y.min(), truth.y))

    def seen(truth):
        if name == "logloss":
            return cross_calibrate(folds.task, truth, plan, logit(pred))
        return cross_read(metric, truth, plan, pred)

    np.testing.assert_array_equal(seen(truth)[plan.part == 2], seen(flipped)[plan.part == 2])
    assert (seen(truth) != seen(flipped)).any()


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_margins_become_the_probabilities_that_made_the_labels(kind):
    rng, folds = np.random.default_rng(0), synthetic.dataset(kind, rows=5000).folds
    z = 2 * rng.normal(size=(5000, folds.task.width))
    chance = softmax(z, axis=1) if kind == "multiclass" else expit(z)
    y = (
        (z + rng.gumbel(size=z.shape)).argmax(1)
        if kind == "multiclass"
        else z[:, 0] > rng.logistic(size=5000)
    )
    folds = replace(folds, y=y.astype(int))
    oof, test = metrics.to_probability(folds, z / 40 + 3, z[:100] / 40 + 3, "score")
    assert np.abs(oof - chance).mean() < 0.015
    assert np.abs(test - chance[:100]).mean() < 0.015


def test_a_fold_of_one_class_has_no_auc_and_the_whole_has():
    data = synthetic.dataset()
    folds = replace(data.folds, y=np.where(data.folds.fold[0] == 1, 0, data.folds.y))
    auc = metrics.get("auc", folds.task)
    score = metrics.evaluate(auc, folds, synthetic.member(data).oof, "probability")
    assert [value is None for value in score.folds] == [False, True, False, False, False]
    assert score.value > 0.7
