"""One fit of each selection method, and the cross-fitted linear stacker, beside their peers.

    python benchmarks/combiner_speed.py CASE... [--alone]

A case is auc, logloss, rmse, multiclass, mae, f1, small, hill or stacker. With --alone the peers
are skipped. oofkit's times include putting the rows in order and applying the link.
"""

import sys
import time
from dataclasses import dataclass

import numpy as np
from second_level import competition, header, made_up, peer, row, timed
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from oofkit import metrics
from oofkit.combining import cross_fit
from oofkit.combining.crossfitting import encoded
from oofkit.combining.level import Level, Schedule
from oofkit.combining.linear import Linear
from oofkit.combining.newton import Prior
from oofkit.combining.selection import Greedy, Hill

ALONE = "--alone" in sys.argv
SELECTIONS = {  # metric, members, rows, classes
    "auc": [("auc", 100, 500_000, 2)],
    "logloss": [("logloss", 100, 500_000, 2)],
    "rmse": [("rmse", 100, 500_000, 2)],
    "multiclass": [("logloss", 100, 500_000, 3)],
    "mae": [("mae", 100, 500_000, 2)],
    "f1": [("f1", 20, 50_000, 2)],
    "small": [(metric, 20, 5000, 2) for metric in ("auc", "logloss", "rmse")],
    "hill": [("auc", 10, 10_000, 2), ("rmse", 15, 50_000, 2)],
}


def on_copies(function, oof):
    """The shortest of three runs. Each is given a copy that it may overwrite."""
    runs = [timed(lambda copy=oof.copy(): function(copy), 1) for _ in range(3)]  # noqa: B008
    return min(runs, key=lambda run: run[0])


def selection(method, name, members, rows, classes):
    y, made = made_up(name, members, rows, classes)
    oof, (folds, metric) = np.stack(list(made)), competition(name, y)

    def fit(copy):
        schedule, space = Schedule.of(folds), method.space(metric, copy)
        truth = metrics.Truth.of(folds)[schedule.order]
        level = Level(metric, space, encoded(space, copy, schedule.order), truth, schedule.order)
        with threadpool_limits(1, "blas"):
            return method.fit(level, schedule.fits[-1:])[0].weights

    def score(weights):
        return metric.score(y, np.tensordot(np.float32(weights), oof, 1))

    seconds, weights = on_copies(fit, oof)
    size = f"{members} x {rows:,}" + (f" x {classes}" if classes > 2 else "")
    ours = (type(method).__name__.lower(), name, size, f"{seconds:.3f}", f"{score(weights):.6f}")
    if ALONE:
        return row(*ours)
    theirs = peer("hillclimbers" if isinstance(method, Hill) else "autogluon", name, y, oof)
    reached = theirs.get("score") or score(theirs["weights"])
    row(*ours, f"{theirs['seconds']:.2f}", f"{reached:.6f}", f"{theirs['seconds'] / seconds:.0f}x")


@dataclass(frozen=True)
class SameRidge(Linear):
    """scikit-learn's default penalty, so that both sides have the same optimum."""

    def prior(self, likelihood, fit):
        ridge = np.append(np.ones(likelihood.features), 1e-9)
        return Prior(0 * ridge, np.diag(ridge), ridge < 0)


def stacker(members=150, rows=500_000):
    y, made = made_up("logloss", members, rows)
    oof, (folds, metric) = np.stack(list(made)), competition("logloss", y)
    header("six fits", "seconds", "log loss", "largest gap in weights")
    for name, method in ("oofkit's penalty", Linear()), ("scikit-learn's penalty", SameRidge()):
        seconds, ours = on_copies(
            lambda copy, method=method: cross_fit(
                metric, folds, copy, method=method, overwrite=True
            ),
            oof,
        )
        row(f"linear, {name}", f"{seconds:.2f}", f"{ours.score.value:.7f}", "")
    X = np.ascontiguousarray(ours.space.encode(oof[..., 0]).T)
    for solver in () if ALONE else ("newton-cholesky", "lbfgs"):
        start, pred = time.perf_counter(), np.empty(rows)
        model = LogisticRegression(solver=solver, max_iter=1000)
        for split in folds.splits:
            model.fit(X[split.train], y[split.train])
            pred[split.valid] = model.predict_proba(X[split.valid])[:, 1]
        gap = np.abs(model.fit(X, y).coef_[0] - ours.weights).max()
        row(
            solver,
            f"{time.perf_counter() - start:.2f}",
            f"{metric.score(y, pred):.7f}",
            f"{gap:.1e}",
        )


if __name__ == "__main__":
    cases = [case for case in sys.argv[1:] if case in SELECTIONS]
    if cases:
        header("method", "metric", "size", "seconds", "score", "peer's seconds", "peer's score", "")
    for case in cases:
        for shape in SELECTIONS[case]:
            selection(Hill() if case == "hill" else Greedy(), *shape)
    if "stacker" in sys.argv:
        stacker()
