"""From a recipe to an artifact: fit what is missing, then put the parts together."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oofkit import metrics
from oofkit.arrays import Floats
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.progress import note, track
from oofkit.store import Artifact
from oofkit.store.artifact import check_predictions
from oofkit.training import ordinary, workers
from oofkit.training.description import describe
from oofkit.training.fold_model import Outcome
from oofkit.training.plan import Part, Plan
from oofkit.training.recipe import Budget, Recipe
from oofkit.training.shelf import Shelf


def fit(
    recipe: Recipe,
    data: Dataset,
    metric: Metric,
    budget: Budget | None = None,
    folder: Path | None = None,
    label: str = "model",
) -> Artifact:
    """A scored model. Finished parts are kept in ``folder``, and those found there are used."""
    plan, shelf = Plan(recipe, data, metric), Shelf(folder, recipe.keep_models)
    seconds = fit_parts(plan, plan.parts, shelf, budget or Budget(), label)
    return artifact_of(plan, shelf.outcomes, seconds)


def cross_validate(recipe: Recipe, data: Dataset, metric: Metric) -> float:
    """The score alone, which is NaN where it is undefined."""
    plan, shelf = Plan(replace(recipe, refit=True), data, metric), Shelf(None)
    # Where a refit is to predict the test rows, the folds do not. It is then left out.
    fit_parts(
        plan, [part for part in plan.parts if part.split is not None], shelf, Budget(), "score"
    )
    ordered = {part: shelf.outcomes[part] for part in plan.parts if part in shelf.outcomes}
    oof, nothing = _oof(plan.folds, ordered), np.zeros((plan.folds.n_test, plan.task.width))
    check_predictions(plan.folds, oof, nothing, plan.kind)
    value = metrics.evaluate(metric, plan.folds, oof, plan.kind).value
    return float("nan") if value is None else value


def fit_parts(plan: Plan, parts: Sequence[Part], shelf: Shelf, budget: Budget, label: str) -> float:
    """Fit those that are not on the shelf. Gives the seconds, with those of the earlier parts.

    Threads are dealt out as if none were there yet. Their number changes the last digits of a
    fit, and a resumed run must equal an undisturbed one.
    """
    began = time.perf_counter()
    missing = sum(not shelf.has(part) for part in parts)
    earlier = sum(outcome.seconds for outcome in shelf.outcomes.values())
    try:
        with track(label, missing) as advance:
            if plan.steps.library:
                from oofkit.training import boosting  # only now, since it loads the compiler

                boosting.run(plan, parts, shelf, budget, advance)
            else:
                ordinary.check(plan)
                workers.run(plan, parts, shelf, budget, advance)
    except KeyboardInterrupt:
        if shelf.folder is not None:
            done = sum(map(shelf.has, parts))
            note(f"Stopped. {done} of {len(parts)} fits of {label} are kept for the same call.")
        raise
    return earlier + time.perf_counter() - began


def check_fold(fold: int, folds: Folds) -> None:
    if not 0 <= fold < len(folds.splits):
        last = len(folds.splits) - 1
        raise OofkitError(f"There is no fold {fold}. They are numbered 0 to {last}.")


def artifact_of(plan: Plan, outcomes: Mapping[Part, Outcome], seconds: float) -> Artifact:
    ordered = {part: outcomes[part] for part in plan.parts}
    params = describe(plan)
    if rounds := [outcome.rounds for outcome in ordered.values() if outcome.rounds]:
        params["rounds"] = round(sum(rounds) / len(rounds))
    if any(outcome.cut_short for outcome in ordered.values()):
        params["cut_short"] = True
    meta = {"estimator": type(plan.steps.last).__name__, "params": params, "seconds": seconds}
    test_from = "refit" if plan.refit else "fold mean"
    return assemble(plan.folds, plan.metric, ordered, plan.kind, test_from=test_from, **meta)


def assemble(
    folds: Folds, metric: Metric, outcomes: Mapping[Part, Outcome], kind: Any, **meta: Any
) -> Artifact:
    """A and B as means over the parts, in the precision that the model gave."""
    test = ((part, slice(None), got.test) for part, got in outcomes.items() if len(got.test))
    oof = _oof(folds, outcomes)
    artifact = Artifact.of(
        folds, oof, mean_of(test, (folds.n_test, folds.task.width)), kind, **meta
    )
    return artifact.with_meta(score=metrics.evaluate(metric, folds, artifact.oof, kind))


def _oof(folds: Folds, outcomes: Mapping[Part, Outcome]) -> Floats:
    blocks = (
        (part, folds.splits[part.split].valid, outcome.valid)
        for part, outcome in outcomes.items()
        if part.split is not None
    )
    return mean_of(blocks, (folds.n_train, folds.task.width))


def mean_of(blocks: Iterable[tuple[Part, Any, Floats]], shape: tuple[int, int]) -> Floats:
    """Each cell's mean over the blocks that cover it, and NaN where none does."""
    total, times, dtype = np.zeros(shape), np.zeros(shape, np.int32), np.dtype(np.float32)
    for part, rows, values in blocks:
        if values.shape[1] != (wanted := total[:, part.columns].shape[1]):
            raise OofkitError(
                f"The estimator gave {values.shape[1]} prediction columns in {part.title}, and "
                f"the task needs {wanted}. Use one that gives a column for each class or target."
            )
        with np.errstate(invalid="ignore", over="ignore"):
            total[rows, part.columns] += values
        times[rows, part.columns] += 1
        dtype = np.promote_types(dtype, values.dtype)
    with np.errstate(invalid="ignore"):
        mean: Floats = (total / times).astype(dtype)
    return mean
