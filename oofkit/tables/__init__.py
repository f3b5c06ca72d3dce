"""The one reader of users' files. Text is kept as it is written until numbers are asked for."""

from oofkit.tables.reading import TABLE_SUFFIXES, read_arrays, read_table
from oofkit.tables.sources import Source, list_files, source_of
from oofkit.tables.table import Table, column_key, id_cells, id_columns, match_name

__all__ = [
    "TABLE_SUFFIXES",
    "Source",
    "Table",
    "column_key",
    "id_cells",
    "id_columns",
    "list_files",
    "match_name",
    "read_arrays",
    "read_table",
    "source_of",
]
