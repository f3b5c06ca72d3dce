"""The three hashes of the file format. ``docs/format.md`` specifies them byte for byte."""

import hashlib
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Array, Floats, Ints
from oofkit.folds import Folds


@dataclass(frozen=True)
class Fingerprints:
    data: str
    folds: str


_known: WeakKeyDictionary[Folds, Fingerprints] = WeakKeyDictionary()


def fingerprints(folds: Folds) -> Fingerprints:
    """The fingerprints of the data and of the folds, computed once for each ``Folds``."""
    if folds not in _known:
        _known[folds] = Fingerprints(_of_data(folds), _of_splits(folds))
    return _known[folds]


def prediction_hash(folds: Folds, oof: Floats, test: Floats) -> str:
    """A model's identity. Rows follow ``folds``; those never validated do not count."""
    order = folds.train_order
    rows = slice(None) if folds.validated.all() else folds.validated[order]
    digest = hashlib.sha256(b"oofkit predictions 1")
    stored = f"<f{oof.dtype.itemsize}"
    for column in range(oof.shape[1]):
        digest.update(_bytes(oof[:, column][order][rows], stored))
        digest.update(_bytes(test[:, column][folds.test_order], stored))
    return digest.hexdigest()


def _of_data(folds: Folds) -> str:
    digest = hashlib.sha256(b"oofkit data 1")
    _add_ids(digest, folds.train_ids, folds.train_order)
    _add_ids(digest, folds.test_ids, folds.test_order)
    for column in folds.y[folds.train_order].reshape(folds.n_train, -1).T:
        _add_target(digest, folds, column)
    return digest.hexdigest()


def _of_splits(folds: Folds) -> str:
    splits = []
    for repeat in range(folds.n_repeats):
        for k in range(folds.n_folds):
            train, valid = folds.roles(repeat, k)
            roles = train.view(np.uint8) + 2 * valid.view(np.uint8)
            splits.append(hashlib.sha256(_bytes(roles[folds.train_order], "u1")).digest())
    # Sorting makes the numbering of folds and repeats irrelevant.
    return hashlib.sha256(b"oofkit folds 1" + b"".join(sorted(splits))).hexdigest()


def _add_ids(digest: Any, ids: pa.Array, order: Ints | slice) -> None:
    if pa.types.is_integer(ids.type):
        _add_numbers(digest, b"i", ids.to_numpy()[order], "<i8")
    else:
        _add_text(digest, ids if isinstance(order, slice) else ids.take(order))


def _add_target(digest: Any, folds: Folds, y: Array) -> None:
    """Labels count by value, so a column gives the same bytes whichever task is made of it."""
    task = folds.task
    if task.classes and task.class_values is None:
        _add_text(digest, pa.array(task.classes).take(y.astype(np.int64)))
    else:
        values = task.levels[y] if task.is_classification else y
        _add_numbers(digest, b"f", values + 0.0, "<f8")  # adding zero turns -0.0 into 0.0


def _add_text(digest: Any, text: pa.Array) -> None:
    _add_numbers(digest, b"t", pc.binary_length(text).to_numpy(), "<i8")
    if len(text):
        whole = pa.LargeListArray.from_arrays([0, len(text)], text)
        digest.update(pc.binary_join(whole, "")[0].as_buffer())


def _add_numbers(digest: Any, tag: bytes, values: Array, dtype: str) -> None:
    digest.update(tag + len(values).to_bytes(8, "little"))
    digest.update(_bytes(values, dtype))


def _bytes(values: Array, dtype: str) -> memoryview:
    return np.ascontiguousarray(values, dtype=dtype).data
