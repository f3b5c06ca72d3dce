"""Count encoding."""

from typing import Any, Self

import numpy as np
import pandas as pd

from oofkit.features.frames import Transformer, as_frame, extended
from oofkit.features.levels import Columns, Levels, label


class CountEncoder(Transformer):
    """Add, for columns and their combinations, how many other training rows have the same level.

    A training row does not count itself, so that a level seen nowhere else looks the same in
    training as it does later.

    Parameters
    ----------
    columns
        Column names, and tuples of names for combinations. By default, every text column.
    drop
        Whether to leave out the columns that are encoded on their own.

    Examples
    --------
    >>> X = pd.DataFrame({"city": ["Oslo", "Oslo", "Lima"]})
    >>> CountEncoder().fit(X).transform(pd.DataFrame({"city": ["Oslo", "Rome"]}))
       city  city_count
    0  Oslo         2.0
    1  Rome         0.0
    """

    def __init__(self, columns: Columns | None = None, *, drop: bool = False) -> None:
        self.columns = columns
        self.drop = drop

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_frame(X)
        self.levels_ = Levels(X, self.columns)
        columns = self.levels_.columns_of(X)
        coded = (self.levels_.combine(key, columns) for key in self.levels_.keys)
        self.counts_ = [np.bincount(c.codes, minlength=c.size).astype(np.float32) for c in coded]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        return self.fit(X)._encode(as_frame(X), own=1)

    def transform(self, X: Any) -> pd.DataFrame:
        return self._encode(as_frame(X), own=0)

    def _encode(self, X: pd.DataFrame, own: int) -> pd.DataFrame:
        columns = self.levels_.columns_of(X)
        new = {
            f"{label(key)}_count": (counts - own)[self.levels_.combine(key, columns).codes]
            for key, counts in zip(self.levels_.keys, self.counts_, strict=True)
        }
        return extended(X, new, self.levels_.plain_columns if self.drop else ())
