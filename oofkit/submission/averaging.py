"""Averaging submissions that have no out-of-fold predictions, and so get no score."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from oofkit import ids, threads
from oofkit.display import Block, Result, Table
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.layout import Layout
from oofkit.metrics import Metric
from oofkit.store import Store
from oofkit.submission.building import in_sample_order, layout_for
from oofkit.submission.cells import value_columns, with_ids
from oofkit.submission.choosing import check_output
from oofkit.submission.csv_file import write_csv
from oofkit.submission.guessing import guess_layout
from oofkit.submission.means import mean_of
from oofkit.submission.records import Record, keep
from oofkit.submission.submitted import kaggle_line, next_steps
from oofkit.submission.validation import match_columns, with_header_as
from oofkit.submission.votes import vote_on
from oofkit.tables import Table as Sheet
from oofkit.tables import read_table, source_of

Files = Sequence[str | os.PathLike[str]]


@dataclass(frozen=True, repr=False)
class Averaged(Result):
    """An average of submissions. ``weights`` are by file, and sum to 1."""

    path: Path
    hash: str
    rows: int
    method: str
    weights: dict[str, float]
    notes: tuple[str, ...]
    command: str
    recorded: bool = False

    def blocks(self) -> list[Block]:
        files = count(len(self.weights), "file")
        return [
            f"Wrote {self.path}: {count(self.rows, 'row')}, the {self.method} of {files}.",
            Table(("weight", "file"), [(f"{w:6.1%}", name) for name, w in self.weights.items()]),
            "\n".join([*self.notes, "It has no score: that takes out-of-fold predictions."]),
            *next_steps(self.command, self.path.name if self.recorded else None),
        ]


@dataclass(frozen=True)
class Sample:
    """What the files must be like. ``metric`` is None outside a competition."""

    layout: Layout
    ids: pa.Array
    metric: Metric | None = None
    slug: str | None = None

    @classmethod
    def of(cls, folds: Folds, metric: Metric, slug: str | None) -> "Sample":
        wanted, _ = in_sample_order(folds, np.arange(folds.n_test))
        return cls(layout_for(folds, metric), wanted, metric, slug)


def average(
    files: Files,
    path: str | os.PathLike[str] = "average.csv",
    *,
    weights: Sequence[float] | None = None,
    rank: bool = False,
    id: str | None = None,
    encoding: str | None = None,
) -> Averaged:
    r"""Average submission files, outside any competition.

    Rows are matched by id and columns by name. Numbers are averaged, and labels are voted on.
    :meth:`Competition.average` also holds the files to a competition's sample.

    Parameters
    ----------
    files : list of paths
        Two or more submissions. The result has the first one's columns and row order.
    path : path
        The file to write.
    weights : list of float, optional
        One for each file; only their ratios count. Equal by default.
    rank : bool
        Order the rows by their mean rank. The numbers stay on the files' own scale.
    id : str, optional
        The id column, where its name and place do not give it away, or a template such as
        ``"{city}_{week}"`` where several columns name a row.
    encoding : str, optional
        The files' encoding, if not UTF-8. The result is in UTF-8.

    Examples
    --------
    >>> _ = Path("a.csv").write_text("id,y\n1,0.25\n2,0.5\n")
    >>> _ = Path("b.csv").write_text("y,id\n1.0,2\n0.75,1\n")
    >>> print(average(["a.csv", "b.csv"], weights=[3, 1]).path.read_text(), end="")
    id,y
    1,0.375
    2,0.625
    """
    sheets = [
        sheet.without_header() if sheet.header_is_data() else sheet
        for sheet in read_sheets(files, Path(path), encoding)
    ]
    layout = guess_layout(sheets, id)
    sample = Sample(layout, sheets[0].ids(layout.id))
    return average_as(sample, sheets, shares(files, weights), rank, Path(path))


def average_in(
    store: Store,
    metric: Metric,
    sheets: list[Sheet],
    weights: dict[str, float],
    rank: bool,
    path: Path,
    slug: str | None,
) -> Averaged:
    """Average files that are held to a competition's sample, and remember the result."""
    result = average_as(Sample.of(store.folds, metric, slug), sheets, weights, rank, path)
    name, parts = path.name, result.weights
    keep(
        store,
        Record(name=name, hash=result.hash, metric=metric.name, file=str(path), averaged=parts),
    )
    return replace(result, recorded=True)


def read_sheets(files: Files, path: Path, encoding: str | None) -> list[Sheet]:
    if isinstance(files, str | os.PathLike) or len(files) < 2:
        raise OofkitError("Averaging takes a list of two or more submission files.")
    check_output(path, [source_of(file).path for file in files])
    return threads.each(lambda file: read_table(file, encoding), files)


def shares(files: Files, weights: Sequence[float] | None) -> dict[str, float]:
    """The weights by file, summing to 1."""
    names = [os.fspath(file) for file in files]
    given = np.ones(len(names)) if weights is None else np.array(weights, np.float64)
    if len(set(names)) < len(names):
        raise OofkitError("A file is given twice. Give it once, with a greater weight.")
    if given.shape != (len(names),):
        raise OofkitError(
            f"There are {count(len(names), 'file')} and {count(given.size, 'weight')}. Give one "
            "weight for each file, in the same order."
        )
    if not (np.isfinite(given).all() and given.min() >= 0 and given.sum() > 0):
        raise OofkitError(f"The weights ({few(given, 8)}) must be 0 or more, and not all 0.")
    return dict(zip(names, (given / given.sum()).tolist(), strict=True))


def average_as(
    sample: Sample, sheets: list[Sheet], weights: dict[str, float], rank: bool, path: Path
) -> Averaged:
    """Write the average of tables that are all to be like ``sample``."""
    layout, share = sample.layout, np.array(list(weights.values()))
    aligned = threads.each(lambda sheet: _aligned(sample, sheet), sheets)
    notes: list[str] = []
    if layout.form not in ("labels", "top-k"):
        method = "mean rank" if rank else "mean"
        mean, notes = mean_of(aligned, share, sample.metric, rank)
        columns = list(map(pa.array, mean.T))
    elif rank:
        raise OofkitError("These submissions hold labels, which have no ranks. Leave out --rank.")
    else:
        method = "vote"
        columns = [
            vote_on(name, aligned, share, layout, sample.metric) for name in aligned[0].names
        ]
    write_csv(path, with_ids(layout, sample.ids, columns), has_header=layout.has_header)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    command = kaggle_line(sample.slug, path, f"{method} of {count(len(weights), 'file')}")
    return Averaged(path, digest, len(sample.ids), method, weights, tuple(notes), command)


def _aligned(sample: Sample, sheet: Sheet) -> Sheet:
    """The table's predictions under the sample's names, in the sample's row order."""
    layout = sample.layout
    sheet = with_header_as(layout, sheet, len(sample.ids))
    found = match_columns(layout, sheet)
    if lacking := [name for name in layout.header if name not in found]:
        raise OofkitError(
            f"{sheet.name} lacks {count(len(lacking), 'column')} ({few(lacking)}). Every file "
            f"needs {few(layout.header, 8)}."
        )
    wanted = sample.ids if layout.id else ids.row_numbers(len(sample.ids))
    renamed = {name: sheet.columns[own] for name, own in found.items()}
    order = ids.locate(wanted, Sheet(sheet.name, renamed).ids(layout.id), sheet.name)
    columns = {name: renamed[name] for name in value_columns(layout)}
    return Sheet(sheet.name, columns, decimal=sheet.decimal).take(order)
