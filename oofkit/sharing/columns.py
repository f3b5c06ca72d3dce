"""Which columns of a table are predictions, and which of them make one model."""

from dataclasses import dataclass, replace

import numpy as np

from oofkit.arrays import Floats
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.sharing import classes
from oofkit.sharing.excerpts import excerpt
from oofkit.sharing.rows import Placed
from oofkit.sharing.strays import candidates, without_strays
from oofkit.tables import Table, column_key
from oofkit.vetting import FaultError

_HEAD = 1000


@dataclass(frozen=True, eq=False)
class Block:
    """One model's predictions in a table, ``(rows, width)`` in the store's order, or its fault."""

    name: str
    how: str
    values: Floats | OofkitError
    chosen: bool = False


def blocks(placed: Placed, folds: Folds, chosen: tuple[str, ...]) -> list[Block]:
    """The models in a table. ``chosen`` names the columns to use, where the table has them."""
    picked = [name for name in map(placed.table.find, chosen) if name]
    return [replace(block, chosen=bool(picked)) for block in _blocks(placed, folds, picked)]


def _blocks(placed: Placed, folds: Folds, picked: list[str]) -> list[Block]:
    task, table = folds.task, placed.table
    names = picked or candidates(placed, folds)
    if task.width > 1:
        groups = _wide_models(placed, names, folds, bool(picked))
        return [_block(placed, name, columns) for name, columns in groups.items()]
    named = classes.by_name(names, folds) or classes.by_number(names, task) if task.classes else {}
    sets = {name: columns for name, columns in named.items() if _shares(table, columns)}
    taken = {column for columns in sets.values() for column in columns}
    single = [name for name in names if name not in taken]
    single = single if picked else without_strays(placed, single, folds, bool(sets))
    if task.kind == "binary" and len(single) == 2 and not sets and _opposed(table, single):
        sets, single = {"": single}, []
    return [
        *(_from_classes(placed, name, columns, folds) for name, columns in sets.items()),
        *(_from_one(placed, name, folds) for name in single),
    ]


def _wide_models(
    placed: Placed, names: list[str], folds: Folds, picked: bool
) -> dict[str, list[str]]:
    task = folds.task
    if groups := classes.by_name(names, folds) or classes.by_number(names, task):
        return groups
    names = names if picked else without_strays(placed, names, folds, False)
    if len(names) == task.width:
        return {"": names}
    if len(names) == 1 and task.kind == "multiclass":
        raise FaultError("labels", f"{placed.table.name} has one column for {task.width} classes")
    raise OofkitError(
        f"{placed.table.name} has {count(len(names), 'column')} of numbers ({few(names)}), and a "
        f"model needs one for each of {few(task.outputs)}. Name each column for its class or "
        "target, or give one model's columns in that order with --column."
    )


def _shares(table: Table, columns: list[str]) -> bool:
    """Whether columns add up to the same in every row, as the classes of one model do."""
    values = _head(table, columns)
    return bool(len(values) and values.sum(axis=1).std() <= 0.05 * values.std(axis=0).max())


def _opposed(table: Table, pair: list[str]) -> bool:
    """Whether two columns are one model's two classes, and not two models."""
    if _shares(table, pair):
        return True
    values = _head(table, pair)
    if len(values) and values.sum(axis=1).var() < 0.5 * values.var(axis=0).sum():
        raise OofkitError(
            f"The columns {few(pair)} of {table.name} fall as each other rises, but do not add up "
            "to 1: they could be two models or two classes. Pick the positive class with --column."
        )
    return False


def _head(table: Table, columns: list[str]) -> Floats:
    rows = np.arange(0, table.n_rows, 1 + table.n_rows // _HEAD)
    values: Floats = np.column_stack([excerpt(table, n, rows).reading(n).values for n in columns])
    return values[(np.abs(values) < 1e30).all(axis=1)].astype(np.float64)


def _block(placed: Placed, name: str, columns: list[str]) -> Block:
    try:
        arranged = [placed.arranged(placed.table.numbers(column)) for column in columns]
    except OofkitError as error:
        return Block(name, few(columns), error)
    values = arranged[0][:, None] if len(columns) == 1 else np.stack(arranged).T
    return Block(name, few(columns), values)


def _from_classes(placed: Placed, name: str, columns: list[str], folds: Folds) -> Block:
    if folds.task.kind == "binary":
        return _block(placed, name, columns[1:])
    block = _block(placed, name, columns)
    if isinstance(block.values, OofkitError):
        return block
    return Block(name, f"the mean level of {block.how}", block.values @ folds.task.levels[:, None])


def _from_one(placed: Placed, column: str, folds: Folds) -> Block:
    block = _block(placed, column, [column])
    if isinstance(block.values, OofkitError) or not _is_negative(column, folds):
        return block
    within_unit = np.nanmin(block.values) >= 0 and np.nanmax(block.values) <= 1
    return Block(column, f"1 minus {column}", 1 - block.values) if within_unit else block


def _is_negative(column: str, folds: Folds) -> bool:
    """Whether a lone column is named for the other class. In ``pred_0``, 0 could be anything."""
    task = folds.task
    if task.kind != "binary" or task.class_values is not None:
        return False
    forms = (f"{prefix}{task.classes[0]}" for prefix in ("", "p", "pred", "prob", "proba"))
    return column_key(column) in map(column_key, forms)
