"""What the transformers share: tables in, the same tables with more columns out."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from oofkit.arrays import Array, Floats, Ints

_MOST_CLASSES = 100  # integers with more values than this are amounts


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A step that takes a table."""


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


def extended(
    X: pd.DataFrame, new: Mapping[str, Array], without: Sequence[Hashable] = ()
) -> pd.DataFrame:
    kept = X.drop(columns=list(without)) if without else X
    columns = {str(name): kept[name] for name in kept} | dict(new)
    return pd.DataFrame(columns, index=X.index, copy=False)


def is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def is_date(column: pd.Series) -> bool:
    return bool(pd.api.types.is_datetime64_any_dtype(column))


def categories(X: pd.DataFrame) -> list[Hashable]:
    return [name for name in X if not is_number(X[name]) and not is_date(X[name])]


def numbers(column: pd.Series) -> Floats:
    """A column as floats, with NaN for all that is missing or infinite."""
    values = column.to_numpy(np.float64, na_value=np.nan)
    # Some files mark gaps with the largest float, whose square would overflow.
    return np.where(np.isfinite(values), values.clip(-1e100, 1e100), np.nan)


def outcomes(y: Any) -> dict[str, Floats]:
    """Labels as columns that can be averaged, by the suffix that features made of them get.

    Floats are amounts. Other labels are classes, with one column for two and else one each.
    """
    y = np.asarray(y)
    if y.ndim == 2:
        return {f"_{index}": column.astype(np.float64) for index, column in enumerate(y.T)}
    if y.dtype.kind != "f":
        codes, classes = pd.factorize(y, sort=True)
        if len(classes) <= 2:
            return {"": codes.astype(np.float64)}
        if len(classes) <= _MOST_CLASSES or y.dtype.kind not in "iu":
            return {f"_{name}": (codes == k).astype(np.float64) for k, name in enumerate(classes)}
    return {"": y.astype(np.float64)}


def few_outcomes(y: Any, most: int) -> Floats:
    """Standardised ``outcomes`` as a matrix, mixed at random down to ``most`` columns."""
    Y = np.column_stack(list(outcomes(y).values()))
    Y = (Y - Y.mean(axis=0)) / np.where(Y.std(axis=0) > 0, Y.std(axis=0), 1)
    if Y.shape[1] > most:
        Y = Y @ np.random.default_rng(0).normal(size=(Y.shape[1], most)) / np.sqrt(Y.shape[1])
    return np.asarray(Y)


def some_rows(rows: int, most: int, seed: int | None = 0) -> Ints:
    """The positions of at most ``most`` rows, in random order."""
    return np.random.default_rng(seed).choice(rows, min(rows, most), replace=False)


def inner_folds(rows: int, folds: int, seed: int | None = 0) -> Ints:
    return np.random.default_rng(seed).permutation(rows) % folds
