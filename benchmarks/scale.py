"""Time and peak memory of every command and its API call, beside the code of ``by_hand.py``.

    python benchmarks/scale.py [--rows 1000 100000 5000000] [--steps init add ...] [--folder DIR]

The steps run once, in order, on the table of ``init.py`` and on five pairs of prediction files.
A command is a whole process. An API call opens the competition anew. It and the code by hand are
timed after a warm-up on a small table, and their memory is what the step adds to their process.
With --folder the files stay, so that a large size can be run a few steps at a time.
"""

import argparse
import contextlib
import gc
import io
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, wait
from functools import partial
from pathlib import Path

import by_hand
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
from init import write_data
from measuring import command, memory, peak_memory
from scipy.special import expit

import oofkit
from oofkit import load

FILES = [f"../public/test_m{n}.csv" for n in range(3)]
# Each step's command, its API call, and the code by hand.
STEPS = {
    "init": (
        "init ../data --metric auc",
        lambda: oofkit.init("../data", metric="auc"),
        by_hand.init,
    ),
    "check --data": ("check --data", lambda: load().check_data(), by_hand.check_data),
    "add": ("add ../public", lambda: load().add("../public"), by_hand.add),
    "list": ("list", lambda: load().list(), by_hand.list_models),
    "check": ("check", lambda: load().check(), by_hand.check),
    "combine": ("combine", lambda: load().combine(), by_hand.combine),
    "compare": (
        "compare m0 m1",
        lambda: load().compare("m0", "m1"),
        partial(by_hand.compare, "m0", "m1"),
    ),
    "report": ("report", lambda: load().report(), by_hand.report),
    "submission": ("submission", lambda: load().submission(), by_hand.submission),
    "check FILE": (
        "check submission.csv",
        lambda: load().check_submission("submission.csv"),
        by_hand.check_submission,
    ),
    "note": ("note --lb 0.9", lambda: load().note(lb=0.9), by_hand.note),
    "average": (
        f"average {' '.join(FILES)}",
        lambda: load().average(FILES),
        partial(by_hand.average, FILES),
    ),
    "push": ("push shared", lambda: load().push("shared"), by_hand.push),
    "pull": ("pull shared --store copy", lambda: oofkit.pull("shared", "copy"), by_hand.pull),
    "remove": (
        "remove ensemble",
        lambda: load().remove("ensemble"),
        partial(by_hand.remove, "ensemble"),
    ),
    "train, own estimator": (
        None,
        lambda: load().train("own", by_hand.on_numbers()),
        partial(by_hand.train, "own", by_hand.on_numbers()),
    ),
    "train linear": (
        "train linear",
        lambda: load().train("linear"),
        partial(by_hand.train, "linear", by_hand.on_everything()),
    ),
    "predict": (
        "predict ../data/test.csv linear -o new.csv",
        lambda: load().predict("../data/test.csv", "linear", "new.csv"),
        partial(by_hand.predict, "linear"),
    ),
}
WAYS = "command", "API", "by hand"


def prepare(folder, rows):
    """The data, five models' published predictions, and a folder for each way of working."""
    for name in "public", *WAYS:
        (folder / name).mkdir(parents=True)
    write_data(folder / "data", rows)
    rng = np.random.default_rng(0)
    for part, name in ("oof", "train"), ("test", "sample_submission"):
        table = by_hand.read_csv(folder / "data" / f"{name}.csv", usecols=["id", "y"])
        signal = 2 * table.y.to_numpy() - 1 + 1.5 * rng.standard_normal(len(table))
        for n in range(5):
            pred = expit(signal + (0.5 + 0.1 * n) * rng.standard_normal(len(table)))
            file = folder / "public" / f"{part}_m{n}.csv"
            pyarrow.csv.write_csv(pa.table({"id": table.id, "y": pred}), file)


def call(folder, step):
    """In a worker: the seconds of one step, in the way that ``folder`` is named for."""
    function, output = STEPS[step][WAYS.index(folder.name)], io.StringIO()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        start = time.perf_counter()
        function()
        return time.perf_counter() - start


def tidy():
    """In a worker: give back what the last step left, and say which process this is."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    return os.getpid()


def in_worker(worker, folder, step):
    process = psutil.Process(worker.submit(tidy).result())
    before, job = memory(process), worker.submit(call, folder, step)
    peak = peak_memory(process, lambda seconds: wait([job], seconds).done)
    return job.result(), max(peak - before, 0)


def warm_up(workers, folder):
    prepare(folder, 500)
    for step in STEPS:
        for job in [worker.submit(call, folder / way, step) for way, worker in workers.items()]:
            job.result()


def measure(workers, home, sizes, steps):
    print("| step | train rows |", " | ".join(WAYS), "|\n|---|--:|--:|--:|--:|")
    for rows in sizes:
        if not (folder := home / str(rows)).exists():
            prepare(folder, rows)
        for step in steps:
            words = STEPS[step][0]
            results = [
                command(folder / "command", *words.split()) if words else None,
                *(in_worker(worker, folder / way, step) for way, worker in workers.items()),
            ]
            cells = ("{:.3f} s, {:,.0f} MB".format(*each) if each else "" for each in results)
            print(f"| {step} | {rows:,} |", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--steps", nargs="+", default=list(STEPS), choices=STEPS, metavar="STEP")
    parser.add_argument("--folder", type=Path)
    args = parser.parse_args()
    worker = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as scratch, worker() as api, worker() as hand:
        workers = {"API": api, "by hand": hand}
        warm_up(workers, Path(scratch, "warm"))
        measure(workers, args.folder or Path(scratch), args.rows, args.steps)


if __name__ == "__main__":
    main()
