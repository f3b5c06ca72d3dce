"""A model with all that it is built on, from the base models up."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.combining import apply_ensemble, stacker_path
from oofkit.errors import OofkitError, few
from oofkit.progress import track
from oofkit.store import Meta, Store, sealed
from oofkit.training import matrix
from oofkit.training.fitting import mean_of
from oofkit.training.matrix import Matrix
from oofkit.training.plan import Part
from oofkit.training.priors import feature_columns
from oofkit.training.saved import Manifest, Saved


class Predictor:
    """Finds everything first, so that what is missing is named before any work.

    ``features`` has the rows' features for models that were trained on the user's own: one table
    for all of them, or tables by model name.
    """

    def __init__(self, store: Store, name: str, hash: str, features: Any, trust: bool) -> None:
        self._store, self._features, self._trust = store, features, trust
        self._task, self._stored = store.header.task, store.scan().by_hash
        self._names: dict[str, str] = {}  # by hash, each after all that it is built on
        self._ensembles: dict[str, tuple[Meta, Any]] = {}
        self._models: dict[str, Manifest] = {}
        if missing := sorted(set(self._gather(name, hash))):
            raise OofkitError(
                f"There is no saved model for {few(missing, 20)}, so {name} cannot predict new "
                "rows. Only what `train` or `run` fitted here has one. Train each here, or combine "
                "without them."
            )
        own = (self._names[hash] for hash, found in self._models.items() if found.own_features)
        if lacking := [name for name in own if self._given(name) is None]:
            raise OofkitError(
                f"{few(lacking, 20)} took features of your own, which a data file does not have. "
                "Pass the new rows' as comp.predict(FILE, X=...), or X={name: features, ...}."
            )

    @property
    def table(self) -> dict[str, pd.Series]:
        """The competition's columns as they were in training, without rows."""
        return {name: m.table[name] for m in self._models.values() for name in m.table}

    @property
    def columns(self) -> pd.DataFrame:
        """Those of them that are needed."""
        known = self.table
        used = [name for m in self._models.values() if not m.own_features for name in m.sample]
        passed = [n for _, s in self._ensembles.values() for n in getattr(s, "columns", None) or ()]
        return pd.DataFrame({name: known[name] for name in (*used, *passed) if name in known})

    def predict(self, table: pd.DataFrame, rows: Any) -> Floats:
        """``rows`` lines a table of the user's own features up with ``table``."""
        done: dict[str, Floats] = {}
        with track("predicting", len(self._names)) as advance:
            for hash in self._names:
                done[hash] = self._one(hash, table, rows, done)
                advance(1)
        return done[hash]

    def by_fold(self, table: pd.DataFrame, rows: Any) -> list[Floats]:
        """What each fold's own models predict, for a model that is built on no other."""
        *below, hash = self._names
        if below:
            raise OofkitError(
                f"{self._names[hash]} is built on other models, and those saw every fold. Name a "
                "base model."
            )
        parts = self._models[hash].parts
        X = self._input(hash, table, rows)
        splits = sorted({part.split for part in parts if part.split is not None})
        return [self._mean(hash, [p for p in parts if p.split == k], X, None) for k in splits]

    def _gather(self, name: str, hash: str) -> Iterator[str]:
        """Gives the names of the models that were not saved."""
        if hash in self._names:
            return
        entry, saved = self._stored.get(hash), Saved(self._store, hash)
        below: list[Any] = []
        try:
            if entry is not None and entry.meta.is_ensemble:
                is_stacker = entry.meta.combiner.get("method") == "stacker"
                path = stacker_path(self._store, hash)
                self._ensembles[hash] = entry.meta, is_stacker and sealed.read(path, self._trust)
                below += entry.meta.members
            else:
                manifest = self._models[hash] = saved.manifest(self._trust)
                below += filter(None, (*manifest.stack_on, manifest.margin))
                if not saved.has_all(manifest.parts):
                    yield name
        except FileNotFoundError:
            yield name
        self._stored.pop(hash, None)  # so that a file which lists itself cannot loop
        for member in below:
            yield from self._gather(member.name, member.hash)
        self._names[hash] = name

    def _one(self, hash: str, table: pd.DataFrame, rows: Any, done: Mapping[str, Floats]) -> Floats:
        if hash in self._ensembles:
            meta, stacker = self._ensembles[hash]
            members = [done[member.hash] for member in meta.members]
            return apply_ensemble(meta, self._task, members, stacker, table)
        manifest, task = self._models[hash], self._task
        below = [done[source.hash] for source in manifest.stack_on]
        X = self._input(hash, table, rows)
        X = matrix.widened(X, feature_columns(task, manifest.stack_on, below))
        start = manifest.margin.start(task, done[manifest.margin.hash]) if manifest.margin else None
        parts = [part for part in manifest.parts if part.split is None or not manifest.refit]
        return self._mean(hash, parts, X, start)

    def _mean(self, hash: str, parts: list[Part], X: Matrix, start: Floats | None) -> Floats:
        saved, name = Saved(self._store, hash), self._names[hash]

        def predict(part: Part) -> tuple[Part, slice, Floats]:
            model = saved.model(part, self._trust)
            try:
                pred = model.predict(X, None if start is None else start[:, part.columns])
            except OofkitError:
                raise
            except Exception as error:
                raise OofkitError(
                    f"{name} raised {error!r:.300} on the new rows. Look for values that its "
                    "training rows did not have, such as gaps or new categories."
                ) from error
            return part, slice(None), pred

        return mean_of(threads.each(predict, parts), (X.shape[0], self._task.width))

    def _input(self, hash: str, table: pd.DataFrame, rows: Any) -> Matrix:
        manifest, name = self._models[hash], self._names[hash]
        X = rows(self._given(name)) if manifest.own_features else table
        return matrix.like(manifest.sample, X, f"The table for {name}")

    def _given(self, name: str) -> Any:
        if not isinstance(self._features, Mapping):
            return self._features
        return self._features.get(name.partition("@")[0])
