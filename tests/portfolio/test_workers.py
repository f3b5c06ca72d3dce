"""The processes that train a run's trials."""

import os
import time
from contextlib import closing
from dataclasses import dataclass

import pytest

from oofkit import OofkitError
from oofkit.portfolio.candidates import Trial, read_candidates
from oofkit.portfolio.workers import Processes
from oofkit.presets.design import Problem
from tests.example import example

pytestmark = pytest.mark.slow
hoard = []


@dataclass(frozen=True)
class Greedy(Trial):
    """Keeps more memory than loky lets a process keep, and names its process in its error."""

    def job(self, store, problem):
        hoard.append(b"x" * 400_000_000)
        time.sleep(1.1)  # loky looks once a second
        raise RuntimeError(os.getpid())


def finish(processes, trial):
    processes.start(trial, None)
    assert processes.wait(120) == [trial]
    return processes.result(trial)


def test_trials_go_on_after_an_unforeseen_error_and_in_a_replaced_process():
    comp = example()
    problem = Problem(comp.data, comp.metric)
    knn = next(c for c in read_candidates(None, problem) if c.name == "knn")
    errors = set()
    with closing(Processes(comp.store, problem, 1, 1)) as processes:
        for _ in range(3):
            with pytest.raises(OofkitError, match="failed with RuntimeError") as caught:
                finish(processes, Greedy(knn))
            errors.add(str(caught.value))
        assert len(errors) == 2  # two processes
        assert finish(processes, Trial(knn)).name == "run_knn"
