"""Which rows a table holds, train or test, and where each of them belongs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import ids
from oofkit.arrays import Array, Ints
from oofkit.errors import OofkitError, count
from oofkit.folds import Folds
from oofkit.sharing.identifiers import holds_ids, id_spec, index_columns, spelled_like
from oofkit.sharing.naming import Part, part_named, words
from oofkit.sharing.options import Home
from oofkit.tables import Table, id_columns
from oofkit.vetting import FaultError

PARTS: tuple[Part, Part] = ("oof", "test")
_SPLIT_NAMES = ("split", "set", "dataset", "subset", "part")


@dataclass(frozen=True, eq=False)
class Placed:
    """A table's rows, matched to ours.

    ``order`` has the table's row for each of the store's, and -1 for a row that is never validated
    and that the table leaves out. ``keys`` are the columns that gave the order.
    """

    table: Table
    part: Part
    order: Ints | slice
    keys: tuple[str, ...] = ()

    def arranged(self, values: Array) -> Array:
        return values[self.order]


def place(table: Table, said: Part | None, home: Home, id: str | None) -> list[Placed]:
    """The one part that a table holds, or both. ``said`` is what its name claims."""
    folds = home.folds
    spec = id_spec(table, home, id)
    halves = _split(table, folds, spec)
    if halves:
        return [_place(half, part, home, spec, id) for part, half in halves.items()]
    if spec is None or id is None:
        for rows in _sizes(folds, "oof") | _sizes(folds, "test"):
            table = table.with_rows(rows)
        spec = id_spec(table, home, id)
    return [_place(table, said, home, spec, id)]


def _split(table: Table, folds: Folds, spec: str | None) -> dict[Part, Table]:
    """A file with both parts has a column that says so, or ids that tell them apart."""
    if table.n_rows <= folds.n_test or table.n_rows == folds.n_train:
        return {}
    for name in filter(None, map(table.find, _SPLIT_NAMES)):
        cells = table.text(name).fill_null("")
        parts = {cell: part_named(words(cell)) for cell in pc.unique(cells)[:9].to_pylist()}
        if set(parts.values()) == set(PARTS):
            tests = pa.array([cell for cell, part in parts.items() if part == "test"])
            return _halves(table, pc.is_in(cells, value_set=tests))
    if spec is not None and table.n_rows - folds.n_test in _sizes(folds, "oof"):
        found = spelled_like(folds.test_ids, table.ids(spec))
        in_test = pc.is_in(found, value_set=folds.test_ids.cast(found.type))
        if pc.sum(in_test).as_py() == folds.n_test > 0:
            return _halves(table, in_test)
    return {}


def _halves(table: Table, in_test: pa.Array) -> dict[Part, Table]:
    mask = in_test.to_numpy(zero_copy_only=False)
    return {"oof": table.take(np.flatnonzero(~mask)), "test": table.take(np.flatnonzero(mask))}


def _place(table: Table, said: Part | None, home: Home, spec: str | None, id: str | None) -> Placed:
    if spec is not None:
        return _by_id(table, spec, said, home.folds)
    fitting = [part for part in PARTS if table.n_rows in _sizes(home.folds, part)]
    if not fitting:
        raise FaultError(
            "missing-rows",
            f"{table.name} has {count(table.n_rows, 'row')} and no ids, where train has "
            f"{home.folds.n_train:,} and test {home.folds.n_test:,}",
        )
    part = _choose(table, fitting, said)
    for name in index_columns(table) if id is None else ():
        if placed := _by_index(table, name, part, home):
            return placed
    return Placed(table, part, _in_row_order(table.n_rows, part, home))


def _by_id(table: Table, spec: str, said: Part | None, folds: Folds) -> Placed:
    raw = table.ids(spec)
    keys = tuple(table.require(name) for name in id_columns(spec, table.names))
    found = {part: spelled_like(_ids(folds, part), raw) for part in PARTS}
    orders = {part: _order(folds, part, found[part]) for part in PARTS}
    fitting = [part for part in PARTS if orders[part] is not None]
    if fitting:
        part = _choose(table, fitting, said)
        order = orders[part]
        assert order is not None
        return Placed(table, part, order, keys)
    faults = {part: ids.mismatch(*ids.narrow(_ids(folds, part), found[part])) for part in PARTS}
    nearest = min(
        PARTS, key=lambda part: (_strangers(_ids(folds, part), found[part]), part != said)
    )
    raise FaultError("missing-rows", f"{table.name} {faults[nearest]}")


def _order(folds: Folds, part: Part, found: pa.Array) -> Ints | slice | None:
    """As ``Placed.order``, if the ids are those of this part, each once."""
    wanted = _ids(folds, part)
    if found.type != wanted.type or not min(_sizes(folds, part)) <= len(found) <= len(wanted):
        return None
    if found.equals(wanted):
        return slice(None)
    if not len(found) or not pc.any(pc.equal(wanted, found[0])).as_py():
        return None
    order: Ints = pc.index_in(wanted, value_set=found).fill_null(-1).to_numpy()
    needed = folds.validated if part == "oof" else slice(None)
    return order if (order[needed] >= 0).all() and (order >= 0).sum() == len(found) else None


def _by_index(table: Table, name: str, part: Part, home: Home) -> Placed | None:
    """An index that was saved with shuffled rows holds our ids, or the rows' old positions."""
    if not table.holds_numbers(name):
        holds = holds_ids(table, name, home.folds)
        return _by_id(table, name, part, home.folds) if holds else None
    values, counted = table.numbers(name), np.arange(table.n_rows)
    if np.isnan(values).any() or np.array_equal(values, counted):
        return None
    found = spelled_like(_ids(home.folds, part), table.ids(name))
    by_id = _order(home.folds, part, found)
    if not np.array_equal(np.sort(values), counted):
        return None if by_id is None else Placed(table, part, by_id, (name,))
    by_position = np.argsort(values)[_in_row_order(table.n_rows, part, home)]
    if by_id is not None and not np.array_equal(counted[by_id], by_position):
        raise OofkitError(
            f"The column {name!r} of {table.name} could hold ids or row numbers. If they are ids, "
            f"give --id {name!r}; if not, sort the file by that column."
        )
    return Placed(table, part, by_position, (name,))


def _in_row_order(rows: int, part: Part, home: Home) -> Ints | slice:
    theirs = home.in_data_order()
    order = ids.locate(_ids(home.folds, part), _ids(theirs, part), "The data")
    if rows == len(_ids(theirs, part)):
        return order
    among_validated: Ints = np.where(theirs.validated, np.cumsum(theirs.validated) - 1, -1)
    return among_validated[order]


def _choose(table: Table, fitting: list[Part], said: Part | None) -> Part:
    if said in fitting:
        return said
    if len(fitting) == 1:
        return fitting[0]
    raise OofkitError(
        f"{table.name} could hold out-of-fold or test predictions: train and test have as many "
        "rows, and its name does not say. Give the pair as `oofkit add OOF --test TEST`."
    )


def _ids(folds: Folds, part: Part) -> pa.Array:
    return folds.train_ids if part == "oof" else folds.test_ids


def _sizes(folds: Folds, part: Part) -> set[int]:
    return {folds.n_train, int(folds.validated.sum())} if part == "oof" else {folds.n_test}


def _strangers(ours: pa.Array, found: pa.Array) -> int:
    ours, found = ids.narrow(ours, found)
    return len(found) - int(pc.sum(pc.is_in(found, value_set=ours)).as_py() or 0)
