"""What a column holds: numbers, dates or categories. Train and test are judged as one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Literal, TypeAlias
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Array, Ints
from oofkit.errors import OofkitError, count, few
from oofkit.tables.dates import DATES, DateOrder, plain_dates, read_dates
from oofkit.tables.numbers import Reading, is_number, plain_numbers, read_numbers
from oofkit.tables.table import Table, encode, is_numeric

Kind: TypeAlias = Literal["number", "date", "category"]

_PROBED = 200  # cells that show whether a column is worth reading in full as numbers or dates
_MANY_VALUES = 10  # fewer numbers than this, beside words, are codes: 0, 1, 2, 3+
_FEW_WORDS = 3
_NEARLY_ALL = 0.98
_MOSTLY = 0.9
_LIKE_NUMBER = re.compile(r"^\W*((US|R)\$|USD|EUR|GBP|CHF|Rs)?\W*\d")
_LIKE_DATE = re.compile(r"\d\D+\d|[a-zA-Z]{3}\W+\d{4}")

_as_numbers = partial(read_numbers, mark=".")
_as_dates = partial(read_dates, order="dmy")


@dataclass(frozen=True, eq=False)
class Column:
    """Values, or for a category, positions in the sorted ``levels`` with -1 for an empty cell."""

    kind: Kind
    values: Array
    levels: pa.Array | None = None
    remark: str | None = None

    @property
    def missing(self) -> Array:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)


def read_column(
    tables: Sequence[Table], name: str, order: DateOrder | None = None, kind: Kind | None = None
) -> Column:
    """One column of several tables, end to end, as ``kind`` or else as what it looks like.

    >>> from oofkit.tables import read_table
    >>> read_column([read_table(np.array(["1,200.5", "NA", "3"]))], "0").values.tolist()
    [1200.5, nan, 3.0]
    """
    if kind != "category" and (plain := _plain(tables, name)) and kind in (None, plain.kind):
        return plain
    texts = [encode(table.text(name)) for table in tables]
    found = None if kind == "category" else _spelled(tables, texts, name, order, kind)
    if isinstance(found, Column):
        return found
    if kind is None and len(tables) > 1:
        _check_alike(tables, [distinct for distinct, _ in texts], name)
    return replace(_category(texts), remark=found)


def _check_alike(tables: Sequence[Table], distinct: list[pa.Array], name: str) -> None:
    """A spreadsheet turns one file's dates into serial numbers. As categories, none would match."""
    heads = [cells[:_PROBED].drop_null().to_pylist() for cells in distinct]
    for numeric, other in permutations(range(len(tables)), 2):
        is_plain = len(heads[numeric]) >= _MANY_VALUES and all(map(is_number, heads[numeric]))
        if is_plain and heads[other] and not any(map(is_number, heads[other])):
            raise OofkitError(
                f"The column {name!r} has numbers such as {heads[numeric][0]!r} in "
                f"{tables[numeric].name}, but text such as {heads[other][0][:40]!r} in "
                f"{tables[other].name}. Save it the same way in both."
            )


def _plain(tables: Sequence[Table], name: str) -> Column | None:
    """Numbers or dates that need no second look."""
    parts = []
    for table in tables:
        parts.append(_plain_values(table, table.column(name)))
        if parts[-1] is None:
            return None
    arrays = [part for part in parts if part is not None]
    are_dates = [part.dtype.kind == "M" for part in arrays]
    if any(are_dates):
        return Column("date", np.concatenate(arrays)) if all(are_dates) else None
    return _number(np.concatenate(arrays))


def _plain_values(table: Table, column: pa.ChunkedArray) -> Array | None:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        dates: Array = column.to_numpy().astype(DATES)
        return dates
    if is_numeric(column.type):
        whole = pa.types.is_integer(column.type) and plain_numbers(column, pa.int64())
        numbers = whole or column.cast(pa.float64(), safe=False)
    elif column.type == pa.string():
        has_point = len(column) and "." in (column[0].as_py() or "")
        numbers = None if has_point else plain_numbers(column, pa.int64())
        if numbers is None and table.decimal != ",":
            numbers = plain_numbers(column, pa.float64())
    else:
        return None
    return plain_dates(column) if numbers is None else numbers.to_numpy()


def _number(values: Array) -> Column:
    """Whole numbers are int64 however they are spelled, so that 3 and 3.0 give the same table."""
    if values.dtype.kind == "f":
        values = values.astype(np.float64, copy=False)
        if all(_are_whole(part) for part in (values[:_PROBED], values)):
            values = values.astype(np.int64)
    return Column("number", values)


def _are_whole(values: Array) -> bool:
    return bool(((np.rint(values) == values) & (np.abs(values) <= 2**53)).all())


