"""One way in for CSV, Parquet, NumPy files and frames."""

import io
import math
import os
from contextlib import suppress
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib import format as npy

from oofkit import limits
from oofkit.arrays import Array
from oofkit.errors import OofkitError
from oofkit.tables.delimited import read_delimited
from oofkit.tables.sources import Source, members_of, source_of
from oofkit.tables.table import Table, check_width

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq")
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".p")
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".feather", ".h5", ".7z", ".rar")


def read_table(what: Any, encoding: str | None = None, *, name: str = "The table") -> Table:
    r"""A CSV, Parquet or .npy file, packed or not, or a frame, series or array called ``name``.

    >>> from pathlib import Path
    >>> _ = Path("oof.csv").write_text("ID;Pred\n007;0,25\n008;0,5\n")
    >>> table = read_table("oof.csv")
    >>> table.ids("id").to_pylist(), table.numbers("pred").tolist()
    (['007', '008'], [0.25, 0.5])
    """
    if isinstance(what, Table):
        return what
    if not isinstance(what, str | os.PathLike | Source):
        return _from_memory(what, name)
    source = source_of(what)
    if source.suffix in (".npy", ".npz"):
        arrays = read_arrays(source)
        if len(arrays) != 1:
            raise OofkitError(f"{source.name} holds {len(arrays)} arrays. Save the one alone.")
        return _from_array(arrays.popitem()[1], source.name)
    _check_format(source)
    with source.open() as file:
        if source.suffix in (".parquet", ".pq") or file.read_at(min(4, file.size()), 0) == b"PAR1":
            return _from_parquet(file, source.name)
        file.seek(0)
        return read_delimited(file, source.name, encoding)


def read_arrays(path: str | os.PathLike[str] | Source) -> dict[str, Array]:
    """The arrays of a .npz file by key, or that of a .npy file by its stem. Never unpickles."""
    source = source_of(path)
    parts = members_of(source) if source.suffix == ".npz" else [source]
    return {part.stem: _read_npy(part) for part in parts}


def _check_format(source: Source) -> None:
    if source.suffix in _PICKLES:
        raise _pickled(source)
    if source.suffix in _OTHER_FORMATS:
        raise OofkitError(f"oofkit does not read {source.name}. Save it as CSV or Parquet.")


def _pickled(source: Source) -> OofkitError:
    return OofkitError(
        f"{source.name} holds a pickle, and loading one can run any code. If you trust it, load "
        "it yourself and save it again with `numpy.save(FILE, numpy.asarray(values, float))` or "
        "`frame.to_parquet(FILE)`."
    )


def _read_npy(source: Source) -> Array:
    with source.open() as file:
        content = file.read()
    stream = io.BytesIO(content)
    try:
        is_old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(stream)
        if dtype.hasobject:
            raise _pickled(source)
        # A view of the bytes that are there, so that a header cannot claim memory.
        values = np.frombuffer(content, dtype, offset=stream.tell())
        if len(values) != math.prod(shape):
            raise ValueError("its size does not match its shape")
        values = values.reshape(shape, order="F" if by_column else "C")
    except (ValueError, TypeError, SyntaxError, TokenError, Warning) as error:
        raise OofkitError(
            f"{source.name} is damaged, or is not a NumPy file. Copy or save it again."
        ) from error
    return values.astype(dtype.newbyteorder("="))


def _from_parquet(file: pa.NativeFile, name: str) -> Table:
    try:
        parquet = pq.ParquetFile(
            file, page_checksum_verification=True, thrift_string_size_limit=limits.METADATA_BYTES
        )
        check_width(parquet.metadata.num_columns, name)
        if parquet.metadata.num_rows * parquet.metadata.num_columns * 8 > limits.ARCHIVE_BYTES:
            raise OofkitError(
                f"{name} expands past the limit of {limits.ARCHIVE_BYTES // 2**30} GiB. "
                "Keep fewer rows or columns."
            )
        table = parquet.read()
        table.validate(full=True)
        return _from_arrow(_with_range_index(table), name)
    except (OSError, pa.ArrowException, ValueError, LookupError, TypeError) as error:
        raise OofkitError(
            f"{name} is damaged, or is not a Parquet file. Download or copy it again."
        ) from error


def _with_range_index(table: pa.Table) -> pa.Table:
    """pandas keeps an index of evenly spaced ids in the metadata alone."""
    for index in dict(table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == table.num_rows:
                column = pa.array(np.arange(ids.start, ids.stop, ids.step))
                table = table.add_column(0, str(index["name"]), column)
    return table


def _from_memory(what: Any, name: str) -> Table:
    if hasattr(what, "to_frame"):
        what = what.to_frame()
    if hasattr(what, "to_arrow"):  # polars
        what = what.to_arrow()
    if isinstance(what, pa.Table):
        return _from_arrow(what, name)
    if not hasattr(what, "reset_index"):
        return _from_array(np.asarray(what), name)
    if any(level is not None and level not in what.columns for level in what.index.names):
        what = what.reset_index(allow_duplicates=True)
    names = [str(title) for title in what.columns]
    columns = [_column(values) for _, values in what.items()]
    return _from_arrow(pa.table(columns, names=names), name)


def _from_array(values: Array, name: str) -> Table:
    if values.dtype.names and values.ndim == 1:
        fields = list(values.dtype.names)
        return _from_arrow(pa.table([_column(values[n]) for n in fields], names=fields), name)
    if values.ndim not in (1, 2):
        raise OofkitError(
            f"{name} has the shape {values.shape}. Give a file, a frame, or an array with one "
            "row for each id."
        )
    grid = values[:, None] if values.ndim == 1 else values
    check_width(grid.shape[1], name)
    table = pa.table({str(index): _column(column) for index, column in enumerate(grid.T)})
    return Table(name, _from_arrow(table, name).columns)


def _column(values: Any) -> pa.Array:
    """What Arrow has no plain type for is text: mixed objects, huge ids, intervals and periods."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        column = pa.array(values, from_pandas=True)
        if not isinstance(getattr(column.type, "value_type", column.type), pa.ExtensionType):
            return column
    missing = np.asarray(values.isna()) if hasattr(values, "isna") else None
    return pa.array([str(value) for value in values], pa.string(), mask=missing)


def _from_arrow(table: pa.Table, name: str) -> Table:
    check_width(table.num_columns, name)
    return Table.of(name, table.column_names, [_simple(column) for column in table.columns])


def _simple(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """One type for each kind of value, so that nothing else has to know Arrow's many."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type):
        return column.cast(pa.string())
    if pa.types.is_duration(column.type):
        return column.cast(pa.int64())
    return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
