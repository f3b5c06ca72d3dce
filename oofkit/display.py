"""Results that describe themselves once, for the terminal, the notebook and ``--json``."""

import dataclasses
import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import PurePath
from typing import Any, TypeAlias

from rich.cells import cell_len, set_cell_size

WIDTH = 80
# Control characters and direction overrides, by which a stranger's text could drive a terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Table:
    """Rows under a header, which may be empty. Numbers align right, and None is left blank."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Command:
    """A line to copy, which is therefore never wrapped."""

    text: str


Block: TypeAlias = str | Table | Command


class Result(ABC):
    """What a command returns. Subclasses are dataclasses, declared with ``repr=False``."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The paragraphs, tables and commands to show, ending with what to do next."""

    @property
    def ok(self) -> bool:
        """False where the command should exit with status 1 after showing this."""
        return True

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON values: every field that is not declared ``repr=False``."""
        return _fields(self)

    def text(self, options: str = "") -> str:
        """For a terminal. ``options`` is added to each of oofkit's commands that it suggests."""
        return "\n\n".join(_as_text(block, options) for block in self.blocks())

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return "".join(_as_html(block) for block in self.blocks())


def plain(value: Any) -> Any:
    """A value in the types that JSON has."""
    if isinstance(value, Result):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return _fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, PurePath) else value


def _fields(value: Any) -> dict[str, Any]:
    return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.repr}


def printable(text: str) -> str:
    r"""Text that a terminal shows and does not obey.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def number(value: float) -> str:
    """A score, to the digits that a leaderboard shows.

    >>> number(0.928641), number(254.0912), number(44675.31), number(0.000012345)
    ('0.92864', '254.091', '44675.3', '1.234e-05')
    """
    if not math.isfinite(value):
        return "-"
    if value and not 1e-3 <= abs(value) < 1e12:
        return f"{value:.4g}"
    return f"{value:.{max(0, 6 - len(str(int(abs(value)))))}f}"


def paragraph(text: str) -> str:
    """Text wrapped for a terminal, with paths and options kept whole."""
    return "\n".join(
        textwrap.fill(printable(line), WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in text.split("\n")
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return number(value)
    return "" if value is None else printable(str(value))


def _as_text(block: Block, options: str) -> str:
    if isinstance(block, Command):
        return f"  {printable(block.text + options * block.text.startswith('oofkit '))}"
    return paragraph(block) if isinstance(block, str) else _table_text(block)


def _table_text(table: Table) -> str:
    rows = [table.header, *table.rows] if table.header else table.rows
    columns = list(zip(*rows, strict=True))
    widths = [max(cell_len(_cell(value)) for value in column) for column in columns]
    numeric = [any(map(_is_number, column)) for column in columns]
    return "\n".join(_row_text(row, widths, numeric) for row in rows)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) or bool(re.fullmatch(r"[+-]\d[\d.e-]*", str(value)))


def _row_text(row: Sequence[object], widths: list[int], numeric: list[bool]) -> str:
    cells = [
        _cell(value).rjust(width) if right else set_cell_size(_cell(value), width)
        for value, width, right in zip(row, widths, numeric, strict=True)
    ]
    # Only the last column, which is where prose goes, wraps.
    indent = sum(widths[:-1]) + 2 * len(widths)
    head, last = "  ".join(["", *cells[:-1], ""]), cells[-1].rstrip()
    if WIDTH - indent < min(len(last), 20) and not numeric[-1]:  # no room beside long names
        head, indent = head.rstrip() + "\n    ", 4
    room = max(WIDTH - indent, 20)
    lines = textwrap.wrap(last, room, break_long_words=False, break_on_hyphens=False)
    return (head + ("\n" + " " * indent).join(lines)).rstrip()


def _as_html(block: Block) -> str:
    if isinstance(block, Command):
        return f"<pre>{escape(block.text)}</pre>"
    if isinstance(block, str):
        return f'<p style="white-space: pre-line">{escape(block)}</p>'
    head = "".join(f"<th>{escape(title)}</th>" for title in block.header)
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(_cell(value))}</td>" for value in row) + "</tr>"
        for row in block.rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
