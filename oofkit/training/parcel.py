"""Handing a table to worker processes through a file, which is many times faster than a pipe."""

import pickle
import tempfile
import weakref
from pathlib import Path
from typing import Generic, TypeVar, cast

import cloudpickle

T = TypeVar("T")


class Parcel(Generic[T]):
    """It pickles as a path. The file lasts as long as the sender keeps the parcel."""

    def __init__(self, content: T) -> None:
        with tempfile.NamedTemporaryFile(prefix="oofkit-", delete=False) as file:
            self._path = Path(file.name)
            weakref.finalize(self, self._path.unlink, missing_ok=True)
            cloudpickle.dump(content, file, pickle.HIGHEST_PROTOCOL)
            self.size = file.tell()

    def open(self) -> T:
        with self._path.open("rb") as file:
            return cast(T, pickle.load(file))
