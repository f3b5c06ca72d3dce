"""Row ids: Arrow arrays of int64 where that keeps their spelling, and of text otherwise."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Ints
from oofkit.errors import OofkitError, count, few


def narrow(*columns: pa.Array) -> list[pa.Array]:
    """Columns of ids, all as int64 if that gives back every spelling, or else all as text.

    >>> [ids.to_pylist() for ids in narrow(pa.array(["7", "8"]), pa.array(["9"]))]
    [[7, 8], [9]]
    >>> [ids.to_pylist() for ids in narrow(pa.array(["007"]), pa.array([9]))]
    [['007'], ['9']]
    """
    numbers = [_as_int64(column) for column in columns]
    if all(column is not None for column in numbers):
        return numbers
    return [column.cast(pa.string()) for column in columns]


def _as_int64(ids: pa.Array) -> pa.Array | None:
    try:
        numbers = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    if pa.types.is_integer(ids.type) or numbers.cast(pa.string()).equals(ids.cast(pa.string())):
        return numbers
    return None


def row_numbers(rows: int) -> pa.Array:
    """The ids of a table that has none."""
    return pa.array(np.arange(rows, dtype=np.int64))


def sort_order(ids: pa.Array) -> Ints | slice:
    """The index that sorts ids: numbers by value, text by its UTF-8 bytes."""
    if len(ids) < 2 or pc.all(pc.less(ids[:-1], ids[1:])).as_py():
        return slice(None)  # most files are sorted, and indexing by a slice copies nothing
    order: Ints = pc.sort_indices(ids).to_numpy().view(np.int64)
    return order


def locate(wanted: pa.Array, found: pa.Array, source: str) -> Ints | slice:
    """The index that puts rows with the ids ``found`` in the order of ``wanted``.

    Both must hold the same ids, each once. ``source`` says in the error whose rows they are.

    >>> locate(pa.array([1, 2, 3]), pa.array([3, 1, 2]), "oof.csv")
    array([1, 2, 0], dtype=int32)
    """
    if found.type != wanted.type:
        wanted, found = narrow(wanted, found)
    if found.equals(wanted):
        return slice(None)
    positions = pc.index_in(wanted, value_set=found)
    if positions.null_count or len(found) != len(wanted):
        raise OofkitError(f"{source} {mismatch(wanted, found)}. It needs one row for each id.")
    order: Ints = positions.to_numpy()
    return order


def repeated(ids: pa.Array) -> pa.Array:
    """The ids that occur more than once."""
    if isinstance(sort_order(ids), slice):
        return ids[:0]
    counts = pc.value_counts(ids)
    return counts.field("values").filter(pc.greater(counts.field("counts"), 1))


def mismatch(wanted: pa.Array, found: pa.Array) -> str:
    """In words, how ``found`` differs from ``wanted``; empty where they hold the same ids."""
    faults = {
        ("lacks", "id"): wanted.filter(pc.invert(pc.is_in(wanted, value_set=found))),
        ("has", "unknown id"): found.filter(pc.invert(pc.is_in(found, value_set=wanted))),
        ("repeats", "id"): repeated(found),
    }
    return " and ".join(
        f"{verb} {count(len(ids), noun)} ({few(ids[:4].to_pylist())})"
        for (verb, noun), ids in faults.items()
        if len(ids)
    )
