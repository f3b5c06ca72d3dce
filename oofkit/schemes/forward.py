"""Folds forward in time. Rows of one moment always stay together."""

import numpy as np

from oofkit.arrays import Array, Ints
from oofkit.errors import OofkitError, count


def forward(time: Array, k: int, gap: float) -> tuple[Ints, Ints]:
    """Each row's fold, and the first fold that trains on it. The first block only trains.

    Without ties, the blocks are those of scikit-learn's ``TimeSeriesSplit``.

    >>> [part.tolist() for part in forward(np.arange(6), 2, gap=1)]
    [[-1, -1, 0, 0, 1, 1], [0, 1, 1, 2, 2, 2]]
    """
    size = len(time) // (k + 1)
    return _cut(time, len(time) - size * np.arange(k, 0, -1), gap)


def last_share(time: Array, share: float, gap: float) -> tuple[Ints, Ints]:
    """One fold of the latest rows."""
    return _cut(time, np.array([len(time) - max(round(share * len(time)), 1)]), gap)


def _cut(time: Array, rows_before: Ints, gap: float) -> tuple[Ints, Ints]:
    moments, counts = np.unique(time, return_counts=True)
    k = len(rows_before)
    if len(moments) <= k:
        raise OofkitError(
            f"The time column has {count(len(moments), 'different value')}, too few for "
            f"{count(k, 'fold')} forward in time. Give fewer with --folds, or another --time."
        )
    at = np.searchsorted(np.cumsum(counts) - counts / 2, rows_before)
    # Where many rows share a moment, several cuts fall on it. Each block needs one of its own.
    steps = np.arange(k)
    at = np.maximum.accumulate(np.clip(at - steps, 1, len(moments) - k)) + steps
    starts = moments[at]
    trains_from = np.searchsorted(starts - gap if gap else starts, time, side="right")
    if trains_from.min() > 0:
        raise OofkitError(
            "The gap leaves the first fold no rows to train on. Give a shorter --gap, or fewer "
            "--folds."
        )
    fold = np.searchsorted(starts, time, side="right") - 1
    return fold.astype(np.int16), trains_from.astype(np.int16)
