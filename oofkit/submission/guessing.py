"""The layout of submissions, worked out from the files alone."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import ids
from oofkit.errors import OofkitError, few
from oofkit.layout import Form, Layout
from oofkit.tables import Table, id_columns

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index)$)|[a-z](Id|ID)$")
_MOST_CLASSES = 30  # whole numbers with more values than this are taken for counts
_SUM_SLACK = 0.05


def guess_layout(sheets: Sequence[Table], id: str | None) -> Layout:
    """The first file's columns, and the form that all the files' cells suggest."""
    first = sheets[0]
    header = tuple(name for name in first.names if name not in first.unnamed)
    keys = [first.require(name) for name in id_columns(id or _id_column(first, header), header)]
    id = "|".join(f"{{{key}}}" for key in keys) if len(keys) > 1 else next(iter(keys), None)
    outputs = tuple(name for name in header if name not in keys)
    if not outputs:
        raise OofkitError(f"{first.name} has only the column {id!r}, and no predictions.")
    header = (*(key for key in keys if key not in header), *header)
    columns = [(sheet, name) for sheet in sheets for name in outputs if sheet.find(name)]
    form, k = _form(columns)
    return Layout(header, id, outputs, form, k=k, has_header=bool(first.header))


def are_class_columns(values: np.ndarray) -> bool:
    """Whether ``(files, rows, columns)`` look like the probabilities of one row's classes."""
    sums = values.sum(axis=2)
    return values.shape[2] > 1 and values.min() >= 0 and bool((abs(sums - 1) < _SUM_SLACK).all())


def _id_column(sheet: Table, header: Sequence[str]) -> str | None:
    if len(header) == 1:
        return None
    named = [name for name in header if _ID_NAME.search(name)]
    for name in [*named, header[0], header[-1]]:
        if (name in named or _is_discrete(sheet, name)) and not len(ids.repeated(sheet.text(name))):
            return name
    raise OofkitError(
        f"It is not plain which column of {sheet.name} holds the ids ({few(header, 6)}): none "
        f'names each row once. Give it with --id, or several as in --id "{{a}}_{{b}}".'
    )


def _is_discrete(sheet: Table, name: str) -> bool:
    return not sheet.holds_numbers(name) or not np.any(sheet.reading(name).values % 1 > 0)


def _form(columns: Sequence[tuple[Table, str]]) -> tuple[Form, int]:
    if not any(
        sheet.holds_numbers(name) and not _lists(sheet.text(name)) for sheet, name in columns
    ):
        k = max(_lists(sheet.text(name)) for sheet, name in columns)
        return ("top-k", k) if k else ("labels", 1)
    are_classes = all(
        _is_discrete(sheet, name) and len(sheet.text(name).unique()) <= _MOST_CLASSES
        for sheet, name in columns
    )
    return "labels" if are_classes else "values", 1


def _lists(cells: pa.Array) -> int:
    """How many labels the cells list, or 0 where each is one label, though maybe of two words."""
    lists = pc.split_pattern(cells[:10_000].drop_null(), " ")
    lengths = pc.min_max(pc.list_value_length(lists)).as_py()
    if (lengths["min"] or 0) < 2:
        return 0
    firsts, seconds = (set(pc.list_element(lists, place).to_pylist()) for place in (0, 1))
    return int(lengths["max"]) if firsts & seconds else 0
