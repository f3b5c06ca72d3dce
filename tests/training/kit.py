"""What the tests of training share."""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info

from oofkit import metrics
from oofkit.training import Budget, Job, Recipe, fit
from tests import synthetic

NUMBERS = ["x0", "x1", "x2", "x3"]
WITH_TESTS = {"PYTHONPATH": str(Path(__file__).parents[2])}  # for processes that import this file

# The oldest LightGBM's estimators raise these with scikit-learn 1.6, in the loops compared with.
OLD_LIGHTGBM = pytest.mark.filterwarnings(
    "ignore:The LGBM.* use `_get_tags`", "ignore:'force_all_finite' was renamed"
)


class Logged(Ridge):
    """Notes its process in a file after each fit. A file "fail at N" makes it fail after N."""

    def __init__(self, alpha=1.0, pause=0.0, log="fits"):
        super().__init__(alpha)
        self.pause, self.log = pause, log

    def fit(self, X, y):
        if Path(f"fail at {fits(self.log)}").exists():
            raise ValueError("no more")
        time.sleep(self.pause)
        with Path(self.log).open("a") as file:
            print(os.getpid(), file=file)
        return super().fit(X, y)


class Threads(RegressorMixin, BaseEstimator):
    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        self.most_ = max(self.n_jobs, *(pool["num_threads"] for pool in threadpool_info()))
        return self

    def predict(self, X):
        return np.full(len(X), self.most_)


def fitters(log="fits"):
    """The process of each fit of ``Logged`` so far."""
    return [int(pid) for pid in Path(log).read_text().split()] if Path(log).exists() else []


def fits(log="fits"):
    return len(fitters(log))


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.005)


def numeric(kind="binary", **options):
    data = synthetic.dataset(kind, **options)
    return replace(data, X=data.X[NUMBERS], X_test=data.X_test[NUMBERS])


def messy(kind="binary", rows=500, **options):
    """With gaps, a category of many levels that matters, and sample weights."""
    data = synthetic.dataset(kind, rows=rows, **options)
    rng = np.random.default_rng(1)

    def spoil(X):
        X = X.copy()
        level = (X["x0"].clip(-2, 2) * 17 + 40).astype(int) * 37 % 101
        X["level"] = pd.Categorical(level, categories=range(101))
        for name in "x0", "x1", "level":
            X.loc[rng.random(len(X)) < 0.15, name] = np.nan
        return X

    X_test = spoil(data.X_test)
    X_test.loc[::7, "x2"] = np.nan  # never missing in train
    folds = replace(data.folds, weight=rng.uniform(0.5, 2, rows))
    return replace(data, folds=folds, X=spoil(data.X), X_test=X_test)


def relabelled(data, y):
    return replace(data, folds=replace(data.folds, y=y))


def metric_of(data):
    return metrics.get(data.folds.metric, data.folds.task)


def fitted(data, estimator, budget=None, folder=None, **options):
    return fit(Recipe(estimator, **options), data, metric_of(data), budget or Budget(1), folder)


def job(store, data, estimator, name="m", **options):
    return Job(store, name, Recipe(estimator, **options), data, metric_of(data))


def loop(data, estimator, method=None, **row_params):
    """A and B from the loop that everyone writes."""
    folds = data.folds
    method = method or ("predict_proba" if folds.task.is_classification else "predict")
    oof, test = np.zeros((folds.n_train, folds.task.width)), []
    for split in folds.splits:
        params = {name: values[split.train] for name, values in row_params.items()}
        model = clone(estimator).fit(data.X.iloc[split.train], folds.y[split.train], **params)

        def predict(X, model=model):
            return getattr(model, method)(X).reshape(len(X), -1)[:, -folds.task.width :]

        oof[split.valid] += predict(data.X.iloc[split.valid]) / folds.n_repeats
        test.append(predict(data.X_test))
    oof[~folds.validated] = np.nan
    return oof, np.mean(test, axis=0)


def assert_same(artifact, expected, tolerance=1e-12):
    for found, wanted in zip((artifact.oof, artifact.test), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance)
