"""Tables as the frames that models take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import threads
from oofkit.errors import OofkitError, count, few
from oofkit.progress import note
from oofkit.project.identity import unique_ids
from oofkit.project.inputs import Inputs
from oofkit.project.settings import Settings
from oofkit.tables import Table
from oofkit.tables.dates import DateOrder
from oofkit.tables.kinds import Column, Kind, read_column

_MOST_REMARKS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """New rows: their ids, and their features with the dtypes that the models were fitted on."""

    ids: pa.Array
    X: pd.DataFrame


def frames(
    inputs: Inputs, names: Sequence[str], order: DateOrder | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Train's and test's features, with one vocabulary for both."""
    tables = inputs.train, inputs.test
    columns = threads.each(lambda name: read_column(tables, name, order), names)
    _tell(columns)
    arrays = {name: _array(column) for name, column in zip(names, columns, strict=True)}
    n_train, n_test = (table.n_rows for table in tables)
    return (
        _frame({name: array[:n_train] for name, array in arrays.items()}, n_train),
        _frame({name: array[n_train:] for name, array in arrays.items()}, n_test),
    )


def rows_like(table: Table, like: pd.DataFrame, settings: Settings) -> Rows:
    """Categories that ``like`` does not know come after those it does, which keep their codes."""
    if lacking := [name for name in like if not table.find(name)]:
        raise OofkitError(
            f"{table.name} lacks {count(len(lacking), 'column')} that the models use: "
            f"{few(lacking, 8)}. It needs the columns of the test table."
        )
    columns = threads.each(
        lambda name: read_column([table], name, settings.dates, _kind(like[name])), like.columns
    )
    _tell(columns)
    arrays = {name: _as(column, like[name]) for name, column in zip(like, columns, strict=True)}
    return Rows(unique_ids(table, settings.id or None), _frame(arrays, table.n_rows))


def _kind(series: pd.Series) -> Kind:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category"
    return "date" if series.dtype.kind == "M" else "number"


def _as(column: Column, like: pd.Series) -> Any:
    if column.levels is None:
        is_float = like.dtype.kind == "f"
        return column.values.astype(like.dtype, copy=False) if is_float else column.values
    known = pa.array(like.cat.categories.to_numpy(object), pa.string())
    levels = pc.unique(pa.concat_arrays([known, column.levels]))
    codes = np.append(pc.index_in(column.levels, value_set=levels).to_numpy(), -1)
    return _array(Column("category", codes[column.values], levels))


def _array(column: Column) -> Any:
    if column.levels is None:
        return column.values
    dtype = pd.CategoricalDtype(pd.Index(column.levels.to_pandas()))
    return pd.Categorical.from_codes(column.values, dtype=dtype, validate=False)


def _frame(arrays: dict[str, Any], rows: int) -> pd.DataFrame:
    """Wide tables get one block a dtype, without which pandas warns when a column is added."""
    return pd.DataFrame(arrays, index=pd.RangeIndex(rows), copy=len(arrays) > 50)


def _tell(columns: Sequence[Column]) -> None:
    remarks = [column.remark for column in columns if column.remark]
    for remark in remarks[:_MOST_REMARKS]:
        note(remark)
    if len(remarks) > _MOST_REMARKS:
        note(f"{count(len(remarks) - _MOST_REMARKS, 'more column')} mix text with other values.")
