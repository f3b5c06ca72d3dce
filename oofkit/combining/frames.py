"""The second level as DataFrames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oofkit import ids
from oofkit.arrays import Floats
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError, unknown
from oofkit.folds import Folds
from oofkit.store import Entry, Store, load_matrices


def tables(store: Store, folds: Folds, entries: list[Entry]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A and B in the row order of ``folds``. A has the validated rows only."""
    matrices = load_matrices(store, entries, np.float64)
    if matrices.unusable:
        raise OofkitError(next(iter(matrices.unusable.values())))
    task, stored = folds.task, store.folds
    suffixes = [""] if task.width == 1 else [f"_{output}" for output in task.outputs]
    columns = [entry.name + suffix for entry in entries for suffix in suffixes]

    def table(values: Floats, held: object, wanted: object) -> pd.DataFrame:
        flat = values.transpose(0, 2, 1).reshape(len(columns), -1)
        flat = flat[:, ids.locate(wanted, held, "The store")]
        index = pd.Index(np.asarray(wanted), name=folds.layout.id or "id")
        return pd.DataFrame(flat.T, index, columns, copy=False)

    train = (each.train_ids.filter(each.validated) for each in (stored, folds))
    return table(matrices.oof, *train), table(matrices.test, stored.test_ids, folds.test_ids)


def features(
    data: Dataset, stored: Folds, wanted: bool | str | Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Features to pass through to a stacker, for the validated and test rows of ``stored``."""
    columns = list(data.X.columns)
    if not isinstance(wanted, bool):
        names = [wanted] if isinstance(wanted, str) else list(wanted)
        for name in set(names) - set(columns):
            raise unknown("feature", name, columns)
        columns = names
    train = data.X[columns].iloc[ids.locate(stored.train_ids, data.folds.train_ids, "The data")]
    test = data.X_test[columns].iloc[ids.locate(stored.test_ids, data.folds.test_ids, "The data")]
    return train.iloc[np.flatnonzero(stored.validated)], test
