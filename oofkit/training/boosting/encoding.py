"""Tables as the plain numbers that boosters read alike in every fit and prediction."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from oofkit.arrays import Floats
from oofkit.errors import unknown
from oofkit.training import matrix
from oofkit.training.matrix import Matrix

_DAY = np.timedelta64(1, "D")
_LARGEST = float(np.finfo(np.float32).max)


class Encoder:
    """Categories and text become codes from one vocabulary, and dates become days.

    The libraries' own handling refuses text and many column names, and XGBoost mixes up
    categories that are not ASCII.
    """

    def __init__(self, X: Matrix, single: bool = False) -> None:
        self.single = single
        self.sample = matrix.take(matrix.as_matrix(X), np.arange(0))
        self.levels: dict[int, pd.Index] = {}
        self.ordered: set[int] = set()
        if _is_numeric(X):
            return
        for index, (_, column) in enumerate(matrix.as_pandas(X).infer_objects().items()):
            if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "OSU":
                dtype = column.astype("category").dtype
                self.levels[index] = dtype.categories
                self.ordered |= {index} if dtype.ordered else set()

    @property
    def width(self) -> int:
        return int(self.sample.shape[1])

    def positions(self, columns: Iterable[Hashable]) -> list[int]:
        """Of columns that a parameter gives by name or by position."""
        names = matrix.names_of(self.sample) or []
        for name in columns:
            if isinstance(name, str) and name not in names:
                raise unknown("column", name, map(str, names))
        return [names.index(c) if isinstance(c, str) else int(c) for c in columns]  # type: ignore[call-overload]

    def encode(self, X: Matrix) -> Matrix:
        """A sparse matrix, or an array in single precision if that was asked for or given."""
        if isinstance(X, Encoded):
            return X.values
        X = matrix.like(self.sample, X, "The table to predict")
        with np.errstate(over="ignore"):
            values = self._numbers(X)
        cells = values.data if sparse.issparse(values) else values
        if self.single and np.isinf(cells).any():  # which XGBoost refuses
            values = values.copy()
            cells = values.data if sparse.issparse(values) else values
            np.clip(cells, -_LARGEST, _LARGEST, out=cells)
        return values

    def _numbers(self, X: Matrix) -> Matrix:
        if not self.levels and _is_numeric(X):
            given = np.result_type(*X.dtypes) if isinstance(X, pd.DataFrame) else X.dtype
            dtype = np.float32 if self.single or given == np.float32 else np.float64
            return X.astype(dtype) if sparse.issparse(X) else np.asarray(X, dtype)
        values = np.empty(X.shape, np.float32 if self.single else np.float64, order="F")
        for index, (_, column) in enumerate(matrix.as_pandas(X).items()):
            values[:, index] = self.column(index, column)
        return values

    def column(self, index: int, column: pd.Series) -> Floats:
        if index in self.levels:
            found = column.astype("category").array
            recode = self.levels[index].get_indexer(found.categories)
            codes: Floats = np.append(np.where(recode < 0, np.nan, recode), np.nan)[found.codes]
            return codes
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0, tz=column.dt.tz)
        values = column / _DAY if column.dtype.kind == "m" else column
        return np.asarray(values.to_numpy(np.float64, na_value=np.nan))


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table that was encoded once for all folds. Indexing selects rows."""

    values: Matrix
    encoder: Encoder

    @property
    def shape(self) -> Any:
        return self.values.shape

    @property
    def columns(self) -> list[Hashable]:
        return matrix.names_of(self.encoder.sample) or []

    def __getitem__(self, rows: Any) -> "Encoded":
        return Encoded(self.values[rows], self.encoder)


def _is_numeric(X: Matrix) -> bool:
    if sparse.issparse(X) or matrix.is_polars(X):
        return bool(sparse.issparse(X))
    dtypes = set(X.dtypes) if isinstance(X, pd.DataFrame) else {X.dtype}
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
