"""A look at a few cells of a table, at a cost that does not grow with its width."""

from dataclasses import replace

from oofkit.arrays import Ints
from oofkit.tables import Table


def excerpt(table: Table, name: str, rows: Ints | slice) -> Table:
    """Some rows of one column."""
    return replace(table, columns={name: table.column(name)}).take(rows)
