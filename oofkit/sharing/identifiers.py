"""Finding the column of a stranger's table that says which row is which."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import ids
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.sharing.excerpts import excerpt
from oofkit.sharing.options import Home
from oofkit.tables import Table, column_key

_INDEX_NAMES = ("index", "idx", "row", "rowid", "rownum", "level0", "id")
_HEAD = 50


def id_spec(table: Table, home: Home, given: str | None) -> str | None:
    """The id column: the one named, the competition's, or one that holds our ids."""
    if given is not None:
        return None if given.casefold() == "none" and not table.find(given) else given
    folds = home.folds
    specs = [home.id, folds.layout.id, "id"] if home.id else [folds.layout.id]
    named = next((spec for spec in specs if table.has_ids(spec)), None)
    others = besides_index(table)
    if named or len(others) < 2:  # a lone column of ranks would pass for ids
        return named
    return next((name for name in others if holds_ids(table, name, folds)), None)


def index_columns(table: Table) -> list[str]:
    """Columns that pandas or R may have made of the row numbers."""
    unnamed = set(table.unnamed)
    return [n for n in table.names if n in unnamed or column_key(n) in _INDEX_NAMES]


def besides_index(table: Table) -> list[str]:
    index = set(index_columns(table))
    return [name for name in table.names if name not in index]


def holds_ids(table: Table, name: str, folds: Folds) -> bool:
    """Whether a column starts with different values that are all ids of ours."""
    with suppress(OofkitError):
        head = excerpt(table, name, slice(_HEAD))
        if head.holds_numbers(name) and (np.modf(head.numbers(name))[0] != 0).any():
            return False
        return any(_among(ours, head.ids(name)) for ours in (folds.train_ids, folds.test_ids))
    return False


def _among(ours: pa.Array, found: pa.Array) -> bool:
    found = spelled_like(ours, found)
    if found.type != ours.type:
        return False
    return bool(pc.sum(pc.is_in(ours, value_set=found)).as_py() == len(found) > 0)


def spelled_like(ours: pa.Array, found: pa.Array) -> pa.Array:
    """Ids as we spell them, where a trip through pandas made ``4066.0`` or ``7`` of them."""
    if found.type == ours.type and (pa.types.is_integer(ours.type) or found.equals(ours)):
        return found
    text = found.cast(pa.string())
    numbers = _whole_numbers(text)
    if numbers is None or pa.types.is_integer(ours.type):
        return text if numbers is None else numbers
    our_numbers = _whole_numbers(ours)
    if our_numbers is None or len(ids.repeated(our_numbers)):
        return text
    return pc.coalesce(ours.take(pc.index_in(numbers, value_set=our_numbers)), text)


def _whole_numbers(text: pa.Array) -> pa.Array | None:
    """``7``, ``007``, ``7.0`` and NumPy's ``7.000e+00``, while a float can hold them exactly."""
    with suppress(pa.ArrowInvalid):
        text[:_HEAD].cast(pa.float64())
        values = pc.utf8_trim_whitespace(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
        if (np.abs(values) < 2**53).all() and not (values % 1).any():
            return pa.array(values.astype(np.int64))
    return None
