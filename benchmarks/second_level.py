"""What the combiner's benchmarks share: folds from bare arrays, made-up members, and the peers."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.special import expit, softmax

from oofkit import metrics
from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.task import Task


def competition(metric, y, fold=None, test_rows=0):
    """The folds and the metric for these labels. Classes are 0, 1, 2, ... unless ordinal."""
    classes = tuple(str(int(value)) for value in np.unique(y)) if metric not in VALUED else ()
    kind = "binary" if len(classes) == 2 else "multiclass" if classes else "regression"
    task = Task("ordinal" if metric == "qwk" else kind, ("y",), classes)
    fold = np.random.default_rng(0).permutation(len(y)) % 5 if fold is None else fold
    ids = pa.array(np.arange(len(y) + test_rows))
    layout = Layout(("id", "y"), "id", ("y",), "values")
    folds = Folds(task, layout, metric, "kfold", ids[: len(y)], ids[len(y) :], y, fold[None])
    return folds, metrics.get(metric, task)


VALUED = ("rmse", "mae")


def made_up(metric, members, rows, classes=2):
    """Labels, and a generator of members: eight families that share errors, of varied strength."""
    rng = np.random.default_rng(0)
    shape = (rows, 1 if classes == 2 else classes)

    def noise():
        return rng.standard_normal(shape, np.float32)

    signal, families = 1.5 * noise(), [0.45 * noise() for _ in range(8)]
    if metric in VALUED:
        y, link = (signal + noise())[:, 0].astype(float), np.asarray
    elif classes == 2:
        y, link = (
            (signal + rng.logistic(size=shape) > 0.8)[:, 0].astype(int),
            lambda z: expit(z - 0.8),
        )
    else:
        y, link = (signal + rng.gumbel(size=shape)).argmax(axis=1), lambda z: softmax(z, axis=1)
    spreads = rng.uniform(0.15, 0.6, members).tolist()
    return y, (link(signal + families[i % 8] + s * noise()) for i, s in enumerate(spreads))


def peer(name, metric, y, oof):
    """A peer's ``seconds``, and its ``weights`` or ``score``. OOFKIT_PEERS names its Python."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "case.npz"), y=y, oof=oof)
        script = Path(__file__).with_name("combiner_peers.py")
        command = [os.environ["OOFKIT_PEERS"], script, name, metric, folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(folder, "result.json").read_text())


def timed(function, repeats=3):
    """The shortest of a few runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
