"""The combiner's peers. The other scripts run this one with the Python that OOFKIT_PEERS names.

That environment needs ``autogluon.tabular``, ``tabarena`` and ``hillclimbers``.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def autogluon(metric, y, oof):
    """Greedy selection with TabArena's fast scorers, whose preparation is not timed."""
    from autogluon.core.metrics import get_metric
    from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection
    from tabarena.metrics import _fast_log_loss, _fast_rmse, _fast_roc_auc

    problem = "multiclass" if oof.ndim == 3 else "binary"
    problem = "regression" if metric in ("rmse", "mae") else problem
    fast = {
        "auc": _fast_roc_auc.fast_roc_auc_cpp,
        "logloss": _fast_log_loss.fast_log_loss,
        "rmse": _fast_rmse.fast_rmse,
    }
    scorer = fast.get(metric) or get_metric(metric, problem)
    if hasattr(scorer, "preprocess_bulk"):
        y, oof = scorer.preprocess_bulk(y, oof)
    selection = EnsembleSelection(50, getattr(scorer, "post_problem_type", problem), scorer)
    start = time.perf_counter()
    selection.fit(oof, y)
    return {"seconds": time.perf_counter() - start, "weights": selection.weights_.tolist()}


def hillclimbers(metric, y, oof):
    from hillclimbers import climb_hill, partial
    from sklearn.metrics import roc_auc_score, root_mean_squared_error

    score = partial(roc_auc_score if metric == "auc" else root_mean_squared_error)
    table = pd.DataFrame(oof.T).rename(columns=str)
    given = (pd.DataFrame({"y": y}), table, table[:10], "y")
    start = time.perf_counter()
    objective = "maximize" if metric == "auc" else "minimize"
    _, blend = climb_hill(*given, objective, score, plot_hill=False, return_oof_preds=True)
    return {"seconds": time.perf_counter() - start, "score": float(score(y, blend))}


if __name__ == "__main__":
    name, metric, folder = sys.argv[1:]
    case = np.load(Path(folder, "case.npz"))
    oof = case["oof"][..., 0] if case["oof"].shape[2] == 1 else case["oof"]
    result = {"autogluon": autogluon, "hillclimbers": hillclimbers}[name](metric, case["y"], oof)
    Path(folder, "result.json").write_text(json.dumps(result))
