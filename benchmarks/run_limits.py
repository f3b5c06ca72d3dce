"""How closely ``oofkit run`` keeps to its limit, on made-up tables of awkward shapes.

    python benchmarks/run_limits.py SECONDS [SHAPE ...]

The whole process is timed, from CSV files to the submission.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from oofkit import files

SHAPES = {  # rows, columns, classes
    "short": (1000, 20, 2),
    "long": (1_000_000, 20, 2),
    "classes": (20_000, 20, 26),
    "wide": (10_000, 2000, 2),
}


def write_data(folder, rows, columns, classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + rows // 4, columns)).round(3)
    odds = np.tanh(X[:, :10] @ rng.normal(size=(10, 8)) / 2) @ rng.normal(size=(8, classes))
    y = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    table = pa.table({"id": np.arange(len(X)), **{f"x{i}": x for i, x in enumerate(X.T)}, "y": y})
    folder.mkdir()
    csv.write_csv(table[:rows], folder / "train.csv")
    csv.write_csv(table[rows:].drop_columns("y"), folder / "test.csv")
    for path in folder.iterdir():
        files.flush(path)  # or the run's first write would wait for these


def measure(shape, seconds):
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder, "data"), *shape)
        command = ["oofkit", "run", "data", "--metric=logloss", f"--time-limit={seconds}", "--json"]
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", *command], cwd=folder, stdout=subprocess.PIPE)
        took = time.perf_counter() - start
    return took, "none" if done.returncode else len(json.loads(done.stdout)["trained"])


if __name__ == "__main__":
    for name in sys.argv[2:] or SHAPES:
        took, models = measure(SHAPES[name], sys.argv[1])
        print("| {:,} x {:,}, {} classes |".format(*SHAPES[name]), f"{took:.1f} s | {models} |")
