"""CSV and its relatives. DuckDB works out the dialect, and Arrow parses every cell as text.

DuckDB sees only a copy of the first lines, and has no say in which rows are data: left alone, it
skips rows that do not fit, takes ``#`` for a comment and expands ``*`` in paths.
"""

import codecs
import csv
import re
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from oofkit import threads
from oofkit.errors import OofkitError, count
from oofkit.progress import note
from oofkit.tables.numbers import decimal_mark, is_number
from oofkit.tables.table import Table, check_width

_HEAD_BYTES = 2**22
_HEAD_LINES = 60
_TITLE_LINES = 20
_THREADED_BYTES = 2**24  # smaller files are better read side by side than each in parts
_TOTAL = re.compile(r"\s*((grand )?totals?|sum|合计|总计):?\s*", re.IGNORECASE)
_SNIFF = """
    SELECT Delimiter, len(Columns) FROM sniff_csv('{path}', header=false, all_varchar=true,
        quote='"', escape='"', comment='', ignore_errors=true,
        buffer_size={size}, max_line_size={size})
"""
_sniffing = threading.Lock()


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    end: int  # the offset of the byte after it


def read_delimited(file: pa.NativeFile, name: str, encoding: str | None) -> Table:
    """A table of text columns, in which an empty cell is null."""
    if encoding is not None:
        file = _transcoded(file, name, encoding)
    has_quotes = _check_text(file, name)
    delimiter, rows = _first_rows(file, name)
    at = _header_row(rows)
    if at:
        note(f"{name}: skipped {count(at, 'line')} above the header ({_shown(rows[0].cells[0])}).")
    header = rows[at].cells
    check_width(len(header), name)
    body = _parse(file, name, rows[at], delimiter, has_quotes)
    _check_ending(file, body, name)
    mark = "." if delimiter in ", " else decimal_mark(body.slice(0, 1000).columns)
    return Table.of(name, header, body.columns, mark)


def _transcoded(file: pa.NativeFile, name: str, encoding: str) -> pa.NativeFile:
    try:
        text = file.read().decode(encoding).encode()
    except LookupError as error:
        raise OofkitError(
            f"Unknown encoding {encoding!r}. Common ones are cp1252, gbk, shift_jis and utf-16."
        ) from error
    except UnicodeError as error:
        raise OofkitError(
            f"{name} is not {encoding} text. Give its encoding with --encoding."
        ) from error
    sink = pa.BufferOutputStream()
    sink.write(text)
    return pa.BufferReader(sink.getvalue())


def _check_text(file: pa.NativeFile, name: str) -> bool:
    """Refuse bytes that are not UTF-8 text. Says whether there are quotes, which slow parsing."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    has_quotes = False
    try:
        while chunk := file.read(2**18):
            if b"\0" in chunk:
                raise OofkitError(
                    f"{name} has zero bytes, so it is damaged or is not UTF-8 text. If it was "
                    "saved as Unicode text on Windows, give --encoding utf-16."
                )
            decoder.decode(chunk)
            has_quotes = has_quotes or b'"' in chunk
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 12) : error.end + 12]
        raise OofkitError(
            f"{name} is not UTF-8 text (near {str(near)[1:]}). Give its encoding, as in "
            "--encoding cp1252 or --encoding gbk."
        ) from error
    return has_quotes


def _first_rows(file: pa.NativeFile, name: str) -> tuple[str, list[_Row]]:
    """The delimiter, and the first rows that are not blank."""
    lines = _first_lines(file)
    delimiter = _delimiter([text for text, _ in lines if text.strip()], name)
    texts = (text for text, _ in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows: list[_Row] = []
    try:
        for cells in reader:
            if "".join(cells).strip():
                rows.append(_Row(cells, lines[reader.line_num - 1][1]))
    except csv.Error:  # a cell of a length that no header has
        pass
    if not rows:
        raise OofkitError(f"{name} is empty, or does not start with a header. Check the file.")
    return delimiter, rows


def _first_lines(file: pa.NativeFile) -> list[tuple[str, int]]:
    """Each line with the offset of its end."""
    head = file.read_at(2**14, 0)
    if len(head.splitlines()) <= _TITLE_LINES:
        head = file.read_at(_HEAD_BYTES, 0)
    lines = head.splitlines(keepends=True)
    whole = lines if len(head) == file.size() else lines[:-1]
    end, result = 0, []
    for line in whole[:_HEAD_LINES]:
        end += len(line)
        result.append((line.decode("utf-8-sig"), end))
    return result


def _delimiter(lines: list[str], name: str) -> str:
    present = [mark for mark in ",;\t|" if any(mark in line for line in lines)]
    if not present:
        return " " if _is_spaced(lines) else ","
    throughout = [mark for mark in present if all(mark in line for line in lines)]
    if len(throughout) == 1 or (len(present) == 1 and present[0] in lines[0]):
        return (throughout or present)[0]  # there is nothing to choose between

    import duckdb

    # The sample must not end inside a quoted cell.
    quotes = accumulate(line.count('"') for line in lines)
    lines = lines[: max((n for n, seen in enumerate(quotes, 1) if seen % 2 == 0), default=0)]
    if not lines:
        return ","
    text = "".join(line.rstrip("\r\n") + "\n" for line in lines).encode()
    with tempfile.TemporaryDirectory() as folder, _sniffing:
        path = Path(folder, "head.csv")
        path.write_bytes(text)
        query = _SNIFF.format(path=str(path).replace("'", "''"), size=2 * len(text) + 2**10)
        try:
            delimiter, width = _connection().execute(query).fetchone()
        except duckdb.Error as error:
            raise OofkitError(
                f"{name} does not read as a table. Look for a stray quote in its first lines."
            ) from error
    # Ragged rows look like one column to DuckDB. Under the header's own delimiter, the parser
    # names the row that is at fault.
    return str(delimiter) if width > 1 else max(",;\t", key=lines[0].count)


def _is_spaced(lines: list[str]) -> bool:
    """DuckDB never tries spaces, which Tianchi's files and ``numpy.savetxt`` put between cells."""
    is_even = len({line.count(" ") for line in lines}) == 1
    return is_even and sum(map(is_number, lines[-1].split())) > 1


