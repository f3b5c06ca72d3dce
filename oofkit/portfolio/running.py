"""Setting a run up, and seeing it through to its submission."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from oofkit import threads
from oofkit.combining import Combined, Request, combine
from oofkit.errors import OofkitError
from oofkit.portfolio.candidates import TAG, Trial, read_candidates, trial_named
from oofkit.portfolio.finished import OUT_OF_TIME, Finished
from oofkit.portfolio.interim import Interim
from oofkit.portfolio.planner import Planner
from oofkit.portfolio.schedule import Schedule
from oofkit.portfolio.workers import Processes, Remote, Workers
from oofkit.presets.design import Problem
from oofkit.store import Entry, Store
from oofkit.submission import submit, write
from oofkit.training.saved import Saved

_PROCESS_BYTES = 2**30  # for a worker's libraries and models
_TABLE_COPIES = 12  # that a worker may hold: encoded, scaled, and cut into folds
_MOST_PROCESSES = 16


@dataclass(frozen=True)
class Order:
    """What was asked for. ``start`` is when the clock began, which is before the data was read."""

    start: float
    time_limit: float | None
    path: Path
    candidates: Path | None
    cluster: Any
    slug: str | None

    @property
    def end(self) -> float:
        return self.start + (self.time_limit or math.inf)


def run(store: Store, problem: Problem, order: Order) -> Finished:
    planner = Planner(read_candidates(order.candidates, problem), problem)
    publisher = _Publisher(store, problem, order.path, _resume(store, problem, planner))
    interim = Interim(publisher.update, problem.data.folds)
    with _workers(store, problem, planner, order) as workers:
        schedule = Schedule(planner, workers, interim, publisher.members(), order.start, order.end)
        interrupted = True
        with suppress(KeyboardInterrupt):
            schedule.run()
            interrupted = False
    if not schedule.members:
        raise KeyboardInterrupt if interrupted else _nothing_finished(schedule, order)
    ensemble = interim.finish(schedule.members)
    submitted = submit(store, problem.metric, ensemble, order.path, order.slug)
    tally = (time.time() - order.start, schedule.trained, schedule.skipped, interrupted)
    return Finished(ensemble.score, *tally, ensemble, submitted)


class _Publisher:
    """Combines whatever is in the store, teammates' models too, and writes the submission."""

    def __init__(self, store: Store, problem: Problem, path: Path, stale: set[str]) -> None:
        self._store, self._metric, self._path, self._stale = store, problem.metric, path, stale
        self._earlier = set(store.scan().by_hash)
        self._last: Combined | None = None

    def members(self) -> list[str]:
        base = (entry for entry in self._store.scan().current if not entry.meta.is_ensemble)
        return [entry.name for entry in base if entry.meta.hash not in self._stale]

    def update(self) -> Combined:
        store, last = self._store, self._last
        self._last = combined = combine(store, self._metric, Request(self.members()))
        write(self._path, store.read(store.find(combined.name)), self._metric)
        # An hour's run would otherwise leave a hundred ensembles that no one has asked for.
        if last and last.hash != combined.hash and last.hash not in self._earlier:
            with suppress(OofkitError):
                store.remove(f"{last.name}@{last.hash[:8]}")
        return combined


def _resume(store: Store, problem: Problem, planner: Planner) -> set[str]:
    """Tell the planner of earlier runs' models, and return the hashes of those out of date."""
    stale = set()
    for entry in store.scan().current:
        trial = trial_named(entry.name, planner.candidates) if TAG in entry.meta.tags else None
        if trial and _is_current(entry, trial, store, problem):
            planner.begin(trial)
            if entry.meta.seconds and "cut_short" not in entry.meta.params:
                planner.costs.observe(trial, entry.meta.seconds)
        elif trial:
            stale.add(entry.meta.hash)
    return stale


def _is_current(entry: Entry, trial: Trial, store: Store, problem: Problem) -> bool:
    is_teammates = not Saved(store, entry.meta.hash).folder.exists()
    return is_teammates or trial.job(store, problem).made(entry)


@contextmanager
def _workers(store: Store, problem: Problem, planner: Planner, order: Order) -> Iterator[Workers]:
    if order.cluster is None:
        slots = _processes(problem, planner, order)
        with closing(Processes(store, problem, slots, threads.budget() // slots)) as processes:
            yield processes
    else:
        from oofkit.training.cluster import connect

        with connect(order.cluster) as cluster, closing(Remote(store, problem, cluster)) as remote:
            yield remote


def _processes(problem: Problem, planner: Planner, order: Order) -> int:
    """Whole models side by side waste nothing. A large table needs all cores for one at a time."""
    cores, data = threads.budget(), problem.data
    table = int(data.X.memory_usage().sum() + data.X_test.memory_usage().sum())
    room = psutil.virtual_memory().available // (_PROCESS_BYTES + _TABLE_COPIES * table)
    trial = planner.quickest()
    quickest = planner.costs.seconds(trial) if trial else 0.0
    in_time = cores * (order.time_limit or 240) / max(4 * quickest, 1e-9)
    most = max(1, int(min(cores, room, in_time, _MOST_PROCESSES)))
    return max(range(1, most + 1), key=lambda slots: (cores // slots * slots, slots))


def _nothing_finished(schedule: Schedule, order: Order) -> OofkitError:
    planner, workers = schedule.planner, schedule.workers
    trial = planner.quickest()
    if trial is None or (not schedule.skipped and order.time_limit is None):
        return OofkitError("No candidate is left to train. Turn one on, with `always = true`.")
    if faults := [f"{n}: {why}" for n, why in schedule.skipped.items() if why != OUT_OF_TIME]:
        return OofkitError(f"No model could be trained. {faults[0]}")
    seconds = planner.costs.seconds(trial) / workers.threads
    enough = max(2 * (schedule.began - order.start + seconds) + 15, 2 * (order.time_limit or 0))
    return OofkitError(
        f"No model could finish in {order.time_limit:g} s. `--time-limit "
        f"{math.ceil(enough / 10) * 10}` should do, and goes on from the folds that were finished."
    )
