"""Mistakes in a user's own features that would otherwise cost nothing but the leaderboard."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from oofkit.arrays import Floats, Ints, Mask
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.training import matrix
from oofkit.training.matrix import Matrix

_ROWS_A_LEVEL = 50  # with fewer than this, a row's own label shows in its level's mean


def check_order(X: Matrix, ours: Mapping[Hashable, pd.Series], what: str) -> None:
    """Refuse a frame that was sorted or shuffled, and has no ids to put it back by."""
    if not isinstance(X, pd.DataFrame | pd.Series):
        return
    shared = (n for n in matrix.names_of(X) or () if n in ours and len(ours[n]) == len(X))
    moved = None
    for name in shared:
        mine, theirs = (pd.Series(column.array) for column in (X[name], ours[name]))
        if mine.equals(theirs):
            if _tells_order(theirs):
                return
        elif mine.sort_values(ignore_index=True).equals(theirs.sort_values(ignore_index=True)):
            moved = f"{name!r} has the same values in other places"
    if moved is None and not X.index.is_monotonic_increasing and X.index.dtype.kind == "i":
        is_shuffled = np.array_equal(np.sort(X.index), np.arange(len(X)))
        moved = "its index is shuffled" if is_shuffled else None
    if moved:
        raise OofkitError(
            f"The rows of {what} are not in the data's order: {moved}. Keep the id column in it, "
            "or put them back with sort_index(). If the order is right, reset_index(drop=True)."
        )


def _tells_order(column: pd.Series) -> bool:
    """Whether values change so often from row to row that no other order would keep them."""
    codes = pd.factorize(column.iloc[:1000], sort=True)[0]
    return bool((codes[1:] < codes[:-1]).sum() > len(codes) / 10)


def check_not_encoded(X: Matrix, folds: Folds, ours: pd.DataFrame) -> None:
    """Refuse a new column that is the mean label of small groups of all the training rows."""
    if not isinstance(X, pd.DataFrame) or folds.y.ndim > 1:
        return
    for name, column in X.select_dtypes("float").items():
        if name not in ours and _is_mean_label(column.to_numpy(float, na_value=np.nan), folds.y):
            raise OofkitError(
                f"The feature {name!r} is a mean of the labels that includes each row's own, so "
                "the score would be false. Encode inside the fold instead: "
                "make_pipeline(oofkit.TargetEncoder([COLUMN]), model)."
            )


def _is_mean_label(values: Floats, y: Floats) -> bool:
    """Only then do the rows that share any value have exactly that mean label."""
    close = 1e-5 * y.std()
    if not abs(values.mean() - y.mean()) < close:
        return False
    levels = pd.Series(y).groupby(values).agg(["mean", "size", "min", "max"])
    telling = (levels["size"] < _ROWS_A_LEVEL) | (levels["min"] == levels["max"])
    is_exact = np.allclose(levels["mean"], levels.index, rtol=1e-6, atol=close)
    return bool(is_exact and levels["size"][telling].sum() > len(y) / 10)


def row_codes(X: Matrix) -> Ints:
    """A number for each row, which equal rows share."""
    if sparse.issparse(X):
        X = X.sorted_indices() @ np.random.default_rng(0).normal(size=X.shape[1])
    table = matrix.as_pandas(X.reshape(len(X), -1) if isinstance(X, np.ndarray) else X)
    return np.asarray(pd.factorize(pd.util.hash_pandas_object(table, index=False))[0])


def copies(codes: Ints, outside: Ints, train: Ints, valid: Ints) -> Mask:
    """Which outside rows equal a validated row, and no row that the fold trains on anyway.

    Labels have no say, since leaving rows out by a validated row's label would leak it too.
    """
    return np.isin(codes[outside], codes[valid]) & ~np.isin(codes[outside], codes[train])
