"""The classic stacking experiment: four tree ensembles under a logistic regression.

    python benchmarks/classic.py [SEEDS]

``make_classification(6000)`` is split in half, with six stratified folds of seed 1. The table has
the test AUC over the data seeds 0 to SEEDS - 1 (10 by default).
"""

import logging
import sys
import tempfile

import numpy as np
import pandas as pd
from second_level import header, row
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import oofkit

MODELS = {
    "GBDT": ensemble.GradientBoostingClassifier,
    "random forest": ensemble.RandomForestClassifier,
    "extra trees": ensemble.ExtraTreesClassifier,
    "AdaBoost": ensemble.AdaBoostClassifier,
}


def trained(folder, train, test, **scheme):
    comp = oofkit.init((train, test), path=folder, target="y", metric="auc", seed=1, **scheme)
    for name, model in MODELS.items():
        comp.train(name, model(n_estimators=100, random_state=0), keep_models=False)
    return comp


def experiment(seed):
    X, y = make_classification(6000, random_state=seed)
    table = pd.DataFrame(X).add_prefix("x")
    train, test = table[:3000].assign(y=y[:3000]), table[3000:]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        stack = trained(one, train, test, scheme="stratified", folds=6)
        stack.combine(method=LogisticRegression(), name="stack, logistic regression")
        stack.combine(name="stack, auto")
        blend = trained(other, train, test, scheme="holdout")
        blend.combine(name="blend on a 10% holdout, auto")
        names = [*MODELS, "stack, logistic regression", "stack, auto"]
        B = stack.matrices(names)[1].join(blend.matrices("blend*")[1])
    return B.apply(lambda pred: roc_auc_score(y[3000:], pred))


if __name__ == "__main__":
    logging.getLogger("oofkit").disabled = True
    scores = pd.DataFrame(
        [experiment(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 10)]
    )
    leads = scores.sub(scores["GBDT"], axis=0)
    header("model", "mean test AUC", "against GBDT", "standard error of that")
    for name in scores:
        error = leads[name].std() / np.sqrt(len(scores))
        row(name, f"{scores[name].mean():.4f}", f"{leads[name].mean():+.4f}", f"{error:.4f}")
