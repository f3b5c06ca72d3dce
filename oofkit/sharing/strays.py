"""The columns that people leave beside their predictions: indexes, labels, folds and the like."""

import numpy as np

from oofkit.arrays import Floats
from oofkit.errors import OofkitError, few
from oofkit.folds import Folds
from oofkit.metrics import ranks
from oofkit.sharing.excerpts import excerpt
from oofkit.sharing.identifiers import index_columns
from oofkit.sharing.naming import says_prediction, words
from oofkit.sharing.rows import Placed
from oofkit.sharing.their_folds import fold_column, same_partition
from oofkit.tables import Table, column_key
from oofkit.tables.table import encode
from oofkit.vetting import FaultError

_TRUTH_WORDS = frozenset(["true", "truth", "actual", "gt", "label", "labels"])
_STRAY_NAMES = frozenset(["y", "target", "class", "weight", "sampleweight", "group", "seed"])
_HEAD = 200


def candidates(placed: Placed, folds: Folds) -> list[str]:
    """The columns of numbers that could be predictions, of which there is at least one."""
    table = placed.table
    known = {*placed.keys, *index_columns(table), fold_column(table)}
    others = [name for name in table.names if name not in known]
    filled = [name for name in others if table.column(name).null_count < table.n_rows]
    numeric = [name for name in filled if _mostly_numbers(table, name)]
    names = [name for name in numeric if not _equals_labels(placed, name, folds)]
    if not names and filled and not numeric and folds.task.classes:
        raise FaultError("labels", f"{table.name} holds words, and no probabilities")
    if not names and any(not _is_stray(name, folds) for name in numeric):
        raise FaultError("in-sample", f"the predictions in {table.name} equal the labels")
    if not names:
        raise OofkitError(
            f"{table.name} has no predictions: its columns ({few(table.names)}) are empty, or hold "
            "only ids, labels or text. Ask for the file again."
        )
    return names


def without_strays(placed: Placed, names: list[str], folds: Folds, has_model: bool) -> list[str]:
    """Less those that are plainly something else, as long as a model is left."""
    table, width = placed.table, 0 if has_model else folds.task.width
    unnamed = [name for name in names if not _is_stray(name, folds)]
    names = unnamed if len(unnamed) >= width else names
    fractional = [name for name in names if (_head(table, name) % 1 > 0).any()]
    names = fractional if len(fractional) == width else names
    called = [name for name in names if says_prediction(words(name))]
    names = called if len(called) >= max(width, 1) else names
    if placed.part == "oof" and not placed.keys:
        _check_witness(placed, names, folds)
    return names


def _is_stray(name: str, folds: Folds) -> bool:
    stray = _STRAY_NAMES | set(map(column_key, folds.task.targets))
    return column_key(name) in stray or not _TRUTH_WORDS.isdisjoint(words(name))


def _head(table: Table, name: str) -> Floats:
    values: Floats = excerpt(table, name, slice(_HEAD)).reading(name).values
    return values[np.isfinite(values)]


def _mostly_numbers(table: Table, name: str) -> bool:
    """One damaged cell must get a message, not make a column vanish."""
    return bool(excerpt(table, name, slice(_HEAD)).reading(name).stray.mean() < 0.5)


def _equals_labels(placed: Placed, name: str, folds: Folds) -> bool:
    task = folds.task
    if placed.part != "oof":
        return False
    rows = np.flatnonzero(folds.validated)
    spelled = task.is_classification and task.class_values is not None
    for some in rows[:_HEAD], rows:
        places = some if isinstance(placed.order, slice) else placed.order[some]
        values = excerpt(placed.table, name, places).reading(name).values
        labels = folds.y[some].reshape(len(some), -1).T
        forms = [*labels, *task.levels[labels]] if spelled else labels
        if not any(np.allclose(values, form, rtol=1e-6, atol=0) for form in forms):
            return False
    return True


def _check_witness(placed: Placed, predictions: list[str], folds: Folds) -> None:
    """A file without ids that has a column of labels shows by it whether its rows are in order."""
    task, table = folds.task, placed.table
    name = next(filter(None, map(table.find, [task.targets[0], "target", "y_true"])), None)
    if task.has_many_targets or name is None or name in predictions:
        return
    if table.column(name).null_count == table.n_rows:
        return
    y = folds.y[folds.validated]
    if task.classes:
        distinct, codes = encode(table.column(name))
        theirs = placed.arranged(codes)[folds.validated]
        agrees = len(distinct) > len(task.classes) or same_partition(theirs, y)
    else:  # the labels may have been transformed, which keeps their order
        values = np.nan_to_num(placed.arranged(table.reading(name).values)[folds.validated])
        agrees = np.abs(ranks(values[:, None]) - ranks(y[:, None])).mean() < 0.1
    if not agrees:
        evidence = f"{table.name} has no ids, and its column {name!r} is not our labels in order"
        raise FaultError("oof-rows", evidence)
