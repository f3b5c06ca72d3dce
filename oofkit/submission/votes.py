"""Averaging submissions that hold labels."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import metrics
from oofkit.arrays import Floats, Ints
from oofkit.errors import OofkitError, count, few
from oofkit.layout import Layout
from oofkit.metrics import Metric
from oofkit.submission.cells import joined, split, words
from oofkit.tables import Table


def vote_on(
    name: str, sheets: list[Table], share: Floats, layout: Layout, metric: Metric | None
) -> pa.Array:
    """The winning cells in one column of aligned tables."""
    lists = [split(_labels(sheet, name), layout) for sheet in sheets]
    if metric is None:
        known = pa.concat_arrays([each.flatten().unique() for each in lists]).unique()
    else:
        known = pa.array(words(layout, metric.task), pa.string())
    k = layout.k if len(layout.outputs) == 1 and layout.form == "top-k" else 1
    choices = np.stack([_codes(s, each, known, k) for s, each in zip(sheets, lists, strict=True)])
    if metric is not None and metric.task.kind == "ordinal":  # between a 4 and a 6 lies a 5
        level = np.tensordot(share, metric.task.levels[choices], axes=1)
        return known.take(metrics.decide(metric, metric.task, level))
    return joined(known, vote(choices, share), layout.separator)


def vote(choices: Ints, weights: Floats) -> Ints:
    """Each row's ``k`` winners among ``(files, rows, k)`` choices, in which -1 is no choice.

    A second choice counts half and a third a third. The earlier file breaks a tie.

    >>> vote(np.array([[[0, 1]], [[1, 2]], [[2, 1]]]), np.ones(3))
    array([[1, 2]])
    """
    _, rows, k = choices.shape
    ballots = choices.transpose(0, 2, 1).reshape(-1, rows)
    worth = np.outer(weights, 1 / np.arange(1, k + 1)).ravel()
    # Rounded, so that the order of a sum does not decide between equals.
    support = np.stack([(worth @ (ballots == ballot)).round(12) for ballot in ballots])
    support[ballots < 0] = -np.inf
    winners = np.empty((rows, k), choices.dtype)
    for place in range(k):
        best = ballots[support.argmax(axis=0), np.arange(rows)]
        winners[:, place] = np.where(support.max(axis=0) > -np.inf, best, -1)
        support[ballots == best] = -np.inf
    return winners


def _labels(sheet: Table, name: str) -> pa.Array:
    cells = sheet.text(name)
    if cells.null_count:
        raise OofkitError(
            f"{sheet.name} has no label in {count(cells.null_count, 'row')} of {name!r}. Mend it "
            "or leave it out."
        )
    return cells


def _codes(sheet: Table, lists: pa.ListArray, known: pa.Array, k: int) -> Ints:
    """``(rows, k)`` positions in ``known``, with -1 where a cell has fewer labels."""
    labels, row = lists.flatten(), lists.value_parent_indices().to_numpy()
    codes = pc.index_in(_whole_numbers(labels), value_set=_whole_numbers(known))
    if codes.null_count:
        raise OofkitError(
            f"{sheet.name} has the label {labels.filter(codes.is_null())[0].as_py()[:40]!r}, and "
            f"this competition's are {few(known.to_pylist(), 8)}. Mend it or leave it out."
        )
    place = np.arange(len(row)) - lists.offsets.to_numpy()[row]
    result = np.full((len(lists), k), -1)
    result[row[place < k], place[place < k]] = codes.to_numpy()[place < k]
    return result


def _whole_numbers(labels: pa.Array) -> pa.Array:
    """So that one file's ``1.0`` is another's ``1``."""
    return pc.replace_substring_regex(labels, r"^(-?\d+)\.0+$", r"\1")
