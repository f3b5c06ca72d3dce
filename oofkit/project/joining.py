"""Lining up tables by id: the sample with test, and labels or fold numbers with train."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import ids
from oofkit.arrays import Ints
from oofkit.errors import OofkitError, count
from oofkit.project.inputs import Inputs
from oofkit.tables import Table, id_columns
from oofkit.tables.kinds import read_column

HEAD = 50  # rows that rule most guesses out
_COMPARED = 5  # columns, of those that two tables share


def template(names: Sequence[str], separator: str = "|") -> str:
    return separator.join(f"{{{name}}}" for name in names)


def is_key(table: Table, spec: str) -> bool:
    """Whether a column or a template gives every row an id of its own."""
    try:
        return all(not len(ids.repeated(t.ids(spec))) for t in (table.take(slice(HEAD)), table))
    except OofkitError:
        return False


def locate(wanted: pa.Array, found: pa.Array, source: str) -> Ints | slice:
    """As :func:`oofkit.ids.locate`, for two files of which one may have ``7.0`` for ``7``."""
    if wanted.type != found.type:
        wanted, found = without_point(wanted), without_point(found)
    return ids.locate(wanted, found, source)


def without_point(found: pa.Array) -> pa.Array:
    """Whole numbers that were all saved as floats, as they were before. Other ids stay."""
    if found.type != pa.string() or not pc.all(pc.ends_with(found, ".0")).as_py():
        return found
    (whole,) = ids.narrow(pc.utf8_slice_codeunits(found, 0, -2))
    return found if whole.type == pa.string() else whole


def beside(train: Table, table: Table, spec: str | None) -> Table:
    """The table's columns less its id, in train's row order: by id, or else row by row."""
    spec = spec if train.has_ids(spec) else None
    table = table if table.has_ids(spec) else table.with_rows(train.n_rows)
    key = spec if table.has_ids(spec) else _renamed_id(table, train, spec)
    if key is None and (key := _shared_key(table, train)):
        spec = key
    if key is not None:
        table = table.take(locate(train.ids(spec), table.ids(key), table.name))
    elif table.n_rows != train.n_rows:
        raise OofkitError(
            f"{table.name} has {count(table.n_rows, 'row')} for the {train.n_rows:,} of "
            f"{train.name}, and no id to join them by. It needs one row for each."
        )
    spent = {*map(table.find, id_columns(key, table.names)), *table.unnamed}
    columns = {name: column for name, column in table.columns.items() if name not in spent}
    if not columns:
        raise OofkitError(f"{table.name} has no column but the id. Check which file was meant.")
    return replace(table, columns=columns)


def with_labels(inputs: Inputs, spec: str | None) -> Inputs:
    if inputs.labels is None:
        return inputs
    train = inputs.train
    labels = beside(train, inputs.labels, spec)
    if not labels.header and any(map(train.find, labels.names)):  # both are arrays
        labels = replace(labels, columns={f"y{n}": cells for n, cells in labels.columns.items()})
    new = {name: column for name, column in labels.columns.items() if not train.find(name)}
    if (labels.decimal == ",") != (train.decimal == ","):
        new |= {n: pa.chunked_array([labels.numbers(n)]) for n in new if labels.holds_numbers(n)}
    train = replace(train, columns=train.columns | new, header=())
    return replace(inputs, train=train, labels=labels)


def _renamed_id(table: Table, train: Table, spec: str | None) -> str | None:
    """A first column that holds train's ids. An index that only counts the rows says nothing."""
    first = table.names[0]
    if len(table.names) < 2 or table.text(first).null_count:
        return None
    theirs = table.ids(first)
    if first in table.unnamed and theirs.equals(ids.row_numbers(len(theirs))):
        return None
    return None if ids.mismatch(*ids.narrow(train.ids(spec), theirs)) else first


def _shared_key(table: Table, train: Table) -> str | None:
    """The columns that both have, where they show that the rows are in another order."""
    shared = [name for name in table.names if train.find(name) and name not in table.unnamed]
    if not table.header or table.n_rows != train.n_rows:
        return None
    differing = next((n for n in shared[:_COMPARED] if not _agree(table, train, n)), None)
    if differing is None:
        return None
    key = template(shared[:_COMPARED])
    if not (is_key(train, key) and is_key(table, key)):
        raise OofkitError(
            f"The column {differing!r} shows that {table.name} is not in the row order of "
            f"{train.name}, and there is no id to join them by. Give both an id column."
        )
    return key


def _agree(table: Table, train: Table, name: str) -> bool:
    column = read_column([train, table], name, "dmy")
    ours, theirs = np.split(column.values, 2)
    if ours.dtype.kind == "f":  # one of the files may have been saved with fewer digits
        return bool(np.allclose(ours, theirs, rtol=1e-3, atol=1e-6, equal_nan=True))
    return bool(np.array_equal(ours, theirs, equal_nan=column.kind == "date"))
