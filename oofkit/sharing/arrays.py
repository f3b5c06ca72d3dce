"""NumPy arrays as tables, whichever way round they were saved."""

import numpy as np
import pyarrow as pa

from oofkit.arrays import Array
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.sharing.naming import loose_key, part_named, words
from oofkit.sharing.their_folds import names_folds
from oofkit.tables import Table, read_table
from oofkit.tables.table import check_width

_IDS = (("id",), ("ids",))
_NAMES = ("names", "models", "model_names", "columns", "classes")


def is_companion(key: str) -> bool:
    """Whether an array of a .npz file labels the rows or columns of the others."""
    return _is_ids(key) or key in _NAMES


def _is_ids(key: str) -> bool:
    return loose_key(words(key)) in _IDS and not names_folds(words(key))


def table_of(key: str, arrays: dict[str, Array], label: str, folds: Folds) -> Table:
    """One of a file's arrays, with the ids and the column names that lie beside it."""
    values = _rows_first(arrays[key], folds, label)
    if values.dtype.names or values.ndim == 0:
        return read_table(values, name=label)
    values = values.reshape(*values.shape, *[1] * (3 - values.ndim))
    _, models, width = values.shape
    check_width(models * width, label)
    fitting = (arrays[name] for name in _NAMES if name in arrays)
    names = next((a.tolist() for a in fitting if a.shape == (models,)), range(models))
    outputs = folds.task.outputs if width == folds.task.width else range(width)
    titles = [
        f"{name}_{output}" if width > 1 else str(name) for name in names for output in outputs
    ]
    columns = list(read_table(values.reshape(len(values), -1), name=label).columns.values())
    for ids in _ids_for(key, arrays, len(values))[:1]:
        titles, columns = ["id", *titles], [read_table(ids, name=label).column("0"), *columns]
    return Table(label, read_table(pa.table(columns, names=titles), name=label).columns)


def _rows_first(values: Array, folds: Folds, label: str) -> Array:
    if values.ndim > 3 or not values.size:
        raise OofkitError(
            f"{label} has the shape {values.shape}. Save an array with one row for each id."
        )
    sizes = (folds.n_train, folds.n_test, int(folds.validated.sum()))
    turned = values.ndim > 1 and values.shape[0] not in sizes and values.shape[1] in sizes
    return np.swapaxes(values, 0, 1) if turned else values


def _ids_for(key: str, arrays: dict[str, Array], rows: int) -> list[Array]:
    ids = {k: a for k, a in arrays.items() if k != key and _is_ids(k) and a.shape == (rows,)}
    # A plain `id` beside a `test_id` is the train rows'.
    own = [k for k in ids if (part_named(words(k)) or "oof") == part_named(words(key))]
    return [ids[k] for k in (own if len(ids) > 1 else ids)]
