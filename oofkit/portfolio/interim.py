"""Keeping an ensemble and a submission up to date while the models arrive."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from numba.core import event

from oofkit.combining import Combined
from oofkit.folds import Folds

_REST = 10  # times as long as an update took, before the next: most of the time is for training


class Interim:
    """Runs ``update`` on a thread, so that no worker waits for it to be given its next trial."""

    def __init__(self, update: Callable[[], Combined], folds: Folds) -> None:
        self._update = update
        self._thread = ThreadPoolExecutor(1)
        self._running: Future[Combined] | None = None
        self._next = 0.0
        self._seconds = 0.3 + 1.5e-6 * (folds.n_train + folds.n_test) * folds.task.width
        self.members: list[str] = []
        self.latest: Combined | None = None

    def seconds_for(self, members: int) -> float:
        """About how long an update would take."""
        return self._seconds * (members + 3) / (len(self.members) + 3)

    def poll(self, members: list[str], until: float) -> bool:
        """Start an update if one is due and can end by ``until``. True when one has just ended."""
        if self._running is not None:
            return self._running.done() and self._collect()
        now = time.time()
        is_due = members != self.members and now >= self._next
        if is_due and now + 2 * self.seconds_for(len(members)) < until:
            self._running = self._thread.submit(self._timed, members)
        return False

    def finish(self, members: list[str]) -> Combined:
        self._thread.shutdown()
        self._collect()
        return self.latest if self.latest and members == self.members else self._update()

    def _collect(self) -> bool:
        running, self._running = self._running, None
        if running is not None:
            self.latest = running.result()
        return running is not None

    def _timed(self, members: list[str]) -> Combined:
        start = time.time()
        compiling: list[float] = []  # which happens once, and says nothing of the next update
        with event.install_timer("numba:compiler_lock", compiling.append):
            combined = self._update()
        self._seconds, self.members = time.time() - start - sum(compiling), members
        self._next = time.time() + _REST * self._seconds
        return combined
