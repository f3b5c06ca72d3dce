"""The time, memory and size of ``oofkit report`` on a large store.

python benchmarks/report.py [MODELS [ROWS]]     200 models of 500,000 rows by default
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from measuring import command
from scipy.special import expit

import oofkit
from oofkit import metrics
from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.store import Artifact, Store
from oofkit.task import Task


def fill(folder, models, rows, test_rows):
    """A binary competition whose models come in eight families that share their errors."""
    rng = np.random.default_rng(0)
    size = rows + test_rows
    signal, *families = rng.standard_normal((9, size), np.float32)
    task = Task("binary", ("target",), ("0", "1"))
    folds = Folds(
        task,
        Layout(("id", "target"), "id", ("1",), "probabilities"),
        "auc",
        "kfold",
        pa.array(np.arange(rows)),
        pa.array(np.arange(rows, size)),
        (2 * signal[:rows] + rng.logistic(size=rows) > 0).astype(np.int32),
        rng.permutation(rows)[None] % 5,
    )
    store, auc = Store(folder / "artifacts"), metrics.get("auc", task)
    store.set_folds(folds)
    for index in range(models):
        own = rng.uniform(0.1, 0.7) * rng.standard_normal(size, np.float32)
        shared = rng.uniform(0.4, 0.8) * families[index % 8]
        oof, test = np.split(expit(2 * signal + shared + own)[:, None], [rows])
        score = metrics.evaluate(auc, folds, oof, "probability")
        artifact = Artifact.of(folds, oof, test, "probability", score=score)
        store.save(f"family{index % 8}-{index:03}", artifact)
    return oofkit.load(folder)


def main(models=200, rows=500_000):
    print("| models x rows | ensemble | members | seconds | page | peak memory |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        comp = fill(folder := Path(scratch), models, rows, rows // 2)
        for method in "auto", "mean":  # the mean keeps every model as a member
            members = sum(weight != 0 for weight in comp.combine(method=method).weights.values())
            seconds, peak = command(folder, "report")
            size = (folder / "report.html").stat().st_size / 1e6
            print(
                f"| {models} x {rows:,} | {method} | {members} | {seconds:.1f} | {size:.2f} MB | "
                f"{peak:,.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
