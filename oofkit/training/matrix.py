"""Cutting and joining features, be they pandas or polars frames, arrays or sparse matrices."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from oofkit.arrays import Floats, Ints
from oofkit.errors import OofkitError, count, few

Matrix: TypeAlias = Any


def is_polars(X: object) -> bool:
    return type(X).__module__.startswith("polars.")


def as_matrix(X: Any) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if isinstance(X, list | tuple) and X and isinstance(X[0], str):
        return np.array(X, dtype=object)  # fixed-width text would pad every row to the longest
    return X if isinstance(X, pd.DataFrame | pd.Series) or is_polars(X) else np.asarray(X)


def as_pandas(X: Matrix) -> pd.DataFrame:
    return pd.DataFrame(X.to_pandas() if is_polars(X) else X, copy=False)


def names_of(X: Matrix) -> list[Hashable] | None:
    return list(X.columns) if hasattr(X, "columns") else None


def take(X: Matrix, rows: Ints | slice) -> Matrix:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def like(sample: Matrix, X: Any, what: str) -> Matrix:
    """Rows in the form of ``sample``.

    Boosters read columns by position, and take what a sparse matrix leaves out as missing, so
    another order or form would be silently misread.
    """
    X, names = as_matrix(X), names_of(sample)
    if names is not None and (found := names_of(X)) is not None:
        if lacking := [name for name in names if name not in set(found)]:
            raise OofkitError(
                f"{what} lacks {count(len(lacking), 'column')} that the model trains on "
                f"({few(lacking)}). Both need the same features, and the target is not one."
            )
        X = X if found == names else X[names]
    if X.shape[1:] != sample.shape[1:]:
        raise OofkitError(
            f"{what} has the shape {X.shape}, and its rows need the shape {sample.shape[1:]} of "
            "the training rows. Build both in the same way."
        )
    return X if type(X) is type(sample) else _converted(X, sample)


def _converted(X: Matrix, sample: Matrix) -> Matrix:
    if sparse.issparse(sample):
        return sparse.csr_matrix(X)
    X = X.toarray() if sparse.issparse(X) else X
    if (names := names_of(sample)) is None:
        return np.asarray(X)
    return type(sample)(as_pandas(X).set_axis(names, axis=1))


def concatenate(blocks: Sequence[Matrix]) -> Matrix:
    """Blocks of rows that are ``like`` the first, one below the other."""
    first = blocks[0]
    if len(blocks) == 1:
        return first
    if sparse.issparse(first):
        return sparse.vstack(blocks, format="csr")
    if is_polars(first):
        import polars

        return polars.concat(blocks, how="vertical_relaxed")
    if isinstance(first, np.ndarray):
        return np.concatenate(blocks)
    whole = pd.concat(blocks, ignore_index=True)
    if whole.ndim == 1:
        return whole
    # Joining categories of different vocabularies gives plain text.
    return whole.astype(dict.fromkeys(first.select_dtypes("category"), "category"))


def widened(X: Matrix, columns: Mapping[str, Floats]) -> Matrix:
    if not columns:
        return X
    if is_polars(X):
        return X.with_columns(**columns)
    if isinstance(X, pd.DataFrame):
        return X.assign(**columns)
    new = np.column_stack(list(columns.values()))
    return (
        sparse.hstack([X, new], format="csr") if sparse.issparse(X) else np.column_stack([X, new])
    )
