"""A user's own loop over the folds, in any framework."""

import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self, get_args

import numpy as np

from oofkit.arrays import Floats, Ints
from oofkit.errors import OofkitError, few, unknown
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.progress import note
from oofkit.store import Store
from oofkit.store.fingerprints import fingerprints
from oofkit.store.names import check_name, name_key
from oofkit.task import PredictionKind, Task
from oofkit.training.fitting import assemble, check_fold
from oofkit.training.fold_model import Outcome
from oofkit.training.identity import digest, row_order
from oofkit.training.plan import Part
from oofkit.training.results import Trained, Unfinished
from oofkit.training.shelf import Shelf


@dataclass(frozen=True, eq=False)
class Fold:
    """``train`` and ``valid`` are positions in the row order of the train file."""

    index: int
    train: Ints = field(repr=False)
    valid: Ints = field(repr=False)
    _run: "Recording" = field(repr=False)
    _began: float = field(repr=False, default_factory=time.perf_counter)

    def save(self, valid: Any, test: Any = None) -> None:
        """Keep this fold's predictions, for the rows ``valid`` and for all test rows."""
        folds = self._run.folds
        if test is None and folds.n_test:
            raise OofkitError("fold.save needs the test predictions too: fold.save(valid, test).")
        test = np.empty((0, folds.task.width), np.float32) if test is None else test
        valid = _checked(valid, len(self.valid), folds.task, f"Fold {self.index}'s validation")
        test = _checked(test, folds.n_test, folds.task, f"Fold {self.index}'s test")
        self._run.shelf.put(
            Part(self.index), Outcome(valid, test, time.perf_counter() - self._began)
        )


@dataclass(eq=False, repr=False)
class Recording:
    """Iterating gives the folds that are still to do. ``result`` is set when the block ends."""

    store: Store
    folds: Folds
    metric: Metric
    name: str
    key: str | None = None
    kind: PredictionKind | None = None
    fold: int | None = None
    tags: Sequence[str] = ()
    result: Trained | Unfinished | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.kind not in (None, *get_args(PredictionKind)):
            raise unknown("kind", str(self.kind), get_args(PredictionKind))
        if self.fold is not None:
            check_fold(self.fold, self.folds)
            if self.key is None:
                raise OofkitError("Folds recorded apart need a `key` that they share. Give one.")
        self._parts = [Part(index) for index in range(len(self.folds.splits))]
        self.shelf = Shelf(None)
        if self.key is not None:
            rows = (fingerprints(self.folds), self.folds.fold, row_order(self.folds))
            code = digest(name_key(self.name), self.key, rows) or secrets.token_hex(16)
            self.shelf = Shelf(self.store.local / "checkpoints" / f"{self.name}-{code}")

    def __enter__(self) -> Self:
        if done := sum(map(self.shelf.has, self._parts)):
            note(f"{self.name}: {done} of {len(self._parts)} folds are done already.")
        return self

    def __iter__(self) -> Iterator[Fold]:
        for index, split in enumerate(self.folds.splits):
            if self.fold in (None, index) and not self.shelf.has(Part(index)):
                yield Fold(index, split.train.copy(), split.valid.copy(), self)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if error is not None:
            return
        missing = [index for index, part in enumerate(self._parts) if not self.shelf.has(part)]
        if missing and (self.fold is None or self.fold in missing):
            raise OofkitError(
                f"{self.name} is not stored, since nothing was saved for fold {few(missing, 10)}. "
                "Call fold.save(valid, test) for every fold of the loop."
            )
        folder = self.shelf.folder
        self.result = (
            Unfinished(self.name, missing, folder) if missing and folder else self._store()
        )
        note(f"{self.name}: {self.result.summary}")

    def _store(self) -> Trained:
        outcomes = {part: self.shelf.outcomes[part] for part in self._parts}
        blocks = [block for got in outcomes.values() for block in (got.valid, got.test)]
        kind = self.kind or _kind_of(blocks, self.folds.task)
        tags = (self.tags,) if isinstance(self.tags, str) else tuple(self.tags)
        seconds = sum(got.seconds for got in outcomes.values())
        artifact = assemble(self.folds, self.metric, outcomes, kind, tags=tags, seconds=seconds)
        entry = self.store.save(self.name, artifact)
        if self.shelf.folder:
            shutil.rmtree(self.shelf.folder, ignore_errors=True)
        assert entry.meta.score is not None
        return Trained.of(entry, entry.meta.score, artifact)


def _checked(given: Any, rows: int, task: Task, what: str) -> Floats:
    """A copy with the task's columns, since a loop may reuse its buffers."""
    given = given.detach().cpu() if hasattr(given, "detach") else given
    try:
        values = np.asarray(given)
        values = values.astype(np.float32 if values.dtype in (np.float16, np.float32) else float)
    except (TypeError, ValueError) as error:
        raise OofkitError(
            f"{what} predictions are not numbers. Give probabilities or values."
        ) from error
    shape, values = values.shape, values[:, None] if values.ndim == 1 else values
    if task.width == 1 and task.classes and shape == (rows, len(task.classes)):
        values = _one_column(values, task)
    if values.shape != (rows, task.width):
        raise OofkitError(
            f"{what} predictions have the shape {shape}, and this {task.kind} task needs "
            f"{(rows, task.width)}: a row for each, with the columns {few(task.columns, 5)}."
        )
    if bad := int((~np.isfinite(values)).any(axis=1).sum()):
        raise OofkitError(
            f"{what} predictions are {'missing (NaN)' if np.isnan(values).any() else 'infinite'} "
            f"in {bad:,} of {rows:,} rows. Check that the model did not diverge."
        )
    return values


def _one_column(values: Floats, task: Task) -> Floats:
    """Of a column for each class: the positive one, the log odds, or the expected level."""
    probable = _are_probabilities(values, sum_to_one=True)
    if task.kind == "ordinal":
        return values @ task.levels[:, None] if probable else values
    return values[:, 1:] if probable else values[:, 1:] - values[:, :1]


def _kind_of(blocks: Sequence[Floats], task: Task) -> PredictionKind:
    if not task.is_classification:
        return "value"
    probable = all(_are_probabilities(block, task.kind == "multiclass") for block in blocks)
    return "probability" if probable else "score"


def _are_probabilities(values: Floats, sum_to_one: bool) -> bool:
    within = ((values >= -1e-6) & (values <= 1 + 1e-6)).all()
    return bool(within and (not sum_to_one or np.allclose(values.sum(axis=1), 1, atol=0.02)))
