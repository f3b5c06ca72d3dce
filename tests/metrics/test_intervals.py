from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from oofkit import metrics
from oofkit.metrics.intervals import _student
from tests import synthetic


def compare(folds, a, b, name="mse"):
    return metrics.paired(metrics.get(name, folds.task), folds, a, b)


@pytest.mark.parametrize("rows", [2000, 120_000])
def test_the_error_is_that_of_a_paired_t_test(rows):
    data = synthetic.dataset("regression", rows=rows)
    a, b = (synthetic.member(data, noise, seed).oof for seed, noise in enumerate((0.5, 0.8)))
    leads = (b[:, 0] - data.folds.y) ** 2 - (a[:, 0] - data.folds.y) ** 2
    gain = compare(data.folds, a, b)
    assert gain.difference == pytest.approx(leads.mean())
    assert gain.error == pytest.approx(stats.sem(leads), rel=0.3)
    assert gain.clear
    assert compare(data.folds, b, a).high == pytest.approx(-gain.low)


def test_equal_models_seldom_differ_clearly():
    clear = 0
    for seed in range(60):
        data = synthetic.dataset(seed=seed)
        a, b = (synthetic.member(data, seed=2 * seed + which).oof for which in (0, 1))
        clear += compare(data.folds, a, b, "auc").clear
    assert clear <= 7


def test_groups_are_resampled_whole():
    folds = synthetic.dataset("regression", rows=2000, scheme="group").folds
    a, b = folds.y[:, None] + np.random.default_rng(0).normal(size=(2, 200))[:, folds.group, None]
    assert compare(folds, a, b).error > 2 * compare(replace(folds, group=None), a, b).error


def test_one_group_gives_no_interval():
    data = synthetic.dataset("regression")
    folds = replace(data.folds, group=np.zeros(300, int))
    gain = compare(folds, synthetic.member(data, 0.1).oof, synthetic.member(data, 2).oof)
    assert np.isnan(gain.low)
    assert not gain.clear


def test_a_model_does_not_differ_from_itself():
    data = synthetic.dataset("regression")
    pred = synthetic.member(data).oof
    assert not compare(data.folds, pred * (1 - 1e-12), pred).clear


@pytest.mark.parametrize("scheme", ["kfold", "group", "time", "holdout"])
def test_the_interval_does_not_depend_on_the_order_of_rows(scheme):
    data = synthetic.dataset("regression", scheme=scheme)
    a, b = (synthetic.member(data, seed=seed).oof for seed in (0, 1))
    order = np.random.default_rng(0).permutation(300)
    folds, shuffled = data.folds, data.folds.reordered(order, slice(None))
    before = compare(folds, a[folds.validated], b[folds.validated])
    after = compare(shuffled, a[order][shuffled.validated], b[order][shuffled.validated])
    assert (after.low, after.high) == pytest.approx((before.low, before.high))


def test_quantiles_are_students():
    freedom = np.arange(1, 40)
    np.testing.assert_allclose(list(map(_student, freedom)), stats.t.ppf(0.975, freedom), rtol=2e-3)
