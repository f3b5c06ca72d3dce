"""Folds that someone else made: a teammate's folds file, or a column of fold numbers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from oofkit import schemes
from oofkit.arrays import Ints
from oofkit.errors import OofkitError, few
from oofkit.folds import NEVER, Folds
from oofkit.project.inputs import is_path
from oofkit.project.joining import beside
from oofkit.project.targets import FOLD_COLUMN
from oofkit.store.folds_file import read_folds
from oofkit.store.parquet import NotOursError
from oofkit.tables import Table, read_table
from oofkit.tables.kinds import read_column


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
    table = beside(train, read_table(what, encoding, name="The table of folds"), spec)
    return schemes.numbered([_codes(table, n) for n in _fold_columns(table, train)], table.name)


def _fold_columns(table: Table, train: Table) -> list[str]:
    named = [name for name in table.names if FOLD_COLUMN.fullmatch(name)]
    names = named or [name for name in table.names if not table.header or not train.find(name)]
    if not names or (not named and table.header and len(names) > 1):
        raise OofkitError(
            f"{table.name} does not say which column holds the folds (it has "
            f"{few(table.names, 8)}). Name that column fold, or fold_0, fold_1, ... for repeats."
        )
    return names


def _codes(table: Table, name: str) -> Ints:
    """An empty cell or a negative number marks a row that is never validated."""
    reading = table.reading(name)
    if reading.stray.any() and np.isnan(reading.values).all():
        return read_column([table], name, kind="category").values
    values = table.numbers(name)
    if np.any(np.isinf(values) | (np.trunc(values) < values)):
        raise OofkitError(
            f"{table.name}: the column {name!r} does not hold whole numbers, as folds are. "
            "Check --folds-from."
        )
    return np.where(values >= 0, values, NEVER).astype(np.int64)
