"""The cut in true test error against the best single model, which is picked by its OOF score.

    python benchmarks/combiner_quality.py [FOLDER]

Without an argument it uses the scored sets' libraries, and with one those that libraries.py wrote
there. Under kappa every combiner, and the single model, gets oofkit's fitted cut points.
"""

import sys
from pathlib import Path

import numpy as np
import scored
from second_level import competition, header, peer, row
from sklearn.linear_model import LogisticRegression, RidgeCV

from oofkit import metrics
from oofkit.combining import cross_fit

METHODS = ("auto", "linear", "greedy", "hill", "mean")
PEERS = ("AutoGluon's greedy", "scikit-learn's stacker")


def scikit_learn(task, y, oof, test):
    """What StackingClassifier and StackingRegressor fit by default."""
    A, B = (
        part.transpose(1, 0, 2).reshape(part.shape[1], -1).astype(float) for part in (oof, test)
    )
    if not task.is_classification:
        return [RidgeCV().fit(A, y).predict(part)[:, None] for part in (A, B)]
    model = LogisticRegression(max_iter=1000).fit(A, y)
    return [model.predict_proba(part)[:, -task.width :] for part in (A, B)]


def measure(path, name):
    library = dict(np.load(path))
    y, answers = library["y"], library["y_test"]
    oof, test = (np.atleast_3d(library[part]) for part in ("oof", "test"))
    folds, metric = competition(name, y, library["fold"], len(answers))
    kinds = list(library.get("kinds", [metrics.natural_kind(folds.task)] * len(oof)))
    ours = [cross_fit(metric, folds, oof, test, kinds, method) for method in METHODS]
    for at, kind in enumerate(kinds):  # the peers cannot take margins
        oof[at], test[at] = metrics.to_probability(folds, oof[at], test[at], kind)

    def score(A):
        return metrics.evaluate(metric, folds, A, ours[0].kind)

    def submitted(A, B):
        if name != "qwk":
            return B
        return folds.task.levels[metrics.decide(metric, folds.task, B, score(A).decision)]

    best = np.argmax([metric.sign * score(A).value for A in oof])
    weights = peer("autogluon", name.replace("qwk", "rmse"), y, oof)["weights"]
    pairs = [(oof[best], test[best]), *((ensemble.oof, ensemble.test) for ensemble in ours)]
    pairs += [[np.tensordot(weights, part, 1) for part in (oof, test)]]
    single, *blends = (
        submitted(*pair) for pair in (*pairs, scikit_learn(folds.task, y, oof, test))
    )
    cuts = [cut(name, answers, single, blend) for blend in blends]
    draws = np.random.default_rng(0).integers(len(answers), size=(100, len(answers)))
    return cuts, np.std([cut(name, answers[at], single[at], blends[0][at]) for at in draws])


def cut(name, answers, single, blend):
    return 100 * (1 - scored.error(name, answers, blend) / scored.error(name, answers, single))


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.npz")) if sys.argv[1:] else []
    cases = {path.stem: (path, str(np.load(path)["metric"])) for path in paths} or {
        name: (scored.folder(name) / "library.npz", metric)
        for name, metric in scored.METRICS.items()
    }
    header("library", "metric", *METHODS, *PEERS, "auto's standard error")
    table = []
    for label, (path, name) in cases.items():
        cuts, error = measure(path, name)
        table.append(cuts)
        row(label, name, *(f"{value:+.2f}%" for value in cuts), f"{error:.2f}%")
    for summary in np.median, np.min:
        row(summary.__name__, "", *(f"{value:+.2f}%" for value in summary(table, axis=0)), "")
