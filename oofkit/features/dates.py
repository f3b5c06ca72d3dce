"""Parts of dates."""

from typing import Any, Self

import numpy as np
import pandas as pd

from oofkit.arrays import Floats
from oofkit.features.frames import Transformer, extended, is_date, numbers

_PARTS = ("year", "month", "day", "day_of_week", "hour", "minute")
_MOST_DIFFERENCES = 4  # date columns; their pairs grow with the square


class DateParts(Transformer):
    """Replace each date by its days since 1970, the calendar parts that vary, and the gaps."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.parts_ = {
            name: [part for part in _PARTS if getattr(X[name].dt, part).nunique() > 1]
            for name in X
            if is_date(X[name])
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        days = {name: _days(X[name]) for name in self.parts_}
        new = {f"{name}_days": values for name, values in days.items()}
        for name, parts in self.parts_.items():
            new |= {f"{name}_{part}": numbers(getattr(X[name].dt, part)) for part in parts}
        first = list(days)[:_MOST_DIFFERENCES]
        new |= {f"{a}-{b}": days[a] - days[b] for i, a in enumerate(first) for b in first[:i]}
        return extended(X, new, list(days))


def _days(dates: pd.Series) -> Floats:
    return numbers((dates - pd.Timestamp(0, tz=dates.dt.tz)) / np.timedelta64(1, "D"))
