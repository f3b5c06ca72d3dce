"""One budget of threads for the whole process."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

from oofkit.errors import OofkitError

T = TypeVar("T")
R = TypeVar("R")


def budget() -> int:
    """How many threads to use: ``OOFKIT_THREADS``, or the cores this process may really use."""
    asked = os.environ.get("OOFKIT_THREADS")
    if not asked:
        return _cores()
    if not asked.isdecimal() or int(asked) < 1:
        raise OofkitError(f"OOFKIT_THREADS is {asked!r}. Set it to a whole number, 1 or more.")
    return int(asked)


@cache
def _cores() -> int:
    import joblib  # it knows about CPU affinity and containers' quotas

    return int(joblib.cpu_count())


def each(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """``function`` of every item, in order, computed side by side. It should release the GIL."""
    work = list(items)
    if len(work) < 2 or budget() == 1:
        return [function(item) for item in work]
    with ThreadPoolExecutor(budget()) as pool:
        return list(pool.map(function, work))


_turn = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread, from the first thread that enters until the last one leaves.

    Its threads spin while they wait for each other. Where a model is training on the other cores,
    that makes a series of small products ten times as slow.
    """
    global _holders
    with _turn:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _turn:
            _holders -= 1
            if not _holders:
                _limit.close()
