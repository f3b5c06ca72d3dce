"""Loading many models into the two tables of the second level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.errors import OofkitError
from oofkit.store.folder import Entry, Store


@dataclass(frozen=True, eq=False, repr=False)
class Matrices:
    """``oof`` and ``test`` as ``(members, rows, width)``, in the row order of the store's folds.

    ``oof`` holds the validated rows only. ``unusable`` gives the reason against each model that
    was asked for and could not be read.
    """

    entries: list[Entry]
    oof: Floats
    test: Floats
    unusable: dict[str, str]


def load_matrices(
    store: Store, entries: Sequence[Entry], dtype: DTypeLike = np.float32
) -> Matrices:
    """Read and verify the models side by side, straight into their place."""
    folds = store.folds
    rows = slice(None) if folds.validated.all() else np.flatnonzero(folds.validated)
    oof = np.empty((len(entries), int(folds.validated.sum()), folds.task.width), dtype)
    test = np.empty((len(entries), folds.n_test, folds.task.width), dtype)

    def load(index: int) -> str | None:
        try:
            artifact = store.read(entries[index])
        except OofkitError as error:
            return str(error)
        oof[index], test[index] = artifact.oof[rows], artifact.test
        return None

    faults = threads.each(load, range(len(entries)))
    kept = [index for index, fault in enumerate(faults) if fault is None]
    for place, index in enumerate(kept):  # close the gaps in place: a copy would double the memory
        if place != index:
            oof[place], test[place] = oof[index], test[index]
    unusable = {entry.name: fault for entry, fault in zip(entries, faults, strict=True) if fault}
    return Matrices([entries[i] for i in kept], oof[: len(kept)], test[: len(kept)], unusable)