@cache
def _connection() -> Any:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={**offline, "threads": 1})


def _header_row(rows: list[_Row]) -> int:
    """The first row, unless it is a title: then the first that names every column."""
    if all(map(str.strip, rows[0].cells)) and max(len(r.cells) for r in rows) == len(rows[0].cells):
        return 0
    filled = [[cell for cell in row.cells if cell.strip()] for row in rows]
    width = max(map(len, filled))
    for at, names in enumerate(filled[:_TITLE_LINES]):
        if len(names) + (not rows[at].cells[0].strip()) >= width:  # an index may have no name
            is_header = not is_number(names[0]) and at + 1 < len(rows)
            has_data = len(set(names)) < len(names) or any(map(is_number, names))
            counts_up = names[1:] == [str(n) for n in range(len(names) - 1)]
            return at if is_header and (counts_up or not has_data) else 0
    return 0


def _parse(
    file: pa.NativeFile, name: str, header: _Row, delimiter: str, has_quotes: bool
) -> pa.Table:
    names = [str(index) for index in range(len(header.cells))]
    size = file.size() - header.end
    if not size:
        return pa.table({name: pa.array([], pa.string()) for name in names})
    ragged: list[Any] = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.strip(f" \t\x1a{delimiter}"):
            return "skip"
        ragged.append(row)
        return "error"

    try:
        table = arrow_csv.read_csv(
            file.get_stream(header.end, size),
            arrow_csv.ReadOptions(
                column_names=names,
                use_threads=size > _THREADED_BYTES and threads.budget() > 1,
                block_size=min(max(2**21, 2**13 * len(names)), 2**27),
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=has_quotes,
                invalid_row_handler=skip_if_blank,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        raise _uneven(name, ragged) from error
    return _without_blank_rows(table)


def _uneven(name: str, ragged: list[Any]) -> OofkitError:
    if not ragged:
        return OofkitError(f"{name} has a row that never ends. Look for a quote that is left open.")
    row = ragged[0]
    where = f"row {row.number:,}" if row.number else "a row"
    return OofkitError(
        f"{name}: {where} has {count(row.actual_columns, 'cell')} where the header has "
        f"{row.expected_columns}: {_shown(row.text)}. Mend or delete that row, put quotes around "
        "cells that hold the delimiter, or copy the file again if it was cut short."
    )


def _without_blank_rows(table: pa.Table) -> pa.Table:
    """Spreadsheets leave rows of bare delimiters. In one column, an empty cell is a value."""
    if table.num_columns == 1 or not all(column.null_count for column in table.columns):
        return table
    filled = table.column(0).is_valid()
    for column in table.columns[1:]:
        filled = pc.or_(filled, column.is_valid())
    return table if pc.all(filled).as_py() else table.filter(filled)


def _check_ending(file: pa.NativeFile, body: pa.Table, name: str) -> None:
    if not body.num_rows:
        return
    first, last = body.column(0), body.column(body.num_columns - 1)[-1].as_py() or ""
    tail = file.read_at(min(64, file.size()), max(0, file.size() - 64))
    if ("\n" in last or "\r" in last) and not tail.rstrip().endswith(b'"'):
        raise OofkitError(
            f"{name}: a quote in row {body.num_rows:,} is never closed, so the rest of the file "
            f"would be one cell: {_shown(last)}. Close or delete the quote."
        )
    label = first[-1].as_py() or ""
    if (
        _TOTAL.fullmatch(label)
        and body.num_rows > 1
        and pc.sum(pc.equal(first, label)).as_py() == 1
    ):
        raise OofkitError(f"{name} ends with a row of totals ({label!r}). Delete that row.")


def _shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
