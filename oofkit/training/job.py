"""One named model: skipped if unchanged, resumed if interrupted, stored when finished."""

import secrets
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from oofkit import metrics
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.store import Artifact, Entry, Store
from oofkit.store.fingerprints import fingerprints
from oofkit.store.names import check_name, name_key
from oofkit.training import inputs, priors
from oofkit.training.fitting import artifact_of, check_fold, fit_parts
from oofkit.training.identity import digest, row_order
from oofkit.training.plan import Plan
from oofkit.training.recipe import Budget, Recipe
from oofkit.training.results import Trained, Unfinished
from oofkit.training.saved import Manifest, Saved, mean_importances
from oofkit.training.shelf import Shelf

_table_keys: WeakKeyDictionary[object, str | None] = WeakKeyDictionary()


@dataclass(eq=False, repr=False)
class Job:
    """Jobs that have the same ``batch``, which is any object, hash their ``data`` only once.

    The dataset itself cannot keep its digest, since a user may edit its frames between calls.
    """

    store: Store
    name: str
    recipe: Recipe
    data: Dataset
    metric: Metric
    tags: Sequence[str] = ()
    batch: object = None

    def __post_init__(self) -> None:
        check_name(self.name)
        self.tags = (self.tags,) if isinstance(self.tags, str) else tuple(self.tags)
        self.recipe = priors.resolved(self.recipe, self.store, self.data.folds)

    @cached_property
    def data_key(self) -> str | None:
        """A digest of the rows: their features, labels, weights and folds, in their order."""
        data, recipe = self.data, self.recipe
        if recipe.X is not None:
            return _rows_key(data.folds, recipe.X, recipe.X_test, data.id, list(data.X))
        batch = self.batch or self
        if batch not in _table_keys:
            _table_keys[batch] = _rows_key(data.folds, data.X, data.X_test)
        return _table_keys[batch]

    @cached_property
    def key(self) -> str | None:
        """A digest of all that decides the predictions. None if some of that cannot be read."""
        recipe = replace(self.recipe, X=None, X_test=None)
        watched = None
        if recipe.early_stopping or "early_stopping" in repr(_names(recipe)):
            metric = self.metric
            watched = (metric.name, metric.reads, metric.sign, metric.is_own and metric.formula)
        return self.data_key and digest(name_key(self.name), self.data_key, recipe, watched)

    @cached_property
    def checkpoints(self) -> Path:
        return self.store.local / "checkpoints" / f"{self.name}-{self.key or secrets.token_hex(16)}"

    def made(self, entry: Entry) -> bool:
        """Whether a stored model came from this job, even if a deadline cut it short."""
        return self.key is not None and Saved(self.store, entry.meta.hash).made_by(self.key)

    def unchanged(self) -> Trained | None:
        """The stored model, if this very job made all of it and its file is sound."""
        names = {name_key(path.stem) for path in self.store.models.glob("*.parquet")}
        if not self.key or name_key(self.name) not in names:  # `find` would wait for it to appear
            return None
        try:
            entry = self.store.find(self.name)
            if not self.made(entry) or "cut_short" in entry.meta.params:
                return None
            artifact = self.store.read(entry)
        except OofkitError:
            return None
        if self.tags and self.tags != entry.meta.tags:
            entry = self.store.save(self.name, artifact.with_meta(tags=self.tags))
        stored = (artifact.folds, artifact.oof, entry.meta.kind)
        score = metrics.score_of(self.metric, entry.meta.score, lambda: stored)
        return Trained.of(entry, score, None)

    def forget(self, fold: int | None = None) -> None:
        """Drop the checkpoints of one fold or of all, so that they are trained anew."""
        if fold is None:
            shutil.rmtree(self.checkpoints, ignore_errors=True)
        for path in self.checkpoints.glob(f"{fold}-*"):
            path.unlink(missing_ok=True)

    def run(self, budget: Budget | None = None) -> Trained:
        shelf = Shelf(self.checkpoints, self.recipe.keep_models)
        try:
            made = make(self.recipe, self.data, self.metric, budget or Budget(), shelf, self.name)
        except BaseException:
            if not self.key:  # no later call could find them
                self.forget()
            raise
        return self.publish(*made)

    def run_fold(self, fold: int, budget: Budget | None = None) -> Trained | Unfinished:
        """Train one fold, and store the model if no other is missing."""
        check_fold(fold, self.data.folds)
        if not self.key:
            raise OofkitError(
                f"{self.name} holds something that cannot be hashed, such as a lock or an open "
                "file, so its folds could not be matched up. Train all folds in one call."
            )
        plan = Plan(self.recipe, self.data, self.metric)
        shelf = Shelf(self.checkpoints, self.recipe.keep_models)
        wanted = [part for part in plan.parts if part.split == fold]
        fit_parts(plan, wanted, shelf, budget or Budget(), self.name)
        missing = {p.split for p in plan.parts if p.split is not None and not shelf.has(p)}
        if missing:
            return self.unchanged() or Unfinished(self.name, sorted(missing), self.checkpoints)
        return self.run(budget)

    def publish(self, artifact: Artifact, importances: Mapping[str, float]) -> Trained:
        """Store the artifact, keep the fitted models, and remember that this job made them."""
        entry = self.store.save(self.name, artifact.with_meta(tags=self.tags))
        Saved(self.store, entry.meta.hash).receive(self.checkpoints, importances, self.key)
        assert entry.meta.score is not None
        return Trained.of(entry, entry.meta.score, artifact)


def make(
    recipe: Recipe, data: Dataset, metric: Metric, budget: Budget, shelf: Shelf, label: str
) -> tuple[Artifact, dict[str, float]]:
    """The artifact and the importances, with the fitted models left on the shelf."""
    plan = Plan(recipe, data, metric)
    seconds = fit_parts(plan, plan.parts, shelf, budget, label)
    artifact = artifact_of(plan, shelf.outcomes, seconds)
    margin = plan.margin.source if plan.margin else None
    features = (plan.sample, data.X.iloc[:0].copy(), _has_own_features(recipe, data))
    shelf.keep("manifest", Manifest(plan.parts, plan.refit, *features, plan.sources, margin))
    return artifact, mean_importances(shelf.outcomes.values())


def _rows_key(folds: Folds, *features: object) -> str | None:
    rows = (folds.y, folds.fold, folds.weight, folds.group, dict(folds.side), row_order(folds))
    return digest(features, fingerprints(folds), vars(replace(folds.task)), rows)


def _has_own_features(recipe: Recipe, data: Dataset) -> bool:
    """Whether a data file alone would not give the features. Equal names prove nothing."""
    if recipe.X is None:
        return data.is_edited
    return not all(
        isinstance(X, pd.DataFrame)
        and all(name in ours and X[name].array.equals(ours[name].array) for name in X)
        for X, ours in zip(inputs.features(recipe, data), (data.X, data.X_test), strict=True)
    )


def _names(recipe: Recipe) -> list[str]:
    """The parameters that are set, among which a booster may have its own early stopping."""
    params: dict[str, Any] = getattr(recipe.estimator, "get_params", dict)()
    return [name for name, value in params.items() if value is not None]
