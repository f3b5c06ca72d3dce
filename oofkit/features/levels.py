"""Numbering the levels of columns, and of combinations of columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from oofkit.arrays import Ints
from oofkit.errors import unknown
from oofkit.features.frames import categories

Key: TypeAlias = tuple[Hashable, ...]
Columns: TypeAlias = Sequence[Hashable | Sequence[Hashable]]


@dataclass(frozen=True)
class Coded:
    """Each row's level, below ``size``. Zero is kept for levels that training never saw."""

    codes: Ints
    size: int


class Levels:
    """Codes for each key, a key being one column or several. Missing is a level like any other.

    Each column is hashed once, however many keys it is in. Combining is then arithmetic.
    """

    def __init__(self, X: pd.DataFrame, columns: Columns | None) -> None:
        asked = [columns] if isinstance(columns, str) else columns
        self.keys: list[Key] = [
            tuple(key) if isinstance(key, tuple | list) else (key,)
            for key in (categories(X) if asked is None else asked)
        ]
        self._rows = len(X)
        self._values: dict[Hashable, pd.Index] = {}
        self._combinations: dict[Key, pd.Index] = {}

    @property
    def plain_columns(self) -> list[Hashable]:
        return [key[0] for key in self.keys if len(key) == 1]

    def columns_of(self, X: pd.DataFrame) -> dict[Hashable, Coded]:
        """Every column that a key uses. The first table given here fixes the vocabulary."""
        names = dict.fromkeys(name for key in self.keys for name in key)
        for name in names:
            if name not in X:
                raise unknown("column", str(name), map(str, X.columns))
        return {name: self._column(name, X[name]) for name in names}

    def combine(self, key: Key, columns: dict[Hashable, Coded]) -> Coded:
        """One key's codes, from what ``columns_of`` gave."""
        coded = columns[key[0]]
        for end, name in enumerate(key[1:], start=2):
            other = columns[name]
            coded = Coded(coded.codes * other.size + other.codes, coded.size * other.size)
            if coded.size > self._rows:  # too sparse for a table with a slot for each combination
                coded = self._compact(key[:end], coded.codes)
        return coded

    def _column(self, name: Hashable, column: pd.Series) -> Coded:
        codes, found = pd.factorize(column)
        found = pd.Index(np.asarray(found))
        known = self._values.setdefault(name, found)
        position = known.get_indexer(found)
        recode = np.append(np.where(position < 0, 0, position + 2), 1)  # missing has the code -1
        return Coded(recode[codes], len(known) + 2)

    def _compact(self, key: Key, codes: Ints) -> Coded:
        if key in self._combinations:
            codes = self._combinations[key].get_indexer(codes)
        else:
            codes, found = pd.factorize(codes)
            self._combinations[key] = pd.Index(found)
        return Coded(codes + 1, len(self._combinations[key]) + 1)


def label(key: Key) -> str:
    return "+".join(map(str, key))
