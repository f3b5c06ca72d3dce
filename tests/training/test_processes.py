"""Processes that help, that share a model's folds, and that are killed."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from sklearn.linear_model import Ridge

import oofkit
from oofkit.training import Budget, workers
from tests.example import write_data
from tests.training.kit import (
    WITH_TESTS,
    Logged,
    assert_same,
    fits,
    fitted,
    fitters,
    loop,
    numeric,
    wait_until,
)

pytestmark = pytest.mark.slow

PROGRAM = """
import pathlib, oofkit
from oofkit.training.boosting import climb
from lightgbm import LGBMClassifier
from tests.training.kit import Logged

climb.SEGMENT_SECONDS = 0.02
comp = oofkit.load()
X, X_test = comp.data.X[["age"]], comp.data.X_test[["age"]]
booster = LGBMClassifier(n_estimators=300, learning_rate=0.01, subsample=0.7, subsample_freq=1)
comp.score(LGBMClassifier(n_estimators=2), early_stopping=2)
pathlib.Path("ready").touch()
comp.train("m", {})
"""


def start(arguments):
    Path("ready").unlink(missing_ok=True)
    program = [sys.executable, "-c", PROGRAM.format(arguments)]
    return subprocess.Popen(program, env=os.environ | WITH_TESTS | {"OOFKIT_THREADS": "1"})


def kept(comp, pattern):
    return {(p.name, p.stat().st_mtime_ns) for p in comp.store.local.glob(f"*/*/{pattern}")}


@pytest.mark.parametrize(
    ("arguments", "checkpoint"),
    [
        ("Logged(pause=0.1), X=X, X_test=X_test", "?-0-0.npz"),
        ("booster, early_stopping=100", "*so-far.npz"),
    ],
)
def test_after_kills_the_same_call_makes_the_same_model(arguments, checkpoint):
    comp, rng = oofkit.init(write_data(), metric="auc"), random.Random(0)
    kills = 2
    for _ in range(kills):
        before, process = kept(comp, checkpoint), start(arguments)
        wait_until(lambda: kept(comp, checkpoint) - before)  # noqa: B023
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        assert process.wait() != 0
    assert start(arguments).wait() == 0
    assert fits() <= 5 + kills  # a kill may fall between a fit and its checkpoint
    resumed = comp.store.find("m").meta.hash
    comp.remove("m")
    assert start(arguments + ", force=True").wait() == 0
    assert comp.store.find("m").meta.hash == resumed


def test_a_job_array_adds_up_to_one_model(monkeypatch):
    monkeypatch.setenv("OOFKIT_THREADS", "1")
    comp = oofkit.init(write_data(), metric="auc", folds=3)
    command = [sys.executable, "-m", "oofkit", "train", "linear", "--fold"]
    processes = [subprocess.Popen([*command, str(fold)]) for fold in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert comp.predict("data/test.csv", "linear").rows == 200
    assert comp.store.find("linear").meta.hash == comp.train("whole", "linear").hash


class Waiting(Logged):
    """At home, waits until a helper has begun a fit. A helper may then die."""

    def __init__(self, home=0, dies=False):
        super().__init__()
        self.home, self.dies = home, dies

    def fit(self, X, y):
        if os.getpid() == self.home:
            wait_until(Path("helped").exists)
        else:
            Path("helped").touch()
            if self.dies:
                os._exit(1)
        return super().fit(X, y)


@pytest.mark.parametrize("dies", [False, True])
def test_long_fits_get_help_and_survive_its_loss(dies, monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_SECONDS", 0)
    data = numeric("regression")
    assert_same(fitted(data, Waiting(os.getpid(), dies), Budget(2)), loop(data, Ridge()))
    assert (fits(), len(set(fitters()))) == (5, 1 if dies else 2)
    assert not any(psutil.pid_exists(pid) for pid in set(fitters()) - {os.getpid()})


def test_no_helper_starts_without_the_memory_for_it(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_SECONDS", 0)
    monkeypatch.setattr(workers, "_PROCESS_BYTES", psutil.virtual_memory().total)
    started = []
    monkeypatch.setattr(workers, "Helper", started.append)
    fitted(numeric("regression"), Logged(pause=0.2), Budget(2))
    assert (fits(), started) == (5, [])
