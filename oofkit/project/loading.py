"""The user's data beside the folds, checked to be what the folds were made for."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oofkit import files
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.project import roles
from oofkit.project.identity import identify
from oofkit.project.inputs import read_inputs, sources_of
from oofkit.project.problem import Problem, aligned, pose
from oofkit.project.settings import Settings
from oofkit.store import Store
from oofkit.store.fingerprints import fingerprints

_STAMP = "data.json"
_AGAIN = (
    "Put the data back as it was, or run `oofkit init` again, with `--store OTHER_FOLDER` if "
    "there are models."
)


@dataclass(eq=False, repr=False)
class Project:
    """The settings of a competition, and any tables that were given as frames."""

    root: Path
    settings: Settings
    frames: Mapping[str, Any] = field(default_factory=dict)
    problem: Problem | None = None  # what `init` has just read, so that it is not read twice

    @cached_property
    def files(self) -> list[Path]:
        """The files on the disk that hold the tables: for a table in a zip, that zip."""
        paths = sources_of(self.settings, self.root).values()
        found = (next((p for p in (path, *path.parents) if p.is_file()), None) for path in paths)
        return [path for path in found if path is not None]

    @property
    def has_data(self) -> bool:
        named = sources_of(self.settings, self.root)
        return "train" in self.frames or (bool(named) and len(self.files) == len(named))

    def folds(self, store: Store) -> Folds:
        """The folds in the order of the user's rows. Files untouched since init are not read."""
        if not self.has_data or (not self.frames and self._is_stamped(store)):
            return store.folds
        self.problem = self.problem or self._read(store)
        return self._checked(self.problem, store)

    def dataset(self, store: Store) -> Dataset:
        from oofkit.project.features import frames

        problem, self.problem = self.problem or self._read(store), None
        folds = self._checked(problem, store)
        X, X_test = frames(problem.inputs, problem.features, self.settings.dates)
        dataset = Dataset(folds, X, X_test, problem.identity.spec)
        del problem
        pa.default_memory_pool().release_unused()  # or models could not use what the text took
        return dataset

    def stamp(self, store: Store) -> None:
        """Remember the settings behind the folds file, and the files whose row order it has."""
        if not self._is_stamped(store):
            files.write_text(store.local / _STAMP, self._stamp(store))

    def _stamp(self, store: Store) -> str:
        stats = [path.stat() for path in (*self.files, store.folds_path)]
        marks = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        return json.dumps([self.settings.but(metric=None).given(), marks])

    def _is_stamped(self, store: Store) -> bool:
        with suppress(OSError, UnicodeError):
            return (store.local / _STAMP).read_text(encoding="utf-8") == self._stamp(store)
        return False

    def _read(self, store: Store) -> Problem:
        if not self.has_data:
            raise self._no_data()
        settings = like(self.settings.but(metric=None), store.folds)
        inputs = read_inputs(self.settings, self.root, self.frames)
        return pose(inputs, identify(inputs, settings.id), settings)

    def _no_data(self) -> OofkitError:
        paths = sources_of(self.settings, self.root).values()
        if gone := [path for path in paths if not any(map(Path.is_file, (path, *path.parents)))]:
            return OofkitError(
                f"The data is no longer at {few(gone)}. Say where it is with `oofkit init DATA`, "
                "which keeps the folds and the models."
            )
        return OofkitError(
            "This needs the competition's data, and only its folds are here. Say where it is with "
            "`oofkit init DATA`, which keeps the folds, or with `oofkit.load(data=(train, test))`."
        )

    def _checked(self, problem: Problem, store: Store) -> Folds:
        train = problem.inputs.train
        try:
            folds = aligned(store.folds, problem.identity)
        except OofkitError as error:
            cause = str(error).removesuffix(" It needs one row for each id.")
            raise OofkitError(
                f"The data has changed since `oofkit init`. {cause} {_AGAIN}"
            ) from error
        if change := difference(problem, folds):
            raise OofkitError(
                f"The data or oofkit.toml has changed since `oofkit init`: {change}. {_AGAIN}"
            )
        weight = self.settings.weight
        if weight and not np.array_equal(roles.weights(train, weight), np.asarray(folds.weight)):
            raise OofkitError(
                f"The weights in {weight!r} have changed since `oofkit init`. {_AGAIN}"
            )
        return folds


def stamped_settings(store: Store) -> Settings | None:
    """The settings when ``init`` last ran on this store. oofkit.toml may have been edited since."""
    with suppress(OSError, ValueError, LookupError):
        return Settings(**json.loads((store.local / _STAMP).read_text(encoding="utf-8"))[0])
    return None


def like(settings: Settings, folds: Folds) -> Settings:
    """The settings, with the task of existing folds wherever they leave it open."""
    task = folds.task
    is_one_hot = task.kind == "multiclass" and task.targets == ("class",) and not settings.target
    target = settings.target or (None if is_one_hot else task.targets)
    return settings.but(target=target, task=settings.task or task.kind)


def difference(problem: Problem, folds: Folds) -> str | None:
    """In words, how the task or the labels differ from those of folds with the same rows."""
    if problem.task.kind == folds.task.kind:
        return label_difference(problem, folds)
    return f"the task is {problem.task.kind}, where the folds file has {folds.task.kind}"


def label_difference(problem: Problem, folds: Folds) -> str | None:
    """Labels count by value, whichever task is made of them."""
    if problem.task == folds.task:
        rows = np.flatnonzero((problem.y != folds.y).reshape(folds.n_train, -1).any(axis=1))
        ids = few(folds.train_ids.take(rows[:4]).to_pylist())
        return f"the target differs in {count(len(rows), 'row')} (id {ids})" if len(rows) else None
    if fingerprints(replace(folds, task=problem.task, y=problem.y)) == fingerprints(folds):
        return None
    return f"the target {few(problem.task.targets)} has other values than the folds file"
