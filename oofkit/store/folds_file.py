"""Reading and writing ``folds.parquet``."""

from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from oofkit import limits
from oofkit.arrays import Array, Ints
from oofkit.folds import NEVER, Folds
from oofkit.layout import Layout
from oofkit.store import parquet
from oofkit.store.fingerprints import Fingerprints, fingerprints
from oofkit.task import Task

_OPTIONAL = ("trains_from", "weight", "group")


class FoldsHeader(parquet.Header):
    """All that is known of a competition without reading its rows."""

    file: Literal["folds"] = "folds"
    task: Task
    layout: Layout
    metric: str = Field(pattern=r"^[\w@-]+$")  # a name, never a path to code
    scheme: str
    n_train: int = Field(ge=1)
    n_test: int = Field(ge=0)
    n_folds: int = Field(ge=1, le=limits.FOLDS)
    n_repeats: int = Field(ge=1, le=limits.REPEATS)
    columns: tuple[str, ...]


def write_folds(path: Path, folds: Folds) -> None:
    train = {
        **{
            _fold_name(repeat): pa.array(fold.astype(np.int16), mask=fold == NEVER)
            for repeat, fold in enumerate(folds.fold)
        },
        **_target_columns(folds),
        **{name: getattr(folds, name) for name in _OPTIONAL if getattr(folds, name) is not None},
        **{f"side_{name}": pa.array(side, from_pandas=True) for name, side in folds.side.items()},
    }
    test = {} if folds.sample_row is None else {"sample_row": folds.sample_row}
    table = pa.concat_tables(
        [pa.table({"id": folds.train_ids, **train}), pa.table({"id": folds.test_ids, **test})],
        promote_options="default",
    ).add_column(1, "split", parquet.split_column("train", folds.n_train, folds.n_test))
    prints = fingerprints(folds)
    header = FoldsHeader(
        data_fingerprint=prints.data,
        folds_fingerprint=prints.folds,
        columns=table.column_names,
        **{name: getattr(folds, name) for name in FoldsHeader.model_fields if hasattr(folds, name)},
    )
    parquet.write(path, table, header)


def read_folds_header(path: Path) -> FoldsHeader:
    with parquet.opened(path) as file:
        return parquet.header_of(file, FoldsHeader, path)


def read_folds(path: Path) -> Folds:
    """The folds in a file, verified against the fingerprints that it states."""
    with parquet.opened(path) as file:
        header = parquet.header_of(file, FoldsHeader, path)
        if file.metadata.num_rows != header.n_train + header.n_test:
            raise parquet.damaged(path, "rows were added or removed")
        table = file.read()
        try:
            folds = _from_table(table.select(header.columns), header)
            sound = folds.n_folds == header.n_folds and fingerprints(folds) == Fingerprints(
                header.data_fingerprint, header.folds_fingerprint
            )
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise parquet.damaged(path, "its columns were changed") from error
    if not sound:
        raise parquet.damaged(path, "its rows do not match its fingerprints")
    return folds


def _from_table(table: pa.Table, header: FoldsHeader) -> Folds:
    train, test = (table.filter(pc.equal(table["split"], name)) for name in ("train", "test"))
    names = table.column_names
    fold = [train[_fold_name(repeat)].fill_null(NEVER) for repeat in range(header.n_repeats)]
    return Folds(
        task=header.task,
        layout=header.layout,
        metric=header.metric,
        scheme=header.scheme,
        train_ids=parquet.column(train, "id"),
        test_ids=parquet.column(test, "id"),
        y=_labels(train, header.task),
        fold=np.stack([column.to_numpy() for column in fold]),
        side={n.removeprefix("side_"): train[n].to_numpy() for n in names if n.startswith("side_")},
        sample_row=test["sample_row"].to_numpy() if "sample_row" in names else None,
        **{name: train[name].to_numpy() for name in _OPTIONAL if name in names},
    )


def _fold_name(repeat: int) -> str:
    return f"fold_{repeat}" if repeat else "fold"


def _target_names(task: Task) -> list[str]:
    return [f"target_{name}" for name in task.targets] if task.has_many_targets else ["target"]


def _target_columns(folds: Folds) -> dict[str, pa.Array]:
    task = folds.task
    columns = folds.y.reshape(folds.n_train, -1).T
    if task.classes:
        codes: Ints = np.searchsorted(task.levels, columns) if task.kind == "ordinal" else columns
        stored = [pa.array(task.classes).take(column) for column in codes]
    else:
        stored = [pa.array(column, pa.float64()) for column in columns]
    return dict(zip(_target_names(task), stored, strict=True))


def _labels(train: pa.Table, task: Task) -> Array:
    columns = [train[name] for name in _target_names(task)]
    if task.classes:
        columns = [pc.index_in(column, value_set=pa.array(task.classes)) for column in columns]
    y = np.column_stack([column.to_numpy() for column in columns])
    y = y if task.has_many_targets else y[:, 0]
    return task.levels[y] if task.kind == "ordinal" else y
