"""Folds that someone else made: a teammate's folds file, or a column of fold numbers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from oofkit import ids, schemes
from oofkit.arrays import Ints
from oofkit.errors import OofkitError, count, few
from oofkit.folds import NEVER, Folds
from oofkit.project.inputs import is_path
from oofkit.project.targets import FOLD_COLUMN
from oofkit.store.folds_file import read_folds
from oofkit.store.parquet import NotOursError
from oofkit.tables import Table, read_table
from oofkit.tables.kinds import read_column
from oofkit.tables.table import id_columns


def teammates_folds(what: Any) -> Folds | None:
    """The folds in a file that oofkit wrote, or in the store that holds one."""
    if not is_path(what):
        return None
    path = Path(what).expanduser()
    if path.is_dir():
        inside = (path / name for name in ("folds.parquet", "artifacts/folds.parquet"))
        path = next((file for file in inside if file.is_file()), path)
    if path.is_file() and path.suffix.lower() == ".parquet":
        with suppress(NotOursError):
            return read_folds(path)
    return None


def fold_numbers(
    what: Any, train: Table, spec: str | None, encoding: str | None
) -> schemes.Assignment:
    """Folds from a column of train, or from a table with ids or in train's row order."""
    if isinstance(what, str) and not Path(what).exists() and train.find(what):
        return schemes.numbered([_codes(train, what)], f"The column {what!r}")
    table = read_table(what, encoding, name="The table of folds").with_rows(train.n_rows)
    key = _id_of(table, train, spec)
    if key is not None:
        table = table.take(ids.locate(train.ids(spec), table.ids(key), table.name))
    elif table.n_rows != train.n_rows:
        raise OofkitError(
            f"{table.name} has {count(table.n_rows, 'row')} for the {train.n_rows:,} of "
            f"{train.name}, and no id to join them by. It needs one row for each."
        )
    names = _fold_columns(table, train, id_columns(key, table.names))
    return schemes.numbered([_codes(table, name) for name in names], table.name)


def _id_of(table: Table, train: Table, spec: str | None) -> str | None:
    """The id by its name; or under another, as the first of two columns or a shuffled index."""
    if table.has_ids(spec) and train.has_ids(spec):
        return spec
    first = table.names[0]
    if len(table.names) < 2 or FOLD_COLUMN.fullmatch(first) or table.column(first).null_count:
        return None
    ours, theirs = ids.narrow(train.ids(spec if train.has_ids(spec) else None), table.ids(first))
    if ids.mismatch(ours, theirs):
        return None
    is_index = first in table.unnamed and theirs.equals(ids.row_numbers(len(theirs)))
    return first if not is_index and (train.has_ids(spec) or spec is None) else None


def _fold_columns(table: Table, train: Table, taken: list[str]) -> list[str]:
    skipped = {*map(table.find, taken), *table.unnamed}
    others = [name for name in table.names if name not in skipped]
    named = [name for name in others if FOLD_COLUMN.fullmatch(name)]
    names = named or [name for name in others if not table.header or not train.find(name)]
    if not names or (not named and table.header and len(names) > 1):
        raise OofkitError(
            f"{table.name} does not say which column holds the folds (it has "
            f"{few(table.names, 8)}). Name that column fold, or fold_0, fold_1, ... for repeats."
        )
    return names


def _codes(table: Table, name: str) -> Ints:
    """An empty cell or a negative number marks a row that is never validated."""
    column = read_column([table], name, "dmy")
    if column.kind == "category" and not column.remark:
        numbers = table.reading(name)
        if np.isnan(numbers.values).all():
            return column.values
    values = table.numbers(name)
    if np.any(values % 1 > 0):
        raise OofkitError(
            f"{table.name}: the column {name!r} holds fractions, not the numbers of folds. "
            "Check --folds-from."
        )
    return np.where(values >= 0, values, NEVER).astype(np.int64)
