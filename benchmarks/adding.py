"""Time `add` against pandas merely reading the same CSV files, and `list` on many models.

    python benchmarks/adding.py [--pairs 100] [--rows 500000] [--models 1000]

Each pair has an id and a probability for every train row, and for half as many test rows. All are
whole commands in processes of their own, start-up included. The default sizes need 3 GB of disk.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit

import oofkit
from oofkit import files, threads
from oofkit.progress import log

READ = "import glob, pandas; [pandas.read_csv(p, engine={!r}) for p in glob.glob('files/*')]"


def competition(folder, rows):
    """A binary competition that has only labels, and the true log-odds of all its rows."""
    rng = np.random.default_rng(0)
    odds = rng.normal(size=rows + rows // 2)
    table = pd.DataFrame({"id": range(len(odds)), "y": rng.binomial(1, expit(odds))})
    (folder / "data").mkdir(parents=True)
    table[:rows].to_parquet(folder / "data/train.parquet")
    table[rows:][["id"]].to_parquet(folder / "data/test.parquet")
    return oofkit.init(folder / "data", path=folder, metric="auc"), odds


def predictions(odds, seed):
    return expit(odds + np.random.default_rng([1, seed]).normal(0, 0.5, len(odds)))


def seconds(folder, *arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def adding(folder, pairs, rows):
    comp, odds = competition(folder, rows)
    (folder / "files").mkdir()

    def write(seed):
        table = pa.table({"id": np.arange(len(odds)), "pred": predictions(odds, seed)})
        for part, some in ("oof", table[:rows]), ("test", table[rows:]):
            path = folder / f"files/{part}_m{seed}.csv"
            with path.open("wb") as file:
                file.write(b"id,pred\n")
                pyarrow.csv.write_csv(some, file, pyarrow.csv.WriteOptions(include_header=False))
            files.flush(path)  # or the first contender that writes would wait for these

    threads.each(write, range(pairs))
    times = {
        f"`pandas.read_csv`, engine {engine}, reading alone": seconds(
            folder, "-c", READ.format(engine)
        )
        for engine in ("c", "pyarrow")
    }
    what = f"`oofkit add`, {pairs} pairs of {rows:,} and {rows // 2:,} rows"
    times[what] = seconds(folder, "-m", "oofkit", "add", "files")
    assert len(comp.store.scan().current) == pairs
    return times


def listing(folder, models):
    comp, odds = competition(folder, 1000)
    columns = np.column_stack([predictions(odds, seed) for seed in range(models)])
    assert len(comp.add("m", oof=columns[:1000], test=columns[1000:]).added) == models
    best = min(seconds(folder, "-m", "oofkit", "list") for _ in range(3))
    return {f"`oofkit list`, {models:,} models, best of three": best}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--models", type=int, default=1000)
    args = parser.parse_args()
    log.setLevel("ERROR")
    with tempfile.TemporaryDirectory() as scratch:
        times = listing(Path(scratch, "list"), args.models)
        times |= adding(Path(scratch, "add"), args.pairs, args.rows)
    print("| what | seconds |\n|---|---|")
    for what, value in times.items():
        print(f"| {what} | {value:.2f} |")
