"""Where trials are trained: in processes that can be ended at any moment, or on a cluster."""

import logging
import os
import signal
import tempfile
import warnings
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from unittest.mock import patch

from joblib.externals import loky
from joblib.externals.loky.backend import resource_tracker

from oofkit.errors import OofkitError
from oofkit.portfolio.candidates import Trial
from oofkit.presets.design import Problem
from oofkit.progress import log
from oofkit.store import Store
from oofkit.training import Budget, Trained
from oofkit.training.helper import Helper, Parcel


class Workers(Protocol):
    @property
    def slots(self) -> int:
        """How many trials can run at once."""

    @property
    def threads(self) -> int:
        """How many threads each trial has."""

    def start(self, trial: Trial, deadline: float | None) -> None: ...

    def wait(self, seconds: float) -> list[Trial]:
        """The trials that have ended, as soon as there is one."""

    def result(self, trial: Trial) -> Trained:
        """An ended trial's stored model, or its error."""

    def cancel(self, trial: Trial) -> None: ...

    def close(self) -> None: ...


class Processes:
    """Helper processes on this machine."""

    def __init__(self, store: Store, problem: Problem, slots: int, threads: int) -> None:
        self.slots, self.threads = slots, threads
        self._setting = Parcel((store.path, problem))
        self._scratch = tempfile.TemporaryDirectory(prefix="oofkit-", ignore_cleanup_errors=True)
        self._idle: list[Helper] = []
        self._busy: dict[Trial, tuple[Helper, Future[Trained]]] = {}
        # The tracker frees the locks of a worker that we end, and would warn of that as a leak.
        with patch.dict(os.environ, PYTHONWARNINGS="ignore"):
            resource_tracker.ensure_running()

    def start(self, trial: Trial, deadline: float | None) -> None:
        helper = self._idle.pop() if self._idle else self._helper()
        self._busy[trial] = helper, helper.submit(_train, trial, Budget(self.threads, deadline))

    def _helper(self) -> Helper:
        # Libraries size their thread pools as they load, before any limit could be set.
        pools = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OOFKIT_THREADS")
        env = dict.fromkeys(pools, str(self.threads))
        # A worker that we end cannot remove its own temporary files.
        return Helper(self._setting, env | {"TMPDIR": self._scratch.name})

    def wait(self, seconds: float) -> list[Trial]:
        wait([future for _, future in self._busy.values()], seconds, FIRST_COMPLETED)
        return [trial for trial, (_, future) in self._busy.items() if future.done()]

    def result(self, trial: Trial) -> Trained:
        helper, future = self._busy.pop(trial)
        error = future.exception()
        if isinstance(error, loky.BrokenProcessPool):
            helper.end()
            raise OofkitError("Its process died, most likely for lack of memory.")
        self._idle.append(helper)
        if error is None or isinstance(error, OofkitError):
            return future.result()
        raise OofkitError(f"It failed with {error!r:.300}.") from error

    def cancel(self, trial: Trial) -> None:
        self._busy.pop(trial)[0].end()

    def close(self) -> None:
        for trial in list(self._busy):
            self.cancel(trial)
        while self._idle:
            self._idle.pop().end()
        self._scratch.cleanup()


class Remote:
    """The workers of a Dask cluster."""

    threads = 1

    def __init__(self, store: Store, problem: Problem, cluster: Any) -> None:
        self._store, self._problem, self._cluster = store, problem, cluster
        self._busy: dict[Trial, tuple[Any, Any]] = {}

    @property
    def slots(self) -> int:
        return max(int(self._cluster.slots), 1)

    def start(self, trial: Trial, deadline: float | None) -> None:
        job = trial.job(self._store, self._problem)
        self._busy[trial] = job, self._cluster.submit(job, deadline)

    def wait(self, seconds: float) -> list[Trial]:
        done = self._cluster.first_done([future for _, future in self._busy.values()], seconds)
        return [trial for trial, (_, future) in self._busy.items() if future in done]

    def result(self, trial: Trial) -> Trained:
        trained: Trained = self._cluster.receive(*self._busy.pop(trial))
        return trained

    def cancel(self, trial: Trial) -> None:
        self._busy.pop(trial)[1].cancel()

    def close(self) -> None:
        for trial in list(self._busy):
            self.cancel(trial)


def _train(setting: tuple[Path, Problem], trial: Trial, budget: Budget) -> Trained:
    # The terminal and Ctrl-C are left to the parent.
    log.setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    path, problem = setting
    trained = trial.job(_store_at(path), problem).run(budget)
    return replace(trained, artifact=None)  # it is in the store by now


_store_at = cache(Store)  # which reads the folds once
