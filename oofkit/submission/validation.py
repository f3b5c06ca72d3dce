"""Checking anyone's CSV against the sample submission, for every fault at once."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import ids
from oofkit.arrays import Floats, Mask
from oofkit.display import Block, Result, Table, number
from oofkit.errors import count, few
from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.metrics import Metric
from oofkit.submission.building import in_sample_order, layout_for, valid_range
from oofkit.submission.cells import split, value_columns, words
from oofkit.tables import Table as Sheet
from oofkit.tables import id_cells, read_table, source_of
from oofkit.tables.numbers import plain_numbers

# Graders are stricter than oofkit's reader: to them, `0,5` and `45%` are not numbers.
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SUM_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Problem:
    """Something about a file. A fault would get it rejected or misread; the rest is a remark."""

    code: str
    text: str
    is_fault: bool = True


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """Whether a file is a valid submission, and all that is wrong with it."""

    path: Path
    rows: int
    valid: bool
    problems: list[Problem]

    @property
    def ok(self) -> bool:
        return self.valid

    def blocks(self) -> list[Block]:
        faults = sum(problem.is_fault for problem in self.problems)
        rows = [("fault" if p.is_fault else "remark", p.text) for p in self.problems]
        listed = [Table((), rows)] if rows else []
        if self.valid:
            return [f"{self.path} is a valid submission, of {count(self.rows, 'row')}.", *listed]
        return [
            f"{self.path} is not a valid submission. It has {count(faults, 'fault')}:",
            *listed,
            "Mend them, or let `oofkit submission` write the file.",
        ]


def validate(path: Path, folds: Folds, metric: Metric, encoding: str | None) -> Validation:
    """Hold a file to the sample's header and ids, and to the values that the metric takes."""
    layout = layout_for(folds, metric)
    wanted, _ = in_sample_order(folds, np.arange(folds.n_test))
    sheet = read_table(path, encoding)
    problems = list(_dialect(path, sheet, encoding))
    sheet = with_header_as(layout, sheet, folds.n_test)
    found = match_columns(layout, sheet)
    problems += _header(layout, sheet, found)
    problems += _rows(layout, sheet, found, wanted)
    cells = {name: sheet.text(found[name]) for name in value_columns(layout) if name in found}
    for name, column in cells.items():
        problems += _where("empty", name, "is empty", _mask(column.is_null()))
    if layout.form in ("labels", "top-k"):
        problems += _labels(cells, layout, words(layout, folds.task))
    else:
        problems += _numbers(cells, layout, metric)
    problems.sort(key=lambda problem: not problem.is_fault)
    return Validation(path, sheet.n_rows, not any(p.is_fault for p in problems), problems)


def with_header_as(layout: Layout, sheet: Sheet, rows: int) -> Sheet:
    """The table with its first line as data, where it is not a header."""
    is_data = not layout.has_header and sheet.header and sheet.n_rows != rows
    return sheet.without_header() if is_data else sheet.with_rows(rows)


def match_columns(layout: Layout, sheet: Sheet) -> dict[str, str]:
    """The table's name for each column of the layout that it has, even under another name."""
    if not sheet.header or not layout.has_header:
        return dict(zip(layout.header, sheet.names, strict=False))
    found = {name: own for name in layout.header if (own := sheet.find(name))}
    lacking = [name for name in layout.header if name not in found]
    spare = [name for name in sheet.names if name not in {*found.values(), *sheet.unnamed}]
    return found | {lacking[0]: spare[0]} if len(lacking) == len(spare) == 1 else found


def _dialect(path: Path, sheet: Sheet, encoding: str | None) -> Iterator[Problem]:
    with source_of(path).open() as file:
        start = file.read(2**22).decode(encoding or "utf-8", "replace").removeprefix("\ufeff")
    line = start.partition("\n")[0].partition("\r")[0]
    cells = next(csv.reader([line[: csv.field_size_limit()].replace("\0", "")]), [])
    if sheet.header and not (cells and {c.strip() for c in cells} >= {sheet.header[0].strip()}):
        text = f"It is not plain CSV with commas from its first line on: it starts {line[:40]!r}."
        yield Problem("dialect", text)


def _header(layout: Layout, sheet: Sheet, found: dict[str, str]) -> Iterator[Problem]:
    if layout.has_header != bool(sheet.header):
        has = ("no header", "one") if layout.has_header else ("a header", "none")
        yield Problem("header", "It has {}, and the sample has {}.".format(*has))
    if lacking := [name for name in layout.header if name not in found]:
        yield Problem("columns", f"It lacks {count(len(lacking), 'column')}: {few(lacking, 8)}.")
    if spare := [name for name in sheet.names if name not in found.values()]:
        hint = " Save it with index=False." if sheet.unnamed else ""
        yield Problem("columns", f"The sample has no column {few(map(repr, spare), 8)}.{hint}")
    if not (layout.has_header and sheet.header):
        return
    written = dict(zip(sheet.names, sheet.header, strict=True))
    for name, own in found.items():
        if written[own] != name:
            yield Problem("header", f"The sample calls the column {written[own]!r} {name!r}.")
    in_order = [found[name] for name in layout.header if name in found]
    if in_order != [name for name in sheet.names if name in in_order]:
        yield Problem("column-order", "Its columns are not in the sample's order.", is_fault=False)


