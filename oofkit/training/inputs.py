"""A user's own features, outside rows and weights, checked and lined up with the folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oofkit import ids
from oofkit.arrays import Array, Floats
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError, few
from oofkit.task import Task
from oofkit.training import hazards, matrix
from oofkit.training.matrix import Matrix
from oofkit.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Extra:
    """Rows that are trained on and never validated. ``y`` is coded as the folds' own."""

    X: Matrix
    y: Array
    weight: Floats | None = None


def features(recipe: Recipe, data: Dataset) -> tuple[Matrix, Matrix]:
    """The train and test features, in the row order of ``data``."""
    if recipe.X is None and recipe.X_test is None:
        return data.X, data.X_test
    if recipe.X is None or (recipe.X_test is None and data.folds.n_test):
        raise OofkitError("X and X_test go together. Give both, or neither.")
    X = lined_up(recipe.X, data.id, data.folds.train_ids, data.X, "X")
    hazards.check_not_encoded(X, data.folds, data.X)
    if recipe.X_test is None:
        return X, matrix.take(X, slice(0))
    X_test = lined_up(recipe.X_test, data.id, data.folds.test_ids, data.X_test, "X_test")
    return X, matrix.like(X, X_test, "X_test")


def lined_up(X: Any, id: str | None, wanted: pa.Array, ours: Any, what: str) -> Matrix:
    """Rows in the order of ``wanted``: joined on the id where they have it, else as they come."""
    X = matrix.as_matrix(X)
    if id in (matrix.names_of(X) or ()):
        X = matrix.take(X, _positions(pd.Series(np.asarray(X[id])), wanted, what))
        X = X if matrix.is_polars(X) else X.reset_index(drop=True)
        if id not in ours:
            X = X.drop(id) if matrix.is_polars(X) else X.drop(columns=id)
    elif id is not None and hasattr(X, "iloc") and X.index.name == id:
        X = matrix.take(X, _positions(X.index.to_series(), wanted, what))
    else:
        hazards.check_order(X, ours, what)
    if X.shape[:1] != (len(wanted),):
        raise OofkitError(
            f"{what} has the shape {X.shape}, and needs {len(wanted):,} rows: those of the data "
            "file, in its order. Outside rows go in `extra`."
        )
    return X


def _positions(found: pd.Series, wanted: pa.Array, what: str) -> Any:
    if found.dtype.kind == "M":
        wanted = pa.array(pd.to_datetime(wanted.to_pandas()).astype(found.dtype).astype("int64"))
        found = found.astype("int64")
    return ids.locate(wanted, pa.array(found, from_pandas=True), what)


def weights(given: Any, rows: int) -> Floats:
    weight = np.asarray(given, dtype=np.float64)
    if weight.shape != (rows,) or not np.isfinite(weight).all() or (weight < 0).any():
        raise OofkitError(
            f"sample_weight needs {rows:,} finite numbers, none negative: one for each row. "
            f"It has the shape {weight.shape}."
        )
    return weight


def extras(given: Any, sample: Matrix, task: Task, fits: int) -> list[Extra]:
    """No blocks of outside rows, one for all folds, or one for each."""
    if given is None:
        return []
    if isinstance(given, list) and len(given) != fits:
        raise OofkitError(
            f"`extra` is a list of {len(given)}, and there are {fits} folds. Give one (X, y) for "
            "each fold, or a single tuple (X, y) for all."
        )
    return [
        _extra(block, sample, task) for block in (given if isinstance(given, list) else [given])
    ]


def _extra(block: Any, sample: Matrix, task: Task) -> Extra:
    if isinstance(block, Extra):
        return Extra(matrix.like(sample, block.X, "`extra`"), block.y, block.weight)
    if set(task.targets) <= set(matrix.names_of(block) or ()):
        block = (block, block[list(task.targets)])
    if not isinstance(block, tuple) or len(block) not in (2, 3):
        raise OofkitError(
            f"`extra` is (X, y), (X, y, weight), or a frame with the column {few(task.targets)}."
        )
    X = matrix.like(sample, block[0], "`extra`")
    rows = X.shape[0]
    y = np.asarray(block[1])
    if y.size != rows * len(task.targets):
        raise OofkitError(f"`extra` has {rows:,} rows and {y.size:,} labels. Give one for each.")
    y = _coded(y.ravel(), task).reshape((rows, task.width) if task.has_many_targets else rows)
    weight = np.full(rows, block[2]) if block[2:] and np.isscalar(block[2]) else block[-1]
    return Extra(X, y, weights(weight, rows) if block[2:] else None)


def _coded(y: Array, task: Task) -> Array:
    if not task.classes:
        values: Floats = pd.to_numeric(y, errors="coerce").astype(np.float64)
        if not np.isfinite(values).all():
            raise OofkitError("`extra` has targets that are missing or not numbers. Drop them.")
        return values
    codes, labels = pd.factorize(y, use_na_sentinel=False)
    positions = [class_position(label, task) for label in labels]
    if strange := [label for label, at in zip(labels, positions, strict=True) if at is None]:
        raise OofkitError(
            f"`extra` has the labels {few(strange)}, and the classes are {few(task.classes, 8)}. "
            "Spell them as the train file does."
        )
    coded: Array = np.array(positions, dtype=np.int32)[codes]
    return task.levels[coded] if task.kind == "ordinal" else coded


def class_position(label: Any, task: Task) -> int | None:
    """Which class a label spells, in text or by value."""
    if str(label) in task.classes:
        return task.classes.index(str(label))
    if task.class_values is None or isinstance(label, str):
        return None
    matches = np.flatnonzero(task.class_values == label)
    return int(matches[0]) if len(matches) else None
