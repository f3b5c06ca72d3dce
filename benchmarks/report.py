"""The time, memory and size of ``oofkit report``, and the time of ``oofkit submission``.

python benchmarks/report.py report [MODELS [ROWS]]     200 models of 500,000 rows by default
python benchmarks/report.py submission [ROWS]          5,000,000 test rows by default
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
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


def command(folder, *words):
    """Seconds from the start of the process to its end, and its peak memory in MB."""
    start, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "oofkit", *words]
    with psutil.Popen(line, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def best_of_three(function):
    def seconds():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return min(seconds() for _ in range(3))


def report(folder, models=200, rows=500_000):
    comp = fill(folder, models, rows, rows // 2)
    for method in "auto", "mean":  # the mean keeps every model as a member
        members = sum(weight != 0 for weight in comp.combine(method=method).weights.values())
        runs = [command(folder, "report") for _ in range(2)]
        print(
            f"{models} models x {rows:,} rows, {method} with {members} members: "
            f"{' and '.join(f'{seconds:.1f} s' for seconds, _ in runs)}, "
            f"page {(folder / 'report.html').stat().st_size / 1e6:.2f} MB, "
            f"peak memory {max(peak for _, peak in runs):.0f} MB"
        )


def submission(folder, rows=5_000_000):
    comp = fill(folder, 1, rows, rows)
    model, out = comp.store.scan().current[0].path, folder / "submission.csv"

    def by_hand():
        table = pd.read_parquet(model, columns=["id", "split", "pred"])
        table = table.loc[table["split"] == "test", ["id", "pred"]]
        table.rename(columns={"pred": "target"}).to_csv(out, index=False)

    print(f"{rows:,} train and test rows")
    print(f"pandas, in process: {best_of_three(by_hand):.2f} s")
    ours = best_of_three(lambda: oofkit.load(folder).submission(path=out))
    print(f"oofkit, in process: {ours:.2f} s")
    print("oofkit submission:  {:.2f} s, {:.0f} MB".format(*command(folder, "submission")))


if __name__ == "__main__":
    job, *sizes = sys.argv[1:] or ["report"]
    with tempfile.TemporaryDirectory() as scratch:
        {"report": report, "submission": submission}[job](Path(scratch), *map(int, sizes))