def _spelled(
    tables: Sequence[Table],
    texts: list[tuple[pa.Array, Ints]],
    name: str,
    order: DateOrder | None,
    kind: Kind | None,
) -> Column | str | None:
    """Numbers or dates in another spelling; or else a remark, if the column comes close."""
    cells = pa.concat_arrays([distinct for distinct, _ in texts])
    starts = np.cumsum([0, *(len(distinct) for distinct, _ in texts)])
    codes = np.concatenate([at + start for (_, at), start in zip(texts, starts, strict=False)])
    if kind != "date" and (truth := _truth(cells)) is not None:
        return _number(truth[codes])
    probe = cells[:_PROBED]
    if kind == "number" or (kind is None and _is_promising(probe, _LIKE_NUMBER, _as_numbers)):
        reading = _numbers(tables, texts, name)
        found = _judged(reading, cells, codes, name, "number", forced=kind is not None)
        if found is not None:
            return found
    if kind == "date" or (kind is None and _is_promising(probe, _LIKE_DATE, _as_dates)):
        reading = read_dates(cells, order)
        found = _judged(reading, cells, codes, name, "date", forced=kind is not None)
        if reading.doubt and isinstance(found, Column):
            raise OofkitError(
                f"{tables[0].name}: {reading.doubt!r} in the column {name!r} could start with the "
                "day or with the month. Say which with --dates dmy or --dates mdy."
            )
        return found
    return None


def _truth(cells: pa.Array) -> Array | None:
    words = pc.utf8_lower(cells[:_PROBED])
    positions = pc.index_in(words, value_set=pa.array(["false", "true"]))
    if len(cells) > _PROBED or positions.null_count > cells.null_count:
        return None
    values: Array = positions.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def _is_promising(
    probe: pa.Array, rough: re.Pattern[str], read: Callable[[pa.Array], Reading]
) -> bool:
    """Whether half of some cells can be read. A rough pattern spares most columns the trial."""
    cells = probe.drop_null().to_pylist()
    alike = sum(rough.search(cell[:80]) is not None for cell in cells)
    if not alike or 2 * alike < len(cells) - _FEW_WORDS:
        return False
    return 2 * int(read(probe).stray.sum()) <= len(probe)


def _numbers(tables: Sequence[Table], texts: list[tuple[pa.Array, Ints]], name: str) -> Reading:
    """Each table in its own spelling: one may have been saved again by a spreadsheet."""
    parts = []
    for table, (distinct, _) in zip(tables, texts, strict=True):
        mark = table.decimal if table.column(name).type == pa.string() else "."
        cells = Table(table.name, {name: pa.chunked_array([distinct])}, decimal=mark)
        parts.append(cells.reading(name))
    return Reading(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.stray for part in parts]),
    )


def _judged(
    reading: Reading, cells: pa.Array, codes: Ints, name: str, kind: Kind, *, forced: bool
) -> Column | str | None:
    rows = np.bincount(codes, minlength=len(cells))
    read = ~np.isnan(reading.values)
    words = [repr(word[:30]) for word in pc.unique(cells.filter(reading.stray))[:9].to_pylist()]
    strays, good = int(rows[reading.stray].sum()), int(rows[read].sum())
    share = good / max(good + strays, 1)
    varied = len(np.unique(reading.values[read])) >= _MANY_VALUES
    is_kind = (varied or kind == "date") and (len(words) <= _FEW_WORDS or share >= _NEARLY_ALL)
    if forced or (good and (is_kind or not strays)):
        values = reading.values[codes]
        column = _number(values) if kind == "number" else Column(kind, values)
        remark = f"{name} holds {kind}s; text in {count(strays, 'row')} ({few(words)}) is missing."
        return replace(column, remark=remark) if strays else column
    if share >= _MOSTLY and varied:
        return f"{name} is mostly {kind}s, but is taken as text because of {few(words)}."
    return None


def _category(texts: list[tuple[pa.Array, Ints]]) -> Column:
    cells = [pc.replace_substring(composed(distinct), "\xa0", " ") for distinct, _ in texts]
    levels = pc.unique(pa.concat_arrays(cells)).drop_null()
    levels = levels.take(pc.sort_indices(levels))
    codes = [
        pc.index_in(distinct, value_set=levels).fill_null(-1).to_numpy()[at]
        for distinct, (_, at) in zip(cells, texts, strict=True)
    ]
    return Column("category", np.concatenate(codes), levels)


def composed(cells: pa.Array) -> pa.Array:
    """One spelling for what looks the same: macOS splits accents off, and Windows adds a CR."""
    if pc.any(pc.match_substring(cells, "\r")).as_py():
        cells = pc.replace_substring(cells, "\r\n", "\n")
    if not pc.any(pc.match_substring_regex(cells, r"\p{Mn}")).as_py():
        return cells
    return pa.array([cell and normalize("NFC", cell) for cell in cells.to_pylist()], pa.string())
