"""Other models' predictions, as features or as a starting margin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oofkit import ids
from oofkit.arrays import Floats
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.metrics.calibration import expit, softmax
from oofkit.store import Store
from oofkit.task import PredictionKind, Task
from oofkit.training.recipe import Recipe


@dataclass(frozen=True)
class Source:
    """A stored model that another builds on."""

    name: str
    hash: str
    kind: PredictionKind

    def columns(self, task: Task, pred: Floats) -> dict[str, Floats]:
        return {f"{self.name}_{name}": pred[:, k] for k, name in enumerate(task.columns)}

    def start(self, task: Task, pred: Floats) -> Floats:
        """Probabilities or values to go on from. Scores are taken as log odds."""
        pred = pred.astype(np.float64)
        if self.kind != "score" or not task.is_classification:
            return pred
        return softmax(pred) if task.kind == "multiclass" else expit(pred)


@dataclass(frozen=True, eq=False)
class Prior:
    source: Source
    oof: Floats
    test: Floats


def feature_columns(
    task: Task, sources: Sequence[Source], predictions: Sequence[Floats]
) -> Mapping[str, Floats]:
    blocks = (source.columns(task, pred) for source, pred in zip(sources, predictions, strict=True))
    return {name: column for block in blocks for name, column in block.items()}


def resolved(recipe: Recipe, store: Store, folds: Folds) -> Recipe:
    """The recipe with predictions in place of the names of the models that it builds on."""
    named = recipe.stack_on or ()
    models = named if isinstance(named, list | tuple) else [named]
    margin = None if recipe.margin is None else _load(recipe.margin, store, folds)
    if margin and margin.source.kind == "rank":
        raise OofkitError(f"{margin.source.name} holds ranks, which are no margin. Use stack_on.")
    return replace(recipe, stack_on=tuple(_load(m, store, folds) for m in models), margin=margin)


def _load(model: Any, store: Store, folds: Folds) -> Prior:
    if isinstance(model, Prior):
        return model
    name = getattr(model, "name", model)
    if not isinstance(name, str):
        raise OofkitError(
            "stack_on and margin take the names of stored models. Store predictions with "
            "`comp.add` or `comp.record` first."
        )
    if not folds.validated.all():
        raise OofkitError(
            f"Under {folds.scheme} folds, {name} has no out-of-fold predictions for the rows that "
            "are only trained on, so nothing can build on it. Use `combine`, or K folds."
        )
    entry = store.find(name)
    if entry.meta.fold_status == "different":
        raise OofkitError(f"{name} was made on other folds, so building on it would leak labels.")
    artifact = store.read(entry)
    train = ids.locate(folds.train_ids, artifact.folds.train_ids, name)
    test = ids.locate(folds.test_ids, artifact.folds.test_ids, name)
    source = Source(entry.name, entry.meta.hash, entry.meta.kind)
    return Prior(source, artifact.oof[train], artifact.test[test])
