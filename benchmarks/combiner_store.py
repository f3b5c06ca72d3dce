"""Whole commands on stores of made-up members, from process start to exit.

    python benchmarks/combiner_store.py CASE...

A case is command, loading, list or memory. The last needs 5 GB each of disk and memory.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from second_level import competition, header, made_up, row, timed

from oofkit import metrics
from oofkit.store import Artifact, Store, load_matrices


def make_store(folder, members, rows, test_rows):
    y, made = made_up("auc", members, rows + test_rows)
    folds, auc = competition("auc", y[:rows], test_rows=test_rows)
    store = Store(Path(folder, "artifacts"))
    store.set_folds(folds)
    for index, pred in enumerate(made):
        score = metrics.evaluate(auc, folds, pred[:rows], "probability")
        store.save(
            f"m{index}", Artifact.of(folds, *np.split(pred, [rows]), "probability", score=score)
        )
    return store


def run(folder, command):
    """The peak memory of one command, in bytes. It is measured as Linux does."""
    words = [sys.executable, "-m", "oofkit", command]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


def measure(command, members, rows, test_rows, repeats=3):
    with tempfile.TemporaryDirectory() as folder:
        make_store(folder, members, rows, test_rows)
        seconds, peak = timed(lambda: run(folder, command), repeats)
    size = f"{members:,} x {rows:,} (+{test_rows:,} test)"
    times = f"{peak / (4 * members * (rows + test_rows)):.2f}x" if rows > 100_000 else ""
    row(f"`oofkit {command}`", size, f"{seconds:.2f}", f"{peak / 1e9:.2f}", times)


def loading(members=20, rows=500_000, test_rows=250_000):
    """pandas reads the same numbers from an OOF and a test file for each model, with their ids."""
    with tempfile.TemporaryDirectory() as folder:
        store = make_store(folder, members, rows, test_rows)
        ours, loaded = timed(lambda: load_matrices(store, store.scan().entries))
        header(f"loading {members} x {rows + test_rows:,}", "seconds", "")
        row("oofkit, checksums verified", f"{ours:.3f}", "")
        parts = [
            pd.DataFrame({"id": np.arange(len(p)), "pred": p[:, 0]})
            for p in (*loaded.oof, *loaded.test)
        ]
        for kind, readers in ("parquet", [{}]), ("csv", [{}, {"engine": "pyarrow"}]):
            paths = [Path(folder, f"{index}.{kind}") for index in range(len(parts))]
            for part, path in zip(parts, paths, strict=True):
                getattr(part, f"to_{kind}")(path, index=False)
            for options in readers:
                seconds = read_all(getattr(pd, f"read_{kind}"), paths, members, options)
                row(f"pandas, {kind} {options or ''}", f"{seconds:.3f}", f"{seconds / ours:.1f}x")


def read_all(read, paths, members, options):
    def tables():
        columns = [read(path, **options)["pred"] for path in paths]
        return np.stack(columns[:members]), np.stack(columns[members:])

    return timed(tables, 2)[0]


CASES = {
    "command": [("combine", 100, 500_000, 250_000), ("combine", 10, 5000, 2500)],
    "list": [("list", 1000, 1000, 500)],
    "memory": [("combine", 1000, 1_000_000, 100_000, 1)],
}

if __name__ == "__main__":
    header("command", "members x rows", "seconds", "peak GB", "of the float32 matrices")
    for case in sys.argv[1:]:
        for arguments in CASES.get(case, []):
            measure(*arguments)
    if "loading" in sys.argv:
        loading()
