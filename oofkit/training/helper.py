"""A worker process that holds a table, can be ended at any moment, and never outlives its owner."""

import os
import pickle
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import cloudpickle
import psutil
from joblib.externals.loky import ProcessPoolExecutor

R = TypeVar("R")


class Parcel:
    """Content in a file, which is many times faster than a pipe. It lasts as long as this does."""

    def __init__(self, content: object) -> None:
        with tempfile.NamedTemporaryFile(prefix="oofkit-", delete=False) as file:
            self.path = Path(file.name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            cloudpickle.dump(content, file, pickle.HIGHEST_PROTOCOL)
            self.size = file.tell()


class Helper:
    """It has an executor to itself, since ending a process would break a shared pool.

    loky replaces a process whose memory has grown by 300 MB, as it does after a large forest. So
    every task names the parcel, and whichever process gets it opens that once.
    """

    def __init__(self, parcel: Parcel, env: dict[str, str] | None = None) -> None:
        warnings.filterwarnings("ignore", "A worker stopped while", UserWarning, r".*loky")
        self._parcel, self._executor = parcel, ProcessPoolExecutor(1, env=env)

    def submit(self, task: Callable[..., R], *arguments: object) -> Future[R]:
        """Call ``task`` there, with the parcel's content and then the arguments."""
        future = self._executor.submit(_call, os.getpid(), self._parcel.path, task, *arguments)
        return cast(Future[R], future)

    def end(self) -> None:
        self._executor.shutdown(kill_workers=True)


_held: list[Any] = []


def _call(owner: int, parcel: Path, task: Callable[..., R], *arguments: object) -> R:
    if not _held:
        threading.Thread(target=_follow, args=(psutil.Process(owner), parcel), daemon=True).start()
        with parcel.open("rb") as file:
            _held.append(pickle.load(file))
    return task(_held[0], *arguments)


def _follow(owner: Any, parcel: Path) -> None:
    """End with the owner, however that one ends, and remove what a kill kept it from removing."""
    with suppress(psutil.Error):
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    with suppress(OSError):
        parcel.unlink()
    os._exit(1)
