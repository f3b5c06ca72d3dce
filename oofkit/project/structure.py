"""How the test rows stand apart from train: later in time, or in groups of their own."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import threads
from oofkit.arrays import Array
from oofkit.errors import count
from oofkit.project.moments import as_dates, days, in_steps
from oofkit.tables import Table
from oofkit.tables.dates import DateOrder
from oofkit.tables.kinds import Column, read_column

_SCREENED = 10_000  # rows on which most columns are ruled out
_ENOUGH_ROWS = 20  # fewer test rows than this can stand apart by chance
_ENOUGH_GROUPS = 5
_TIME_NAME = re.compile(
    r"(?i:(^|[\W_])(date|datetime|time|timestamp|ts|dt|day|week|month|year|yr|period|era|step)s?"
    r"($|[\W_\d]))|[a-z](Date|Time|D[Tt]|Day|Week|Month|Year)|^(Date|Time|Day|Week|Month|Year|Yr)[A-Z]"
    r"|_at$|日期|时间"
)
_YEAR = re.compile(r"(?i)(.*[\W_])?(year|yr|年份?)")
_PART_OF_YEAR = re.compile(r"(?i)(.*[\W_])?(month|mo|mnth|quarter|week([\W_]?of[\W_]?year)?|月份?)")


@dataclass(frozen=True)
class Sign:
    """Evidence that random folds would leak.

    ``share`` is the part of the test rows that are later or in a new group, and ``units`` the
    number of moments or groups in train.
    """

    kind: Literal["time", "group"]
    column: str
    share: float
    units: int
    by_day: bool = False

    @property
    def is_plain(self) -> bool:
        return self.share == 1

    def __str__(self) -> str:
        rows = "Every test row" if self.is_plain else f"{min(self.share, 0.99):.0%} of test rows"
        if self.kind == "time":
            verb = "is" if self.is_plain else "are"
            return f"{rows} {verb} later in {self.column} than the train rows."
        has = "has" if self.is_plain else "have"
        if self.by_day:
            return (
                f"Test rows come in whole unseen days. {rows} {has} a {self.column} outside "
                f"train's {count(self.units, 'day')}."
            )
        return f"{rows} {has} a {self.column} outside train's {count(self.units, 'group')}."


def plain_sign(
    train: Table, test: Table, names: Sequence[str], order: DateOrder | None
) -> Sign | None:
    """The best evidence that leaves no doubt, looking at few rows of most columns."""
    if min(train.n_rows, test.n_rows) < _ENOUGH_ROWS:
        return None
    some = [_some_rows(table) for table in (train, test)]
    is_whole = some[0] is train and some[1] is test

    def read(name: str) -> Column:
        return read_column([train, test], name, order)

    def look(name: str) -> Sign | None:
        if not is_whole and not _may_be_plain(
            read_column(some, name, order or "dmy"), some[0].n_rows
        ):
            return None
        return sign_of(name, read(name), train.n_rows, least=1)

    return best([*threads.each(look, names), calendar_sign(names, read, train.n_rows, least=1)])


def calendar_sign(
    names: Sequence[str], read: Callable[[str], Column], n_train: int, least: float
) -> Sign | None:
    """A year beside a month or week, which together may show what neither does alone."""
    year, part = (next(filter(n.fullmatch, names), None) for n in (_YEAR, _PART_OF_YEAR))
    if year is None or part is None:
        return None
    columns = [read(year), read(part)]
    if any(column.kind != "number" or column.missing.all() for column in columns):
        return None
    return _later(f"{year},{part}", in_steps(columns), n_train, least)


def best(signs: Iterable[Sign | None]) -> Sign | None:
    """The finest time, or else the coarsest groups that still fill the folds."""

    def rank(sign: Sign) -> tuple[float, bool, bool, int]:
        is_group = sign.kind == "group"
        units = sign.units if is_group and sign.units >= _ENOUGH_GROUPS else -sign.units
        return -sign.share, is_group, sign.units < _ENOUGH_GROUPS, units

    return min(filter(None, signs), key=rank, default=None)


def sign_of(name: str, column: Column, n_train: int, least: float) -> Sign | None:
    """What one column shows of at least that share of the test rows."""
    column = as_dates(column)
    is_time = column.kind == "date" or (column.kind == "number" and _TIME_NAME.search(name))
    if is_time and (sign := _later(name, column, n_train, least)):
        return sign
    train, test = _sides(column, n_train)
    if _are_few(train, test, n_train):
        return None
    if column.kind == "date":
        train, test = days(train), days(test)
    return _new_groups(name, train, test, least, by_day=column.kind == "date")


def _later(name: str, column: Column, n_train: int, least: float) -> Sign | None:
    train, test = _sides(column, n_train)
    if _are_few(train, test, n_train):
        return None
    end = train.max()
    share = float(np.mean(test > end))
    if share < 0.5 or (moments := len(_counts(train))) <= 2:
        return None
    if moments >= _ENOUGH_ROWS:  # the cut may fall within a day
        share = float(np.mean(test >= end))
    return Sign("time", name, share, moments) if share >= least else None


def _are_few(train: Array, test: Array, n_train: int) -> bool:
    return min(len(train), len(test)) < _ENOUGH_ROWS or 2 * len(train) < n_train


def _new_groups(name: str, train: Array, test: Array, least: float, by_day: bool) -> Sign | None:
    if (test[:_ENOUGH_ROWS, None] == train[:_SCREENED]).any(axis=1).mean() > 3 * (1 - least):
        return None
    sizes = _counts(train)
    # After a random split, about this share of the test rows would have a value that train has.
    expected = sizes[sizes > 1].sum() / len(train)
    if expected < 0.5 or len(sizes) < 2:
        return None
    share = 1 - float(_is_in(test, train).mean())
    is_apart = share >= least and 1 - share < expected / 5
    return Sign("group", name, share, len(sizes), by_day) if is_apart else None


def _may_be_plain(column: Column, n_train: int) -> bool:
    train, test = _sides(column, n_train)
    if column.kind == "date" or not (len(train) and len(test)):
        return column.kind == "date"
    is_later = column.kind == "number" and test.min() >= train.max() > train.min()
    return bool(is_later or (len(_counts(train)) < len(train) and not _is_in(test, train).any()))


def _sides(column: Column, n_train: int) -> tuple[Array, Array]:
    values, missing = column.values, column.missing
    if not missing.any():
        return values[:n_train], values[n_train:]
    return values[:n_train][~missing[:n_train]], values[n_train:][~missing[n_train:]]


def _some_rows(table: Table) -> Table:
    """Runs of rows from all over the table, in which neighbours show their groups."""
    if table.n_rows <= 2 * _SCREENED:
        return table
    return table.runs(
        np.linspace(0, table.n_rows - _SCREENED // 20, 20).astype(int), _SCREENED // 20
    )


def _counts(values: Array) -> Array:
    counts: Array = pc.value_counts(pa.array(values)).field("counts").to_numpy()
    return counts


def _is_in(values: Array, known: Array) -> Array:
    found: Array = pc.is_in(pa.array(values), pa.array(known)).to_numpy(zero_copy_only=False)
    return found
