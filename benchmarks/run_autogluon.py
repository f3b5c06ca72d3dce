"""AutoGluon's test error on the scored sets: the peer of ``oofkit run``.

Run it in an environment that has ``autogluon.tabular[lightgbm,catboost,xgboost,fastai]``:

    python benchmarks/run_autogluon.py [SECONDS [SET ...]]
"""

import sys
import tempfile
import time

import pandas as pd
import scored
from autogluon.tabular import TabularPredictor

METRICS = {
    "auc": "roc_auc",
    "logloss": "log_loss",
    "qwk": "quadratic_kappa",
    "rmse": "root_mean_squared_error",
    "mae": "mean_absolute_error",
}
PRESETS = {
    "best_quality_v150": {"dynamic_stacking": False, "num_stack_levels": 0},
    "medium_quality": {},
}


def measure(name, preset, seconds):
    root, metric = scored.folder(name), scored.metric(name)
    train, test = (pd.read_csv(root / "data" / f"{f}.csv", index_col=0) for f in ("train", "test"))
    (label,) = set(train) - set(test)
    with tempfile.TemporaryDirectory() as path:
        predictor = TabularPredictor(label, eval_metric=METRICS[metric], path=path, verbosity=0)
        predictor.fit(train, presets=preset, time_limit=seconds, **PRESETS[preset])
        if metric in ("auc", "logloss"):
            pred = predictor.predict_proba(test).sort_index(axis=1)
            pred = pred.iloc[:, 1] if pred.shape[1] == 2 else pred
        else:
            pred = predictor.predict(test)
        return scored.error(metric, scored.answers(root), pred), len(predictor.model_names())


if __name__ == "__main__":
    limit = int(sys.argv[1]) if len(sys.argv) > 1 else 120
    for preset in PRESETS:
        for name in sys.argv[2:] or scored.METRICS:
            start = time.perf_counter()
            error, models = measure(name, preset, limit)
            took = time.perf_counter() - start
            print(f"{name:12}{preset:20}{error:12.6g}{took:6.0f} s{models:4} models", flush=True)
