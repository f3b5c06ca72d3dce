"""Train's columns that play a part beside the features: weight, group, time and side columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.errors import OofkitError, count, few
from oofkit.project.structure import days
from oofkit.tables import Table
from oofkit.tables.dates import DateOrder
from oofkit.tables.kinds import Column, read_column


def weights(train: Table, name: str) -> Floats:
    values = train.numbers(name).astype(np.float64)
    bad = ~np.isfinite(values) | (values < 0)
    _refuse(bad, train, f"the weight {name!r} is missing, negative or infinite")
    if not values.any():
        raise OofkitError(f"{train.name}: the weight {name!r} is 0 in every row. Check --weight.")
    return values


def groups(train: Table, spec: str, order: DateOrder | None) -> Ints:
    """Codes in the order of the values. Moments go by day, and a row without a value is alone."""
    if train.find(spec) is None and train.has_ids(spec):
        train = Table(train.name, {spec: pa.chunked_array([train.ids(spec).cast(pa.string())])})
    column = read_column([train], spec, order or "dmy")  # the same days in either order
    if column.remark or (column.values.dtype.kind == "f" and np.nanmax(column.values) > 2**53):
        column = read_column([train], spec, kind="category")  # numbers would merge some groups
    values = days(column.values) if column.kind == "date" else column.values
    missing = column.missing
    known = pc.dictionary_encode(pa.array(values[~missing]))
    rank = np.argsort(np.argsort(known.dictionary.to_numpy()))
    codes = np.empty(len(values), np.int32)
    codes[~missing] = rank[known.indices.to_numpy()]
    codes[missing] = len(rank) + np.arange(missing.sum())
    return codes


def times(train: Table, name: str, order: DateOrder | None) -> Column:
    column = read_column([train], name, order)
    if column.kind == "category":
        raise OofkitError(
            f"{train.name}: the time column {name!r} holds neither dates nor numbers, but text "
            f"such as {few(map(repr, train.text(name)[:2].to_pylist()))}. Name another with "
            "--time, or write it as in 2024-03-01."
        )
    _refuse(column.missing, train, f"the time {name!r} is missing")
    return column


def side(train: Table, name: str, order: DateOrder | None) -> Array:
    column = read_column([train], name, order)
    if column.levels is None:
        return column.values
    codes = pa.array(column.values, mask=column.missing)
    words: Array = column.levels.take(codes).to_numpy(zero_copy_only=False)
    return words


def _refuse(bad: Mask, train: Table, what: str) -> None:
    if bad.any():
        rows = np.flatnonzero(bad) + 1
        raise OofkitError(
            f"{train.name}: {what} in {count(len(rows), 'row')} (row {few(rows)}). Mend or "
            "delete those rows."
        )
