"""Honest models for made-up competitions, and vetting without a store."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import clone

from oofkit.vetting import vet
from tests import synthetic

CLASSIFIERS = {
    "linear": linear_model.LogisticRegression(),
    "forest": ensemble.RandomForestClassifier(12, random_state=0),
    "extra": ensemble.ExtraTreesClassifier(12, min_samples_leaf=5, random_state=0),
    "neighbours": neighbors.KNeighborsClassifier(3),
    "crowd": neighbors.KNeighborsClassifier(40),
    "stumps": tree.DecisionTreeClassifier(max_depth=3, random_state=0),
    "margin": svm.SVC(),
}
REGRESSORS = {
    "linear": linear_model.Ridge(),
    "forest": ensemble.RandomForestRegressor(8, max_features=2, random_state=0),
    "extra": ensemble.ExtraTreesRegressor(12, min_samples_leaf=5, random_state=0),
    "neighbours": neighbors.KNeighborsRegressor(3),
    "crowd": neighbors.KNeighborsRegressor(40),
    "stumps": tree.DecisionTreeRegressor(max_depth=3, random_state=0),
    "tree": tree.DecisionTreeRegressor(random_state=0),
}


@cache
def data_of(kind, scheme="kfold", rows=1500):
    return synthetic.dataset(kind, rows, rows // 2, scheme)


def predict(data, model, train, *tables):
    """The predictions for some tables of a model that is fitted on some rows."""
    model = clone(model).fit(features(data.X)[train], data.folds.y[train])
    method = next(m for m in ("predict_proba", "decision_function", "predict") if hasattr(model, m))
    width = data.folds.task.width
    return [getattr(model, method)(X).reshape(len(X), -1)[:, -width:] for X in tables]


def features(frame):
    return frame.select_dtypes("number").to_numpy()


def fold_loop(data, model, X_test=None, refit=False):
    X, folds = features(data.X), data.folds
    X_test = features(data.X_test) if X_test is None else X_test
    oof, tests = np.full((folds.n_train, folds.task.width), np.nan), []
    for split in folds.splits:
        oof[split.valid], test = predict(data, model, split.train, X[split.valid], X_test)
        tests.append(test)
    return oof, predict(data, model, slice(None), X_test)[0] if refit else np.mean(tests, axis=0)


def learners(kind):
    return REGRESSORS if kind == "regression" else CLASSIFIERS


@cache
def library(kind, scheme="kfold", rows=1500, refit=False):
    data = data_of(kind, scheme, rows)
    return {name: fold_loop(data, model, refit=refit) for name, model in learners(kind).items()}


def findings(folds, members, own=()):
    """Vet ``{name: (oof, test)}``. The names in ``own`` count as trained by oofkit."""
    entries = [
        SimpleNamespace(name=name, meta=_meta(folds, parts, name in own))
        for name, parts in members.items()
    ]
    oof = [a[folds.validated] for a, _ in members.values()]
    test = [b for _, b in members.values()]
    return vet(folds, SimpleNamespace(entries=entries, oof=oof, test=test))


def excluded(folds, members, own=()):
    return {f.member: f.code for f in findings(folds, members, own) if f.excludes}


def _meta(folds, parts, own):
    kind = "value"
    if folds.task.is_classification:
        outside = any(((part < 0) | (part > 1 + 1e-6)).any() for part in parts)
        kind = "score" if outside else "probability"
    estimator = "Estimator" if own else ""
    return SimpleNamespace(kind=kind, estimator=estimator, is_ensemble=False, fold_status="unknown")
