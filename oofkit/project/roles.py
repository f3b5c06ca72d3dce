"""Train's columns that play a part beside the features: weight, group, time and side columns."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Array, Floats, Ints
from oofkit.errors import OofkitError, count, few
from oofkit.project.moments import as_dates, days, in_steps
from oofkit.project.problem import Problem
from oofkit.tables import Table
from oofkit.tables.dates import DateOrder
from oofkit.tables.kinds import Column, read_column


def weights(train: Table, name: str) -> Floats:
    values = train.numbers(name).astype(np.float64)
    if len(rows := np.flatnonzero(~np.isfinite(values) | (values < 0)) + 1):
        raise OofkitError(
            f"{train.name}: the weight {name!r} is missing, negative or infinite in "
            f"{count(len(rows), 'row')} (row {few(rows)}). Mend or delete those rows."
        )
    if not values.any():
        raise OofkitError(f"{train.name}: the weight {name!r} is 0 in every row. Check --weight.")
    return values


def groups(problem: Problem, spec: str) -> Ints:
    """Codes in the order of the values. Moments go by day, and a row without a value is alone.

    ``spec`` is a column, several with commas between, or ``duplicates`` for equal features.
    """
    train = problem.inputs.train
    if spec == "duplicates" and not train.find(spec) and problem.features:
        return _combined(_ranks(_keys(train, name).values) for name in problem.features)
    return _combined(_group_codes(_keys(train, name)) for name in _listed(train, spec))


def _listed(train: Table, spec: str) -> list[str]:
    return [spec] if train.find(spec) else [name.strip() for name in spec.split(",")]


def _keys(train: Table, name: str) -> Column:
    column = read_column([train], name, "dmy")  # either order tells the same days apart
    is_rounded = column.values.dtype.kind == "f" and (column.values > 2**53).any()
    return read_column([train], name, kind="category") if column.remark or is_rounded else column


def _group_codes(column: Column) -> Ints:
    values = days(column.values) if column.kind == "date" else column.values
    missing = column.missing
    codes = np.empty(len(values), np.int64)
    codes[~missing] = _ranks(values[~missing])
    codes[missing] = codes[~missing].max(initial=-1) + 1 + np.arange(missing.sum())
    return codes


def _combined(columns: Iterable[Ints]) -> Ints:
    return reduce(lambda a, b: _ranks(a * (b.max() + 1) + b), columns).astype(np.int32)


def _ranks(values: Array) -> Ints:
    """Each value's position among the different ones, found by hashing."""
    encoded = pc.dictionary_encode(pa.array(values), null_encoding="encode")
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ranks: Ints = np.argsort(order)[encoded.indices.to_numpy()]
    return ranks


def times(train: Table, spec: str, order: DateOrder | None) -> Column:
    """``spec`` is a column, or several of numbers with the largest unit first."""
    first, *others = columns = [_time(train, name, order) for name in _listed(train, spec)]
    if others and any(column.kind == "date" for column in columns):
        raise OofkitError(
            f"--time is {spec!r}, and several columns must all be numbers, as in year,month. "
            "Name the date alone."
        )
    return in_steps(columns) if others else as_dates(first)


def _time(train: Table, name: str, order: DateOrder | None) -> Column:
    column = read_column([train], name, order)
    if column.kind == "category":
        raise OofkitError(
            f"{train.name}: the time column {name!r} holds neither dates nor numbers, but text "
            f"such as {few(map(repr, train.text(name)[:2].to_pylist()))}. Name another with "
            "--time, or write it as in 2024-03-01."
        )
    if column.missing.all():
        raise OofkitError(f"{train.name}: the time column {name!r} is empty. Check --time.")
    return column


def side(train: Table, name: str, order: DateOrder | None) -> Array:
    column = read_column([train], name, order)
    if column.levels is None:
        return column.values
    codes = pa.array(column.values, mask=column.missing)
    words: Array = column.levels.take(codes).to_numpy(zero_copy_only=False)
    return words
