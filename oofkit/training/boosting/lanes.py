"""Threads that work on a group of folds, and all end at the first error or Ctrl-C."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from oofkit.training.fold_model import blamed
from oofkit.training.ordinary import thread_limit
from oofkit.training.plan import Part, Plan

R = TypeVar("R")


class Lanes:
    def __init__(self, plan: Plan, count: int, threads: int) -> None:
        self.plan, self.count, self.threads = plan, count, threads
        self.broken = threading.Event()

    def each(self, work: Callable[[Part], R], parts: Sequence[Part]) -> dict[Part, R]:
        queue, results = list(reversed(parts)), {}

        def do(part: Part) -> None:
            results[part] = work(part)

        self.share(lambda _busy: queue.pop() if queue else None, do)
        return {part: results[part] for part in parts}

    def share(
        self, choose: Callable[[set[Part]], Part | None], work: Callable[[Part], None]
    ) -> None:
        """Work on the part that ``choose`` picks, given those in hand, until it has none left."""
        busy: set[Part] = set()
        changed = threading.Condition()

        def claim() -> Part | None:
            with changed:
                while not self.broken.is_set() and (part := choose(busy)) is None and busy:
                    changed.wait()
                if self.broken.is_set() or part is None:
                    return None
                busy.add(part)
                return part

        def lane() -> None:
            with thread_limit(self.threads):  # OpenMP's limit is each thread's own
                while part := claim():
                    try:
                        with blamed(self.plan, part):
                            work(part)
                    except BaseException:
                        self.broken.set()
                        raise
                    finally:
                        with changed:
                            busy.remove(part)
                            changed.notify_all()

        self._run(lane)

    def _run(self, lane: Callable[[], None]) -> None:
        if self.count == 1:
            return lane()
        with thread_limit(self.threads), ThreadPoolExecutor(self.count) as pool:
            try:
                running = [pool.submit(lane) for _ in range(self.count)]
                while wait(running, 0.2, FIRST_EXCEPTION).not_done and not self.broken.is_set():
                    continue
            except BaseException:
                self.broken.set()
                raise
        for future in running:
            future.result()
