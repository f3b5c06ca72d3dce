"""A table as it was read, and the ways to ask for its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import limits
from oofkit.arrays import Floats, Ints
from oofkit.errors import OofkitError, count, few, unknown
from oofkit.ids import narrow, row_numbers
from oofkit.tables.numbers import Reading, is_missing, is_number, plain_numbers, read_numbers, tidy

_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)*|__index_level_\d+__")
_FIELD = re.compile(r"\{([^{}]+)\}")


def column_key(name: str) -> str:
    """What column names are compared by.

    >>> column_key("Sale Price ") == column_key("sale_price") == column_key("SalePrice")
    True
    """
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_]+|(?<=\w)-(?=[^\W\d])|(?<=[^\W\d_])-(?=\d)", "", folded) or folded


def match_name(name: str, names: Iterable[str]) -> str | None:
    """``name`` among ``names``: as it is, or else the only one that differs in case or spaces."""
    names = list(names)
    if name in names:
        return name
    key = column_key(name)
    alike = [other for other in names if column_key(other) == key]
    return alike[0] if len(alike) == 1 else None


def id_columns(spec: str | None, names: Iterable[str]) -> list[str]:
    """The columns that an id is made of: itself, or the fields of a template."""
    if spec is None:
        return []
    return [spec] if spec in names else _FIELD.findall(spec) or [spec]


def id_cells(spec: str | None, names: Iterable[str], ids: pa.Array) -> dict[str, pa.Array]:
    """Ids as the columns that they are made of: the reverse of :meth:`Table.ids`.

    >>> id_cells("{city}|{week}", ["city", "week"], pa.array(["Oslo|07"]))["week"].to_pylist()
    ['07']
    """
    columns = id_columns(spec, names)
    if spec is None or columns == [spec]:
        return dict.fromkeys(columns, ids)
    first, *rest = (re.escape(text) for text in _FIELD.split(spec)[::2])
    pattern = first + "".join(f"(?P<part{n}>.*?){text}" for n, text in enumerate(rest))
    parts = pc.extract_regex(ids.cast(pa.string()), f"(?s)^{pattern}$")
    return dict(zip(columns, parts.flatten(), strict=True))


def check_width(width: int, name: str) -> None:
    if width > limits.COLUMNS:
        raise OofkitError(
            f"{name} has {width:,} columns, and the limit is {limits.COLUMNS:,}. Check that it "
            "has a row for each id, not a column."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns by name: text where they come from CSV, and of their own type otherwise.

    Attributes
    ----------
    name
        What messages call the table.
    header
        The first row as it was written, or empty where the table has no header.
    decimal
        The decimal mark that the file uses, where that is known.
    """

    name: str
    columns: dict[str, pa.ChunkedArray]
    header: tuple[str, ...] = ()
    decimal: str | None = "."

    @classmethod
    def of(
        cls,
        name: str,
        header: Sequence[str],
        columns: Sequence[pa.ChunkedArray],
        decimal: str | None = ".",
    ) -> Self:
        """Name the columns as pandas would, and drop those with neither a name nor a value."""
        named: dict[str, pa.ChunkedArray] = {}
        kept = []
        seen: Counter[str] = Counter()
        for index, (title, column) in enumerate(zip(header, columns, strict=True)):
            if title.strip() or column.null_count < len(column):
                label = unicodedata.normalize("NFC", title.strip()) or f"Unnamed: {index}"
                named[f"{label}.{seen[label]}" if seen[label] else label] = column
                seen[label] += 1
                kept.append(title)
        if not named or len(named) < len(kept):
            raise OofkitError(f"{name} has no columns, or none with a name of its own.")
        return cls(name, named, tuple(kept), decimal)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {count(self.n_rows, 'row')} of {few(self.names, 8)}>"

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def unnamed(self) -> list[str]:
        """Columns without a name, such as the index that pandas saves."""
        return [name for name in self.columns if _UNNAMED.fullmatch(name)]

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, name: str) -> str | None:
        """This table's name for a column, whatever the case and spaces, if it has the column."""
        return name if name in self.columns else self._by_key.get(column_key(name))

    @cached_property
    def _by_key(self) -> dict[str, str | None]:
        by_key: dict[str, str | None] = {}
        for name in self.columns:
            key = column_key(name)
            by_key[key] = None if key in by_key else name
        return by_key

    def require(self, name: str) -> str:
        """As :meth:`find`, but refuse a column that is not there."""
        found = self.find(name)
        if found is None:
            raise OofkitError(f"{self.name}: {unknown('column', name, self.columns)}")
        return found

    def column(self, name: str) -> pa.ChunkedArray:
        return self.columns[self.require(name)]

    def take(self, rows: Ints | slice) -> Self:
        """Some of the rows."""
        columns = {
            name: column[rows] if isinstance(rows, slice) else column.take(rows)
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns)

    def runs(self, starts: Ints, length: int) -> Self:
        """Stretches of rows, which unlike single ones are taken without copying."""
        columns = {
            name: pa.chunked_array([c for at in starts for c in column.slice(at, length).chunks])
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns)

    def is_blank(self, name: str) -> bool:
        """Whether no cell of a column holds anything but a mark for a missing value."""
        column = self.column(name)
        if column.null_count == len(column) or column.type != pa.string():
            return bool(column.null_count == len(column))
        if column[0].is_valid and is_number(column[0].as_py()):
            return False
        return all(is_missing(tidy(pc.unique(part))).all() for part in (column[:100], column))

    def text(self, name: str) -> pa.Array:
        """A column's cells as they are spelled, without padding. Empty cells are null."""
        text = pc.utf8_trim_whitespace(self._spelled(name))
        if pc.min(pc.binary_length(text)).as_py() == 0:
            text = pc.if_else(pc.equal(text, ""), pa.scalar(None, pa.string()), text)
        return _whole(text)

    def _spelled(self, name: str) -> pa.ChunkedArray:
        try:
            return _as_text(self.column(name))
        except pa.ArrowException as error:
            raise OofkitError(
                f"{self.name}: the column {name!r} holds {self.column(name).type}, which is "
                "neither numbers nor text. Give each value a column of its own."
            ) from error

    def has_ids(self, spec: str | None) -> bool:
        """Whether the table has the id column, or all the columns of an id template."""
        parts = id_columns(spec, self.columns)
        return bool(parts) and all(self.find(part) for part in parts)

    def ids(self, spec: str | None) -> pa.Array:
        """The ids in a column or a template such as ``"{store}_{date}"``; row numbers for None.

        They are int64 where that keeps their spelling, and text otherwise. None may be empty.
        """
        if spec is None:
            return row_numbers(self.n_rows)
        if spec not in self.columns and _FIELD.search(spec):
            pieces = _FIELD.split(spec)
            pieces[1::2] = [self._filled_ids(field).cast(pa.string()) for field in pieces[1::2]]
            return narrow(pc.binary_join_element_wise(*pieces, ""))[0]
        if spec not in self._ids:
            self._ids[spec] = self._filled_ids(spec)
        return self._ids[spec]

    @cached_property
    def _ids(self) -> dict[str, pa.Array]:
        return {}

    def _filled_ids(self, name: str) -> pa.Array:
        exact = _exact_integers(self.column(name))
        ids = self.text(name) if exact is None else _whole(exact)
        if ids.null_count:
            rows = np.flatnonzero(ids.is_null().to_numpy(zero_copy_only=False)) + 1
            raise OofkitError(
                f"{self.name} has an empty id in {count(len(rows), 'row')} (row {few(rows)} of "
                f"the column {name!r}). Give every row an id, or delete those rows."
            )
        if exact is None and plain_numbers(ids, pa.int64()) is not None:
            return narrow(ids)[0]  # they may have been padded
        return ids

    def numbers(self, name: str) -> Floats:
        """A column as numbers in any spelling, with NaN where one is missing. Text is refused."""
        reading = self.reading(name)
        if reading.stray.any():
            row = int(reading.stray.argmax())
            raise OofkitError(
                f"{self.name}: the column {name!r} should hold numbers, but has text in "
                f"{count(int(reading.stray.sum()), 'row')}, such as "
                f"{self.text(name)[row].as_py()[:60]!r} in row {row + 1:,}. Mend those cells."
            )
        return reading.values

    def holds_numbers(self, name: str) -> bool:
        """Whether the first rows of a column are numbers or missing."""
        return not self.take(slice(100))._reading(name).stray.any()

    def reading(self, name: str) -> Reading:
        """A column as numbers, beside the cells that are not. Float32 stays float32."""
        reading = self._reading(name)
        if reading.doubt is not None:
            raise OofkitError(
                f"{self.name}: {reading.doubt!r} in the column {name!r} could have a decimal "
                "comma or a comma between thousands. Save the file with decimal points, and "
                "nothing between thousands."
            )
        return reading

    def _reading(self, name: str) -> Reading:
        column = self.column(name)
        if is_numeric(column.type):
            plain = column if column.type == pa.float32() else column.cast(pa.float64(), safe=False)
        else:
            column = self._spelled(name)
            is_plain = self.decimal != "," or not pc.any(pc.match_substring(column, ".")).as_py()
            plain = plain_numbers(column, pa.float64()) if is_plain else None
        if plain is not None:
            return Reading(plain.to_numpy(), np.zeros(len(plain), bool))
        distinct, codes = encode(column)
        reading = read_numbers(distinct, self.decimal)
        return Reading(reading.values[codes], reading.stray[codes], reading.doubt)

    def without_header(self) -> Self:
        """The table of a file whose first row was data. Its columns are named 0, 1, ..."""
        columns = [
            pa.chunked_array([[title or None], *column.chunks], pa.string())
            for title, column in zip(self.header, self.columns.values(), strict=True)
        ]
        return replace(self, columns={str(n): c for n, c in enumerate(columns)}, header=())

    def with_rows(self, rows: int) -> Self:
        """The table, or where it is one row short and its header looks like data, without one."""
        short = self.n_rows + 1 == rows and self.header_is_data()
        return self.without_header() if short else self

    def header_is_data(self) -> bool:
        """Whether the first row has numbers just where the rows below it do."""
        if not self.header or any(c.type != pa.string() for c in self.columns.values()):
            return False
        head = self.take(slice(100))
        numeric = [name for name in self.names if head.holds_numbers(name)]
        titles = [t.strip() for t, n in zip(self.header, self.names, strict=True) if n in numeric]
        if titles == [str(n) for n in range(len(titles))]:  # the names that pandas gives to arrays
            return bool(titles) and not any(np.any(head.numbers(n) % 1 > 0) for n in numeric)
        return all(map(is_number, titles))


