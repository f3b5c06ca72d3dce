"""Ordinary fits side by side. This process starts at once, and others join in if the work lasts.

They are processes and not threads, because many estimators hold the interpreter's lock, and
liblinear and libsvm share one random generator between threads.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from oofkit.training.fold_model import Outcome
from oofkit.training.helper import Helper, Parcel
from oofkit.training.ordinary import fit_part
from oofkit.training.plan import Part, Plan
from oofkit.training.recipe import Budget, OutOfTimeError
from oofkit.training.shelf import Shelf

_WORTH_SECONDS = 1.5  # about what a process takes to start
_PROCESS_BYTES = 300 * 2**20


def run(
    plan: Plan,
    parts: Sequence[Part],
    shelf: Shelf,
    budget: Budget,
    advance: Callable[[float], None],
) -> None:
    lanes, threads = budget.lanes(len(parts))
    missing = deque(part for part in parts if not shelf.has(part))
    crew = _Crew(plan, missing, shelf, threads, advance)
    for place in range(1, min(lanes, len(missing))):
        threading.Thread(target=crew.help, args=(place,), daemon=True).start()
    try:
        while part := crew.next_part():
            if budget.seconds_left < crew.pace * (len(crew.queue) + 1) / lanes:
                raise OutOfTimeError
            crew.fit_here(part)
    finally:
        crew.dismiss()


class _Crew:
    """One queue of parts. What a helper fails at, or dies of, is left for this process to do."""

    def __init__(
        self,
        plan: Plan,
        queue: deque[Part],
        shelf: Shelf,
        threads: int,
        advance: Callable[[float], None],
    ) -> None:
        self.plan, self.queue, self.shelf, self.threads = plan, queue, shelf, threads
        self.advance = advance
        self.pace = 0.0
        self._changed = threading.Condition()
        self._over = threading.Event()
        self._away = 0
        self._helpers: list[Helper] = []
        self._began, self._memory = time.perf_counter(), psutil.Process().memory_info().rss

    def next_part(self) -> Part | None:
        with self._changed:
            while self._away and not self.queue:
                self._changed.wait(0.2)  # an endless wait would hide Ctrl-C on Windows
            return self.queue.popleft() if self.queue else None

    def fit_here(self, part: Part) -> None:
        self._began = time.perf_counter()
        fit_part(self.plan, part, self.threads, self.shelf)
        # The quickest so far, since the first fit also pays for imports.
        self.pace = min(self.pace or float("inf"), time.perf_counter() - self._began)
        self.advance(1)

    def dismiss(self) -> None:
        with self._changed:
            self._over.set()
        while self._helpers:
            self._helpers.pop().end()

    def help(self, place: int) -> None:
        while not self._over.wait(0.25):
            pace = self.pace or time.perf_counter() - self._began
            if pace * (len(self.queue) + 1 - place) > _WORTH_SECONDS and len(self.queue) >= place:
                with suppress(Exception):
                    self._serve(place)
                return

    def _serve(self, place: int) -> None:
        job = Parcel((self.plan, self.threads, self.shelf.folder, self.shelf.keep_models))
        grown = psutil.Process().memory_info().rss - self._memory
        if psutil.virtual_memory().available < (place + 1) * (_PROCESS_BYTES + job.size + grown):
            return
        with self._changed:
            if self._over.is_set():
                return
            self._helpers.append(helper := Helper(job))
            ready = helper.submit(bool)  # no part waits for a process that is still starting
        self._result(ready)
        while part := self._claim():
            try:
                self.shelf.outcomes[part] = self._result(helper.submit(_fit_there, part))
                self.advance(1)
            finally:
                self._release(part)

    def _result(self, future: Future[Any]) -> Any:
        while not self._over.is_set() and not wait([future], 0.2).done:
            continue
        return future.result(0)

    def _claim(self) -> Part | None:
        with self._changed:
            if self._over.is_set() or not self.queue:
                return None
            self._away += 1
            return self.queue.popleft()

    def _release(self, part: Part) -> None:
        with self._changed:
            if not self.shelf.has(part):
                self.queue.appendleft(part)
            self._away -= 1
            self._changed.notify()


def _fit_there(job: tuple[Plan, int, Path | None, bool], part: Part) -> Outcome:
    plan, threads, folder, keep_models = job
    return fit_part(plan, part, threads, Shelf(folder, keep_models))
