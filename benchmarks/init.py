"""Time `init` and the loading of the features against the pandas code that a user would write.

    python benchmarks/init.py [--rows 1000 100000 5000000] [--repeats 5]

Each contender runs in a process of its own, after its imports and one warm-up on a small table.
The table has an id, six floats, two integers, two categories, a date and a binary target, and the
test set is half as long as train.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
from sklearn.model_selection import StratifiedKFold

import oofkit
from oofkit.progress import log


def write_data(folder: Path, rows: int) -> None:
    rng, size = np.random.default_rng(0), rows + rows // 2
    x = rng.normal(size=(6, size)).round(5)
    table = pa.table(
        {
            "id": np.arange(size),
            **{f"x{n}": column for n, column in enumerate(x)},
            **{f"n{n}": rng.integers(0, 1000, size) for n in range(2)},
            "city": pa.array([f"city {n}" for n in range(50)]).take(rng.integers(0, 50, size)),
            "shop": pa.array([f"shop {n}" for n in range(500)]).take(rng.integers(0, 500, size)),
            "day": np.datetime64("2020-01-01") + rng.integers(0, 300, size),
            "y": (x[0] + x[0] * x[1] + rng.logistic(size=size) > 0).astype(int),
        }
    )
    test = table[rows:]
    parts = {
        "train": table[:rows],
        "test": test.drop_columns("y"),
        "sample_submission": test.select(["id", "y"]),
    }
    folder.mkdir()
    for name, part in parts.items():
        with (folder / f"{name}.csv").open("wb") as file:
            file.write(",".join(part.column_names).encode() + b"\n")
            plain = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(part, file, plain)


def pandas_init(data: Path, home: Path, engine: str) -> None:
    train, test, sample = (
        pd.read_csv(data / f"{name}.csv", engine=engine)
        for name in ("train", "test", "sample_submission")
    )
    assert train.id.is_unique and test.id.equals(sample.id)
    fold = np.empty(len(train), np.int16)
    splitter = StratifiedKFold(5, shuffle=True, random_state=42)
    for k, (_, valid) in enumerate(splitter.split(train, train.y)):
        fold[valid] = k
    train[["id", "y"]].assign(fold=fold).to_parquet(home / "folds.parquet")


def pandas_load(data: Path, home: Path, engine: str) -> None:
    tables = [
        pd.read_csv(data / f"{name}.csv", engine=engine, parse_dates=["day"])
        for name in ("train", "test")
    ]
    for name in "city", "shop":
        both = pd.concat([table[name] for table in tables]).astype("category").array
        tables[0][name], tables[1][name] = both[: len(tables[0])], both[len(tables[0]) :]
    assert pd.read_parquet(home / "folds.parquet").id.equals(tables[0].id)


CONTENDERS = {
    "init": {
        "oofkit": lambda data, home: oofkit.init(data, path=home, metric="auc"),
        "pandas": partial(pandas_init, engine="c"),
        "pandas, pyarrow engine": partial(pandas_init, engine="pyarrow"),
    },
    "load": {
        "oofkit": lambda data, home: oofkit.load(home).data,
        "pandas": partial(pandas_load, engine="c"),
        "pandas, pyarrow engine": partial(pandas_load, engine="pyarrow"),
    },
}


def measure(step: str, who: str, folder: Path, rows: int, repeats: int) -> tuple[float, float]:
    """The best time in seconds, and the peak memory in MB above that after the warm-up."""
    log.setLevel(logging.WARNING)
    run, process, peak = CONTENDERS[step][who], psutil.Process(), 0

    def timed(size: int, turn: int) -> float:
        home = folder / f"{who} {size} {turn}"  # `load` finds what `init` left here
        home.mkdir(exist_ok=True)
        start = time.perf_counter()
        run(folder / str(size), home)
        return time.perf_counter() - start

    def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)

    timed(100, 0)
    before = process.memory_info().rss
    threading.Thread(target=watch, daemon=True).start()
    seconds = min(timed(rows, turn) for turn in range(repeats))
    return seconds, max(peak - before, 0) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 5_000_000])
    parser.add_argument("--repeats", type=int, default=5, help="one above a million rows")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        step, who, folder, rows, repeats = json.loads(args.child)
        print(json.dumps(measure(step, who, Path(folder), rows, repeats)))
        return
    print("| step | train rows |", " | ".join(CONTENDERS["init"]), "|\n|---|---|---|---|---|")
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder:
            for size in 100, rows:
                write_data(Path(folder, str(size)), size)
            for step, contenders in CONTENDERS.items():
                cells = []
                for who in contenders:
                    job = json.dumps([step, who, folder, rows, args.repeats if rows < 1e6 else 1])
                    output = subprocess.check_output([sys.executable, __file__, "--child", job])
                    cells.append("{:.3g} s, {:.0f} MB".format(*json.loads(output)))
                print(f"| {step} | {rows:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