def is_numeric(dtype: pa.DataType) -> bool:
    types = pa.types
    checks = types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_null
    return any(check(dtype) for check in checks)


def encode(text: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct cells, null among them, and each row's position in them."""
    encoded = _whole(pc.dictionary_encode(text, null_encoding="encode"))
    return encoded.dictionary, encoded.indices.to_numpy()


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _exact_integers(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column as int64, where that gives back its spelling and is quick to tell."""
    if pa.types.is_integer(column.type):
        return plain_numbers(column, pa.int64())
    numbers = plain_numbers(column, pa.int64()) if column.type == pa.string() else None
    if numbers is None or numbers.null_count or not len(numbers):
        return None
    values = numbers.to_numpy()
    if values.min() < 0 or values.max() >= 10**12:  # from there on, hexadecimal can be as short
        return None
    # No spelling is shorter than the plain one, so the total length tells whether all are plain.
    powers = range(1, len(str(values.max())))
    digits = len(values) + sum(np.count_nonzero(values >= 10**power) for power in powers)
    return numbers if pc.sum(pc.binary_length(column)).as_py() == digits else None


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typed values as a CSV file would spell them."""
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), pa.scalar(None, column.type), column)
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    if pa.types.is_timestamp(column.type):
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.timestamp("s", column.type.tz and "UTC"))
            if pc.all(pc.equal(pc.floor_temporal(column, unit="day"), column)).as_py():
                column = column.cast(pa.date32())
    return column.cast(pa.string())
