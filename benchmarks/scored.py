"""Data sets that come with test answers, and the error measured on them.

Each set is a folder with ``data/`` (train, test, sample submission) and ``answers.csv``. Errors
are computed by scikit-learn, so that neither oofkit nor a peer marks its own work.
"""

import os
from pathlib import Path

import more_sets
import numpy as np
import pandas as pd
from sklearn import metrics

METRICS = {
    "adult": "auc",
    "telco": "logloss",
    "letter": "logloss",
    "wine": "qwk",
    "california": "rmse",
    "diamonds": "mae",
}


def metric(name):
    return METRICS.get(name) or more_sets.SETS[name][-1]


def folder(name):
    if name in more_sets.SETS:
        return more_sets.folder(name)
    return Path(os.environ["OOFKIT_TEST_DATA"]) / "scored" / name


def answers(root):
    return pd.read_csv(root / "answers.csv").iloc[:, 1].to_numpy()


def error(metric, truth, pred):
    """The test error, where lower is better. Class columns of ``pred`` are in sorted order."""
    pred = np.asarray(pred, dtype=float).squeeze()
    if metric == "auc":
        return 1 - metrics.roc_auc_score(truth, pred)
    if metric == "logloss":
        return metrics.log_loss(truth, pred / pred.sum(1, keepdims=True) if pred.ndim > 1 else pred)
    if metric == "qwk":
        return 1 - metrics.cohen_kappa_score(truth, pred.astype(int), weights="quadratic")
    if metric == "rmse":
        return metrics.root_mean_squared_error(truth, pred)
    return metrics.mean_absolute_error(truth, pred)
