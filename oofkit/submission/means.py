"""Averaging submissions that hold numbers. An array's first axis is the file."""

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.errors import OofkitError, count, few
from oofkit.metrics import Metric, ranks
from oofkit.submission.building import valid_range
from oofkit.submission.guessing import are_class_columns
from oofkit.tables import Table


def mean_of(
    sheets: list[Table], share: Floats, metric: Metric | None, rank: bool
) -> tuple[Floats, list[str]]:
    """The weighted mean of aligned tables, by value or by rank, and what is to be said of it."""
    values, notes = np.stack(threads.each(_numbers, sheets)), []
    if rank and metric is not None and metric.reads == "order":
        return mean_rank(values, share), [f"It holds ranks, which is all that {metric.name} reads."]
    low, high = (-np.inf, np.inf) if metric is None else valid_range(metric)
    if high == 1:
        _check_probabilities(sheets, values)
    has_classes = _has_class_columns(metric, values)
    if has_classes:
        off = [
            s.name for s, v in zip(sheets, values, strict=True) if abs(v.sum(1) - 1).max() > 1e-4
        ]
        notes += [f"The rows of {few(off)} were scaled to sum to 1."] if off else []
        values = _summing_to_one(values)
    mean = mean_value(values, share)
    if rank:
        mean = on_scale_of(mean_rank(values, share), mean)
        notes.append("The ranks were put back on the scale of the files' own values.")
    # Rounding can take a mean just past the numbers that it is the mean of.
    mean = np.clip(mean, max(low, values.min()), min(high, values.max()))
    return _summing_to_one(mean) if has_classes else mean, notes


def mean_value(values: Floats, weights: Floats) -> Floats:
    mean: Floats = np.tensordot(weights, values, axes=1)
    return mean


def mean_rank(values: Floats, weights: Floats) -> Floats:
    """The mean of each file's ranks within a column, which lies between 0 and 1."""
    return mean_value(np.stack([ranks(table) for table in values]), weights)


def on_scale_of(order: Floats, values: Floats) -> Floats:
    """Numbers that are spread as each column of ``values`` is, and ranked exactly as ``order``.

    >>> on_scale_of(np.array([[0.9], [0.1], [0.5]]), np.array([[10.0], [20.0], [70.0]])).ravel()
    array([70., 10., 20.])
    """
    columns = []
    for place, column in zip(ranks(order).T, values.T, strict=True):
        distinct, counts = np.unique(column, return_counts=True)
        # A line through the distinct values keeps rising where the values themselves are tied.
        centres = (counts.cumsum() - counts / 2) / len(column)
        centres[[0, -1]] = 0.5 / len(column), 1 - 0.5 / len(column)
        columns.append(np.interp(place, centres, distinct))
    return np.column_stack(columns)


def _has_class_columns(metric: Metric | None, values: Floats) -> bool:
    if metric is None:
        return are_class_columns(values)
    return values.shape[2] > 1 and not metric.task.has_many_targets


def _summing_to_one(values: Floats) -> Floats:
    sums = values.sum(axis=-1, keepdims=True)
    even = np.full(values.shape, 1 / values.shape[-1])
    scaled: Floats = np.divide(values, sums, out=even, where=sums > 0)
    return scaled


def _numbers(sheet: Table) -> Floats:
    values = np.column_stack([sheet.numbers(name) for name in sheet.names]).astype(np.float64)
    if missing := int(np.count_nonzero(~np.isfinite(values).all(axis=1))):
        raise OofkitError(
            f"{sheet.name} has missing or infinite predictions in {count(missing, 'row')}. Mend "
            "it or leave it out."
        )
    return values


def _check_probabilities(sheets: list[Table], values: Floats) -> None:
    for sheet, table in zip(sheets, values, strict=True):
        if table.min() < -1e-6 or table.max() > 1 + 1e-6:
            raise OofkitError(
                f"{sheet.name} has values from {table.min():.4g} to {table.max():.4g}, which are "
                "not probabilities. Leave it out or, for a metric of order, average with --rank."
            )
