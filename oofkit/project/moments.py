"""Time as tables hold it: in a date, in a number that spells one, or in several columns."""

from collections.abc import Sequence

import numpy as np

from oofkit.arrays import Array
from oofkit.tables.dates import DATES
from oofkit.tables.kinds import Column

_FIRST, _LAST = 1900_01_01, 2100_12_31


def days(moments: Array) -> Array:
    return moments.astype("datetime64[D]").view(np.int64)


def in_steps(columns: Sequence[Column]) -> Column:
    """Whole numbers from the largest unit to the smallest, as a count of the smallest.

    >>> in_steps([Column("number", np.array(v)) for v in ([2023, 2024], [12, 1])]).values.tolist()
    [11.0, 12.0]
    """
    steps = np.zeros(len(columns[0].values))
    for column in columns:
        since = column.values - np.nanmin(column.values)
        steps = steps * (np.nanmax(since) + 1) + since
    return Column("number", steps)


def as_dates(column: Column) -> Column:
    """Numbers such as 20240301 as the dates that they are. Any other column stays as it is."""
    values = column.values
    if column.kind != "number" or values.dtype.kind != "i" or not _FIRST <= values[0] <= _LAST:
        return column
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months + (day - 1).astype("m8[D]")
    is_real = (month >= 1) & (month <= 12) & (dates.astype("M8[M]") == months)
    is_date = is_real.all() and values.min() >= _FIRST and values.max() <= _LAST
    return Column("date", dates.astype(DATES)) if is_date else column
