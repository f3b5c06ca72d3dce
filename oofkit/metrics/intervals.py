"""Whether one model is really better than another on the same rows."""

from dataclasses import dataclass

import numpy as np

from oofkit import threads
from oofkit.arrays import Array, Floats, Ints
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.metrics.crossfit import id_order, scrambled
from oofkit.metrics.metric import Metric, Truth, validated_rows

_BLOCKS = 40
_ROWS_TO_STAND_ALONE = 2_500  # in a block of this many, a metric is as good as linear in the rows
# Student's t at 97.5% for 1 to 4 degrees of freedom. From 5 on a series is exact to 0.1%.
_STUDENT = (12.706, 4.303, 3.182, 2.776)


@dataclass(frozen=True)
class Paired:
    """How much better one model scores than another, with a 95% interval.

    ``difference`` is positive where the first is better, whichever way the metric runs.
    ``error`` is its standard error, and ``clear`` says that the interval leaves out zero. Where
    there is no interval, as with a single group, its ends are NaN.
    """

    difference: float
    low: float
    high: float
    error: float
    clear: bool


def paired(metric: Metric, folds: Folds, a: Array, b: Array) -> Paired:
    """Compare two results of :func:`~oofkit.metrics.reading`, by a jackknife over blocks of rows.

    A group is never split between blocks, and under time folds a block is a stretch of rows.
    """
    truth, block = Truth.of(folds), _blocks(folds)
    count = int(block.max()) + 1

    def lead(rows: Ints | slice) -> float:
        part = truth[rows]
        try:
            return metric.sign * (metric.judge(part, a[rows]) - metric.judge(part, b[rows]))
        except OofkitError:  # a user's function that cannot score these rows
            return np.nan

    error = np.nan
    if np.bincount(block).min() >= _ROWS_TO_STAND_ALONE and folds.group is None:
        alone = threads.each(lambda k: lead(np.flatnonzero(block == k)), range(count))
        error = float(np.std(alone, ddof=1) / np.sqrt(count))
    if np.isnan(error):
        without = np.array(threads.each(lambda k: lead(np.flatnonzero(block != k)), range(count)))
        without = without[np.isfinite(without)]
        count, error = len(without), _jackknife(without)
    difference = lead(slice(None))
    reach = error * _student(max(count - 1, 1))
    # Rounding alone must not make a clear difference between two copies of a model.
    clear = abs(difference) > reach + 1e-7 * abs(metric.judge(truth, b))
    return Paired(difference, difference - reach, difference + reach, error, bool(clear))


def _jackknife(without: Floats) -> float:
    return float(np.sqrt((len(without) - 1) * without.var())) if len(without) > 1 else np.nan


def _student(freedom: int) -> float:
    if freedom <= len(_STUDENT):
        return _STUDENT[freedom - 1]
    return 1.95996 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3


def _blocks(folds: Folds) -> Ints:
    """The block of each validated row. Ids fix it, not the order of the rows."""
    rows, order = validated_rows(folds), id_order(folds)
    if folds.group is not None:
        _, first, unit = np.unique(folds.group[rows][order], return_index=True, return_inverse=True)
        dealt = (scrambled(first).argsort().argsort() % _BLOCKS)[unit]
    elif folds.is_forward:
        order = order[folds.fold[0][rows][order].argsort(kind="stable")]
        dealt = np.arange(len(order)) * min(_BLOCKS, len(order)) // len(order)
    else:  # each run of rows is dealt out from a different start, lest ids come in a pattern
        run, place = np.divmod(np.arange(len(order)), _BLOCKS)
        dealt = (place + (scrambled(run) % _BLOCKS).astype(np.int64) * (run > 0)) % _BLOCKS
    block = np.empty(len(order), np.int8)
    block[order] = dealt
    return block
