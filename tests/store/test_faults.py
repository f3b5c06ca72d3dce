"""What goes wrong with files and disks. Earlier work stays whole, and the message says why."""

import errno
import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oofkit import OofkitError
from oofkit.store import Store, load_matrices
from tests import synthetic

DATA = synthetic.dataset()


@pytest.fixture
def store(tmp_path):
    return synthetic.store(tmp_path, DATA, members=3)


def contents(store):
    return {path: path.read_bytes() for path in store.path.rglob("*") if path.is_file()}


def table_of(path):
    with pq.ParquetFile(path) as file:
        return file.read().replace_schema_metadata(file.metadata.metadata)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-900])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[2000] ^= 1
    path.write_bytes(content)


def edit_values(path):
    table = table_of(path)
    pq.write_table(table.set_column(3, "pred", pa.array(table["pred"].to_numpy() / 2)), path)


def edit_metadata(path, **changes):
    table = table_of(path)
    meta = json.loads(table.schema.metadata[b"oofkit"]) | changes
    pq.write_table(table.replace_schema_metadata({"oofkit": json.dumps(meta)}), path)


def from_another_store(path, folds):
    other = synthetic.store(path.parents[2] / "other", replace(DATA, folds=folds), members=1)
    path.write_bytes(other.find("m0").path.read_bytes())


FAULTS = {
    "damaged .*Copy it again": truncate,
    "damaged .*CRC|damaged .*checksum": flip_a_bit,
    "changed after it was written": edit_values,
    "format version 2.*Upgrade oofkit": lambda path: edit_metadata(path, format=2),
    "no oofkit metadata": lambda path: pd.DataFrame({"a": [1]}).to_parquet(path),
    "damaged": lambda path: path.write_text("notes"),
    "other data": lambda path: from_another_store(path, replace(DATA.folds, y=1 - DATA.folds.y)),
    "other folds.*--folds-from": lambda path: from_another_store(
        path, replace(DATA.folds, fold=np.roll(DATA.folds.fold, 1))
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_one_bad_file_is_named_and_blocks_no_other(store, message):
    FAULTS[message](store.models / "m1.parquet")
    (store.models / "notes.txt").write_text("stray")

    listing = store.scan()
    matrices = load_matrices(store, listing.entries, np.float64)
    assert [entry.name for entry in matrices.entries] == ["m0", "m2"]
    np.testing.assert_array_equal(matrices.test[1], store.read(store.find("m2")).test)
    with pytest.raises(OofkitError, match=message):
        store.read(store.find("m1"))
    assert list(listing.unusable | matrices.unusable) == ["m1"]


def test_shuffled_rows_and_unknown_keys_change_nothing(store):
    path = store.models / "m1.parquet"
    before = store.read(store.find("m1"))
    edit_metadata(path, added_later={"a": 1})
    pq.write_table(table_of(path).take(np.random.default_rng(0).permutation(400)), path)
    after = store.read(store.find("m1"))
    np.testing.assert_array_equal(after.oof, before.oof)
    np.testing.assert_array_equal(after.test, before.test)


def test_edited_labels_in_the_folds_file_are_noticed(store):
    table = table_of(store.folds_path)
    labels = pa.array(["yes"] * 300 + [None] * 100)
    place = table.column_names.index("target")
    pq.write_table(table.set_column(place, "target", labels), store.folds_path)
    with pytest.raises(OofkitError, match="do not match its fingerprints"):
        _ = Store(store.path).folds


@pytest.mark.parametrize(
    ("fault", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "full"), OofkitError, "The disk is full"),
        (OSError(errno.EROFS, "read-only"), OofkitError, "read-only"),
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
    ],
)
def test_a_failed_write_leaves_the_store_as_it_was(store, monkeypatch, fault, raised, message):
    def fail(descriptor):
        raise fault

    before = contents(store)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised, match=message):
        store.save("m0", synthetic.member(DATA, seed=9))
    assert contents(store) == before


def test_a_write_that_the_system_cuts_short_leaves_the_store_as_it_was(store):
    resource = pytest.importorskip("resource")
    before, usual = contents(store), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OofkitError, match=r"Cannot write .*m0\.parquet"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
        try:
            store.save("m0", synthetic.member(DATA, seed=9))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(store) == before


def test_reading_never_writes(store):
    before = contents(store)
    load_matrices(store, store.scan().entries)
    assert contents(store) == before
