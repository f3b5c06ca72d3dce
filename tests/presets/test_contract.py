"""What every preset must do, on a table as raw as competitions serve them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oofkit import OofkitError, metrics, presets
from oofkit.presets.design import Problem
from oofkit.presets.views import VIEWS
from oofkit.training import Budget, Job, Recipe
from tests import synthetic

REQUIRED = [name for name, family in presets.FAMILIES.items() if family.package is None]
EXTRAS = [name for name in presets.NAMES if name not in REQUIRED]


def raw(kind, rows=240):
    data = synthetic.dataset(kind, rows, 40, scheme="holdout")
    rng = np.random.default_rng(1)

    def roughened(X):
        size, words = len(X), [f"word{n}" for n in range(60)]
        return X.assign(
            x3=X.x3.mask(rng.random(size) < 0.2),
            empty=np.nan,
            level=rng.integers(0, 6, size),
            day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, size), "D"),
            remark=pd.Categorical([" ".join(rng.choice(words, 8)) for _ in range(size)]),
        )

    return replace(data, X=roughened(data.X), X_test=roughened(data.X_test))


def trained(folder, data, preset, metric=None):
    metric = metrics.get(metric or data.folds.metric, data.folds.task)
    store = synthetic.store(folder, data)
    return (
        Job(store, "model", Recipe.of_preset(preset(metric)), data, metric).run(Budget(1)).artifact
    )


def assert_learnt(artifact, data):
    truth = synthetic.signal(data.folds.task, data.X_test)
    if data.folds.task.kind == "multiclass":
        truth = truth - truth.mean(axis=1, keepdims=True)
    for pred, signal in zip(artifact.test.T, truth.T, strict=True):
        assert np.corrcoef(pred, signal)[0, 1] > 0.35


@pytest.mark.parametrize("kind", synthetic.TASKS)
@pytest.mark.parametrize(
    "name", [*REQUIRED, *(pytest.param(name, marks=pytest.mark.slow) for name in EXTRAS)]
)
def test_a_preset_learns_every_task(tmp_path, name, kind):
    if not presets.FAMILIES[name].is_installed:
        pytest.skip(f"{name} is not installed")
    data = raw(kind)
    assert_learnt(trained(tmp_path, data, lambda metric: presets.get(name, data, metric)), data)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", ["lgbm", "linear"])
def test_a_view_keeps_the_signal(tmp_path, name, view):
    data = raw("regression")
    design = presets.Design(name, (view,), effort=0.25)
    assert_learnt(trained(tmp_path, data, lambda m: presets.build(design, Problem(data, m))), data)


def test_rmsle_is_trained_on_logarithms_and_stored_on_the_targets_scale(tmp_path):
    data = synthetic.dataset("regression", scheme="holdout")
    data = replace(data, folds=replace(data.folds, y=np.expm1(data.folds.y + 8)))
    artifact = trained(tmp_path, data, lambda m: presets.get("linear", data, m), "rmsle")
    truth = 8 + 1.5 * data.X_test.x0
    assert np.abs(np.log1p(artifact.test[:, 0]) - truth).mean() < 0.4


def test_an_unknown_preset_suggests_the_nearest():
    data = synthetic.dataset()
    with pytest.raises(OofkitError, match=r"lgmb.*lgbm"):
        presets.get("lgmb", data, metrics.get("auc", data.folds.task))
