"""The hashes, against a plain implementation of what docs/format.md says."""

import hashlib
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.store.fingerprints import fingerprints, prediction_hash
from oofkit.task import Task
from tests import synthetic


def column(values):
    size = struct.pack("<Q", len(values))
    if isinstance(values[0], str):
        texts = [value.encode() for value in values]
        return b"t" + size + b"".join([struct.pack("<q", len(t)) for t in texts] + texts)
    tag, code = (b"i", "<q") if isinstance(values[0], int) else (b"f", "<d")
    return tag + size + b"".join(struct.pack(code, value) for value in values)


def by_id(ids):
    keys = [value.encode() if isinstance(value, str) else value for value in ids.to_pylist()]
    return sorted(range(len(keys)), key=keys.__getitem__)


def labels(task, y):
    if not task.is_classification:
        return [float(value) for value in y]
    names = [task.classes[code] for code in y]
    return [float(name) for name in names] if names[0].isdigit() else names


def specified(folds, oof, test):
    train, tested = by_id(folds.train_ids), by_id(folds.test_ids)
    data = b"oofkit data 1"
    data += column(folds.train_ids.take(train).to_pylist())
    data += column(folds.test_ids.take(tested).to_pylist())
    for y in folds.y.reshape(len(train), -1).T:
        data += column(labels(folds.task, y[train]))
    roles = [bytes((r in s.train) + 2 * (r in s.valid) for r in train) for s in folds.splits]
    splits = b"oofkit folds 1" + b"".join(sorted(hashlib.sha256(r).digest() for r in roles))
    values = b"oofkit predictions 1"
    for a, b in zip(oof.T, test.T, strict=True):
        numbers = [*(a[row] for row in train if folds.validated[row]), *b[tested]]
        values += struct.pack(f"<{len(numbers)}{oof.dtype.char}", *numbers)
    return [hashlib.sha256(content).hexdigest() for content in (data, splits, values)]


def computed(folds, oof, test):
    prints = fingerprints(folds)
    return [prints.data, prints.folds, prediction_hash(folds, oof, test)]


@pytest.mark.parametrize("scheme", ["kfold", "holdout", "time", "repeated"])
@pytest.mark.parametrize("kind", synthetic.TASKS)
@pytest.mark.parametrize(("text", "dtype"), [(False, np.float64), (True, np.float32)])
def test_hashes_follow_the_specification_in_any_row_order(kind, scheme, text, dtype):
    data = synthetic.dataset(kind, 40, 12, scheme)
    folds, model = data.folds, synthetic.member(data)
    if text:
        names = [f"{'zéZ树'[n % 4]}{n}" for n in range(52)]
        folds = replace(folds, train_ids=pa.array(names[:40]), test_ids=pa.array(names[40:]))
    oof, test = model.oof.astype(dtype), model.test.astype(dtype)
    rng = np.random.default_rng(0)
    a, b = rng.permutation(40), rng.permutation(12)

    expected = specified(folds, oof, test)
    assert computed(folds, oof, test) == expected
    assert computed(folds.reordered(a, b), oof[a], test[b]) == expected


def test_the_manual_has_the_true_test_vectors():
    task = Task("binary", ("target",), ("no", "yes"))
    layout = Layout(("id", "target"), "id", ("yes",), "probabilities")
    ids, y, fold = pa.array([3, 1, 2, 4]), np.array([1, 0, 1, 0]), np.array([[1, 0, 0, 1]])
    folds = Folds(task, layout, "auc", "kfold", ids, pa.array([5]), y, fold)
    hashes = computed(folds, np.array([[0.75], [0.25], [0.5], [0.125]]), np.array([[0.625]]))
    manual = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")
    assert [digest for digest in hashes if digest not in manual] == []


def test_what_the_fingerprints_depend_on():
    folds = synthetic.dataset().folds
    ours = fingerprints(folds)
    renumbered = replace(folds, fold=4 - folds.fold, metric="f1", weight=np.arange(300.0))
    assert fingerprints(renumbered) == ours

    relabelled = fingerprints(replace(folds, y=np.r_[1 - folds.y[0], folds.y[1:]]))
    assert (relabelled.data == ours.data, relabelled.folds == ours.folds) == (False, True)
    refolded = fingerprints(replace(folds, fold=np.roll(folds.fold, 1)))
    assert (refolded.data == ours.data, refolded.folds == ours.folds) == (True, False)
