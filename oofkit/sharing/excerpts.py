"""A look at a few cells of a table, at a cost that does not grow with its width."""

from dataclasses import replace

from oofkit.arrays import Ints
from oofkit.tables import Table


def excerpt(table: Table, name: str, rows: Ints | slice) -> Table:
    """Some rows of one column."""
    # Arrow joins all the chunks of a column before it picks rows, so the unused end goes first.
    end = None if isinstance(rows, slice) else int(rows.max(initial=0)) + 1
    return replace(table, columns={name: table.column(name)[:end]}).take(rows)
