"""What training promises besides speed.

python benchmarks/training.py noise    mean out-of-fold AUC on labels that are pure noise
python benchmarks/training.py rerun    an unchanged model, against reading and hashing its data
python benchmarks/training.py kill     the work that a kill costs boosters that advance together
"""

import argparse
import hashlib
import logging
import os
import tempfile
import time
import warnings
from contextlib import chdir
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

import oofkit


def table(rows, columns, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(X).add_prefix("x").reset_index(names="id")


def usual_loop(model, X, folds):
    oof = np.empty(len(X))
    for split in folds.splits:
        valid, stop = X.iloc[split.valid], lightgbm.early_stopping(20, verbose=False)
        watch = {"eval_set": [(valid, folds.y[split.valid])], "callbacks": [stop]}
        with warnings.catch_warnings(action="ignore"):
            model.fit(X.iloc[split.train], folds.y[split.train], **watch)
        oof[split.valid] = model.predict_proba(valid)[:, 1]
    return roc_auc_score(folds.y, oof)


def on_noise(folder, seed):
    os.environ["OOFKIT_THREADS"] = "1"
    logging.getLogger("oofkit").disabled = True
    rng = np.random.default_rng([seed, 1])
    whole = table(510, 5, seed).assign(level=[f"v{code}" for code in rng.integers(100, size=510)])
    train = whole[:500].assign(y=rng.permutation(500) % 2)
    comp = oofkit.init((train, whole[500:]), path=folder, metric="auc")
    numbers = {"X": comp.data.X.iloc[:, :5], "X_test": comp.data.X_test.iloc[:, :5]}
    common = {"n_estimators": 100, "learning_rate": 0.1, "n_jobs": 1}
    lgbm = LGBMClassifier(num_leaves=8, metric="auc", verbose=-1, **common)
    xgb = XGBClassifier(max_depth=3, max_bin=32, eval_metric="auc", **common)
    encoder = oofkit.TargetEncoder(["level"], drop=True)

    def pooled(model, **options):
        return roc_auc_score(
            comp.folds.y, comp.train("m", model, keep_models=False, **options).artifact.oof
        )

    return {
        "LightGBM, early stopping": pooled(lgbm, early_stopping=20, **numbers),
        "XGBoost, early stopping": pooled(xgb, early_stopping=20, **numbers),
        "target encoding of 100 levels, logistic": pooled(
            make_pipeline(encoder, LogisticRegression())
        ),
        "the usual LightGBM loop, early stopping": usual_loop(lgbm, numbers["X"], comp.folds),
    }


def noise(seeds):
    calls = (
        joblib.delayed(on_noise)(Path(str(seed)).resolve(), seed) for seed in range(seeds or 200)
    )
    scores = pd.DataFrame(joblib.Parallel(-1)(calls))
    print("| model | mean OOF AUC | standard error |\n|---|---|---|")
    for name, column in scores.items():
        print(f"| {name} | {column.mean():.4f} | {column.sem():.4f} |")


def start(rows):
    whole = table(rows * 3 // 2, 20).round(4)
    odds = (
        np.sin(whole.x0 * whole.x1) + whole.x2 + np.random.default_rng(1).logistic(size=len(whole))
    )
    Path("data").mkdir()
    whole.assign(y=(odds > 0).astype(int))[:rows].to_csv("data/train.csv", index=False)
    whole[rows:].to_csv("data/test.csv", index=False)
    return oofkit.init("data", metric="auc")


def rerun(rows):
    def read_and_hash():
        for path in Path("data").iterdir():
            frame = pd.read_csv(path, engine="pyarrow")
            hashlib.sha256(np.ascontiguousarray(frame.to_numpy().T))

    comp, model = start(rows or 500_000), LGBMClassifier(n_estimators=5)
    comp.train("m", model)
    ways = {
        "pandas (pyarrow engine) and SHA-256": read_and_hash,
        "`oofkit.load().data`": lambda: oofkit.load().data,
        "`oofkit.load().train(...)`, unchanged": lambda: oofkit.load().train("m", model),
        "`comp.train(...)` with the data in memory": lambda: comp.train("m", model),
    }
    print("| step | seconds |\n|---|---|")
    for name, way in ways.items():
        print(f"| {name} | {min(timed(way) for _ in range(3)):.2f} |")


def kill(rows):
    """A kill costs what was done since the last checkpoint, so the gaps between them are timed."""
    from oofkit.training.shelf import Shelf

    comp, saves, save = start(rows or 200_000), {}, Shelf.save

    def watched(shelf, name, facts, **arrays):
        saves.setdefault(name[0], []).append(time.perf_counter())
        save(shelf, name, facts, **arrays)

    Shelf.save = watched
    print("| booster | seconds in all | longest time without a checkpoint |\n|---|---|---|")
    common = {"n_estimators": 800, "learning_rate": 0.02}
    for model in LGBMClassifier(num_leaves=63, **common), XGBClassifier(max_depth=7, **common):
        saves.clear()
        began = time.perf_counter()
        seconds = timed(lambda model=model: comp.train("m", model))
        longest = max(np.diff([began, *times]).max() for times in saves.values())
        print(f"| {type(model).__name__} | {seconds:.0f} | {longest:.0f} |")


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main():
    parts = {part.__name__: part for part in (noise, rerun, kill)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--size", type=int, help="seeds for noise, and otherwise train rows")
    args = parser.parse_args()
    logging.getLogger("oofkit").disabled = True
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        parts[args.part](args.size)


if __name__ == "__main__":
    main()
