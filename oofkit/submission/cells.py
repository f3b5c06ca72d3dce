"""Predictions and decided classes as the columns that a layout asks for."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Array, Floats, Ints
from oofkit.layout import Layout
from oofkit.tables import id_cells, id_columns
from oofkit.task import Task


def table_of(layout: Layout, task: Task, ids: pa.Array, content: Array) -> pa.Table:
    """A submission as a table.

    ``content`` holds the positions of the decided classes where the layout asks for labels or
    top-k, and predictions otherwise.

    >>> task = Task("binary", ("y",), ("no", "yes"))
    >>> layout = Layout(("y", "id"), "id", ("y",), "labels", spelling=("No", "Yes"))
    >>> table_of(layout, task, pa.array(["007", "008"]), np.array([1, 0])).to_pydict()
    {'y': ['Yes', 'No'], 'id': ['007', '008']}
    """
    content = content[:, None] if content.ndim == 1 else content
    return with_ids(layout, ids, _FORMS[layout.form](layout, task, content))


def with_ids(layout: Layout, ids: pa.Array, columns: Sequence[pa.Array]) -> pa.Table:
    """Finished columns under the layout's header, with the ids in their place."""
    keys, rest = id_cells(layout.id, layout.header, ids), iter(columns)
    cells = [keys[name] if name in keys else next(rest) for name in layout.header]
    return pa.table(cells, names=list(layout.header))


def words(layout: Layout, task: Task) -> Sequence[str]:
    """What a cell of labels or of top-k may say, by position."""
    if layout.form == "top-k" and task.kind == "multilabel":
        return task.targets
    return ("0", "1") if _is_one_hot(layout, task) else layout.spelling or task.classes


def joined(names: Sequence[str] | pa.Array, positions: Ints, separator: str = " ") -> pa.Array:
    """The names at each row's positions, in one cell. A negative position stands for none."""
    spelled = pa.array(names, pa.string())
    places = (spelled.take(pa.array(column, mask=column < 0)) for column in positions.T)
    return pc.binary_join_element_wise(*places, separator, null_handling="skip")


def split(cells: pa.Array, layout: Layout) -> pa.ListArray:
    """The labels in each cell."""
    if layout.form == "top-k" and len(layout.outputs) == 1:
        return pc.split_pattern(cells, layout.separator)
    return pa.ListArray.from_arrays(np.arange(len(cells) + 1, dtype=np.int32), cells)


def value_columns(layout: Layout) -> list[str]:
    keys = id_columns(layout.id, layout.header)
    return [name for name in layout.header if name not in keys]


def _is_one_hot(layout: Layout, task: Task) -> bool:
    return layout.form == "labels" and not task.has_many_targets and len(layout.outputs) > 1


def _numbers(layout: Layout, task: Task, pred: Floats) -> list[pa.Array]:
    columns = dict(zip(task.outputs, pred.T, strict=True))
    if task.kind == "binary":
        columns |= dict(zip(task.classes, (1 - pred[:, 0], pred[:, 0]), strict=True))
    elif task.kind == "multiclass":  # a sample may ask for a class that train lacks
        columns = dict.fromkeys(layout.outputs, np.zeros(len(pred), pred.dtype)) | columns
    return [pa.array(columns[output]) for output in layout.outputs]


def _labels(layout: Layout, task: Task, decided: Ints) -> list[pa.Array]:
    if _is_one_hot(layout, task):
        named = np.array(task.classes)[decided[:, 0]]
        columns = [(named == output).astype(np.int8) for output in layout.outputs]
    elif task.has_many_targets:
        columns = [decided[:, task.targets.index(output)] for output in layout.outputs]
    else:
        columns = [decided[:, 0]]
    spelled = pa.array(words(layout, task), pa.string())
    return [spelled.take(column) for column in columns]


def _top_k(layout: Layout, task: Task, top: Ints) -> list[pa.Array]:
    if len(layout.outputs) == 1:
        return [joined(words(layout, task), top, layout.separator)]
    return [joined(words(layout, task), top[:, [place]]) for place in range(len(layout.outputs))]


_FORMS: dict[str, Callable[[Layout, Task, Array], list[pa.Array]]] = {
    "probabilities": _numbers,
    "values": _numbers,
    "labels": _labels,
    "top-k": _top_k,
}
