"""Reading and writing one model's Parquet file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from oofkit import ids
from oofkit.arrays import Floats
from oofkit.errors import OofkitError, few
from oofkit.folds import NEVER, Folds
from oofkit.store import parquet
from oofkit.store.artifact import Artifact, Meta, check_predictions
from oofkit.store.fingerprints import Fingerprints, fingerprints, prediction_hash
from oofkit.task import Task


def write_model(path: Path, artifact: Artifact) -> None:
    folds = artifact.folds
    fold = np.concatenate([folds.fold[0], np.full(folds.n_test, NEVER, np.int16)], dtype=np.int16)
    if artifact.meta.fold_status != "verified":
        fold[:] = NEVER  # which fold predicted a row is not known
    unvalidated = None if folds.validated.all() else ~folds.validated
    columns = {
        "id": pa.chunked_array([folds.train_ids, folds.test_ids]),
        "split": parquet.split_column("oof", folds.n_train, folds.n_test),
        "fold": pa.array(fold, mask=fold == NEVER),
    }
    for name, oof, test in zip(artifact.meta.columns, artifact.oof.T, artifact.test.T, strict=True):
        columns[name] = pa.chunked_array([pa.array(oof, mask=unvalidated), pa.array(test)])
    parquet.write(path, pa.table(columns), artifact.meta)


def read_meta(path: Path) -> Meta:
    with parquet.opened(path) as file:
        return parquet.header_of(file, Meta, path)


def read_model(path: Path, folds: Folds, *, thorough: bool = False) -> Artifact:
    """A model's verified predictions, in the row order of ``folds``.

    The hash covers the order of the rows, so where it matches, the ids need not be read at all.
    ``thorough`` reads and checks them anyway, as befits a file that has just arrived.
    """
    with parquet.opened(path) as file:
        meta = parquet.header_of(file, Meta, path)
        check_belongs(meta, fingerprints(folds), folds.task, path.name)
        _check_schema(file, meta, folds, path)
        values = _values(file, meta, folds, path)
        oof, test = values[: folds.n_train], values[folds.n_train :]
        if thorough or prediction_hash(folds, oof, test) != meta.hash:
            oof, test = _by_id(file, values, folds, path)
            if prediction_hash(folds, oof, test) != meta.hash:
                raise parquet.damaged(path, "its predictions were changed after it was written")
    try:
        check_predictions(folds, oof, test, meta.kind)
    except OofkitError as error:
        raise OofkitError(f"{path.name}: {error}") from error
    return Artifact(folds, oof, test, meta)


def check_belongs(meta: Meta, ours: Fingerprints, task: Task, label: str) -> None:
    """Refuse a model that was made for another competition, task or fold scheme."""
    if meta.data_fingerprint != ours.data:
        raise OofkitError(
            f"{label} was made on other data: its ids or targets differ from this store's. "
            "Check that both sides use the same competition files and the same target."
        )
    if meta.columns != task.columns or (task.kind == "binary" and meta.classes != task.classes):
        raise OofkitError(
            f"{label} was made for another task: it predicts {few(meta.columns)} for the classes "
            f"[{few(meta.classes)}]. Share folds.parquet, which fixes the task, and train again."
        )
    if meta.folds_fingerprint != ours.folds:
        raise OtherFoldsError(
            f"{label} was made on other folds, so stacking it would leak labels. Share "
            "folds.parquet, and have it trained again after `oofkit init DATA --folds-from "
            "folds.parquet`."
        )


class OtherFoldsError(OofkitError):
    """A model that fits the data but not the folds."""


def _check_schema(file: pq.ParquetFile, meta: Meta, folds: Folds, path: Path) -> None:
    """Done before any rows are read, so that a small file cannot claim much memory."""
    layout = file.metadata
    rows = sum(layout.row_group(index).num_rows for index in range(layout.num_row_groups))
    if not rows == layout.num_rows == folds.n_train + folds.n_test:
        raise parquet.damaged(path, f"it has {rows:,} rows, not {folds.n_train + folds.n_test:,}")
    schema = file.schema_arrow
    if any(schema.get_field_index(name) < 0 for name in ("id", "split", *meta.columns)):
        raise parquet.damaged(path, "a column is missing")
    if {schema.field(name).type for name in meta.columns} not in ({pa.float32()}, {pa.float64()}):
        raise parquet.damaged(path, "its predictions are not floating-point numbers")


def _values(file: pq.ParquetFile, meta: Meta, folds: Folds, path: Path) -> Floats:
    table = file.read(list(meta.columns), use_threads=False)
    if table.num_rows != folds.n_train + folds.n_test:
        raise parquet.damaged(path, "some of its rows cannot be read")
    columns: list[Floats] = [table[name].to_numpy() for name in meta.columns]
    return columns[0][:, None] if len(columns) == 1 else np.stack(columns).T


def _by_id(file: pq.ParquetFile, values: Floats, folds: Folds, path: Path) -> list[Floats]:
    keys = file.read(use_threads=False, columns=["id", "split"])
    if keys.num_rows != len(values):
        raise parquet.damaged(path, "some of its ids cannot be read")
    parts = []
    for split, wanted in ("oof", folds.train_ids), ("test", folds.test_ids):
        rows = pc.equal(keys["split"], split).fill_null(False)
        found = parquet.column(keys.filter(rows), "id")
        order = ids.locate(wanted, found, f"The {split} part of {path.name}")
        parts.append(values[rows.to_numpy()][order])
    return parts