def _rows(
    layout: Layout, sheet: Sheet, found: dict[str, str], wanted: pa.Array
) -> Iterator[Problem]:
    if sheet.n_rows != len(wanted):
        yield Problem("rows", f"It has {count(sheet.n_rows, 'row')}, not {len(wanted):,}.")
    keys = id_cells(layout.id, layout.header, wanted)
    if not keys or not keys.keys() <= found.keys():
        return
    columns = {found[name]: sheet.text(found[name]) for name in keys}
    for name, cells in columns.items():
        yield from _where("ids", name, "is empty", _mask(cells.is_null()))
    wanted, given = ids.narrow(_one_id(*keys.values()), _one_id(*columns.values()).drop_null())
    if given.equals(wanted):
        return
    if difference := ids.mismatch(wanted, given):
        yield Problem("ids", f"It {difference}.")
    else:
        yield Problem("row-order", "Its rows are not in the sample's order.", is_fault=False)


def _one_id(first: pa.Array, *others: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(first, *others, "|") if others else first


def _labels(cells: dict[str, pa.Array], layout: Layout, known: Sequence[str]) -> Iterator[Problem]:
    if layout.form == "top-k":  # a label may itself hold the separator
        known = [*known, *(part for label in known for part in label.split(layout.separator))]
    for name, column in cells.items():
        lists = split(column, layout)
        labels, row = lists.flatten(), lists.value_parent_indices().to_numpy()
        codes = pc.index_in(labels, value_set=pa.array(known, pa.string()))
        stray = _mask(pc.and_(codes.is_null(), labels.is_valid()))
        what = f"has a label other than {few(dict.fromkeys(known), 6)}"
        yield from _where("labels", name, what, np.bincount(row, stray, len(column)) > 0, column)
        if layout.form == "top-k" and not any(layout.separator in label for label in known):
            many = np.bincount(row, minlength=len(column)) > layout.k
            yield from _where("top-k", name, f"has more than {layout.k} labels", many, column)
            keys = np.sort((row * len(known) + codes.fill_null(0).to_numpy())[~stray])
            twice = np.bincount(keys[1:][np.diff(keys) == 0] // len(known), minlength=len(column))
            yield from _where("top-k", name, "repeats a label", twice > 0, column)


def _numbers(cells: dict[str, pa.Array], layout: Layout, metric: Metric) -> Iterator[Problem]:
    columns = {name: _plain(column) for name, column in cells.items()}
    low, high = valid_range(metric)
    outside = "is negative" if high == np.inf else "is outside 0 to 1"
    for name, values in columns.items():
        column, finite = cells[name], np.isfinite(values)
        stray = ~finite & _mask(column.is_valid())
        yield from _where("numbers", name, "is not a plain, finite number", stray, column)
        beyond = finite & ((values < low) | (values > high))
        for problem in _where("range", name, outside, beyond, column):
            yield Problem(problem.code, problem.text, is_fault=metric.reads != "order")
    if len(columns) == len(layout.outputs) and all(np.isfinite(v).all() for v in columns.values()):
        yield from _remarks(np.column_stack(list(columns.values())), metric)


def _remarks(values: Floats, metric: Metric) -> Iterator[Problem]:
    """What a grader accepts, but is seldom meant."""
    if len(values) < 2:
        return
    if (values == values[0]).all():
        yield Problem("constant", "Every row holds the same values.", is_fault=False)
    elif metric.task.is_classification and ((values == 0) | (values == 1)).all():
        text = f"It holds only 0 and 1, and probabilities would score better on {metric.name}."
        yield Problem("hard-labels", text, is_fault=False)
    sums = values.sum(axis=1)
    worst = float(sums[np.abs(sums - 1).argmax()])
    if values.shape[1] > 1 and not metric.task.has_many_targets and abs(worst - 1) > _SUM_TOLERANCE:
        text = f"Its rows do not sum to 1: one sums to {number(worst)}."
        yield Problem("sums", text, is_fault=False)


def _plain(text: pa.Array) -> Floats:
    """The cells as numbers, with NaN for each that is not plainly one."""
    numbers = plain_numbers(text, pa.float64())
    if numbers is None:
        is_plain = pc.match_substring_regex(text, _PLAIN_NUMBER)
        numbers = pc.if_else(is_plain, text, None).cast(pa.float64())
    values: Floats = numbers.to_numpy(zero_copy_only=False)
    return values


def _mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.to_numpy(zero_copy_only=False)
    return mask


def _where(
    code: str, name: str, what: str, rows: Mask, cells: pa.Array | None = None
) -> Iterator[Problem]:
    if len(at := np.flatnonzero(rows)):
        example = "" if cells is None else f", such as {cells[at[0]].as_py()[:40]!r}"
        where = f"{count(len(at), 'row')} (row {few(at + 1)})"
        yield Problem(code, f"{name!r} {what} in {where}{example}.")
