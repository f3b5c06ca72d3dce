"""A recipe worked out against the data: every fit that it takes, and the rows of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from oofkit.arrays import Array, Floats, Ints
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError
from oofkit.metrics import Metric
from oofkit.task import PredictionKind, Task
from oofkit.training import hazards, inputs, matrix
from oofkit.training.priors import Prior, feature_columns
from oofkit.training.recipe import Recipe
from oofkit.training.steps import Steps


@dataclass(frozen=True)
class Part:
    """One fit. ``split`` is None for the refit, and ``column`` is None for all of the targets."""

    split: int | None
    seed: int = 0
    column: int | None = None

    @property
    def name(self) -> str:
        return f"{'all' if self.split is None else self.split}-{self.seed}-{self.column or 0}"

    @property
    def title(self) -> str:
        return "the refit on all rows" if self.split is None else f"fold {self.split}"

    @property
    def columns(self) -> slice:
        return slice(None) if self.column is None else slice(self.column, self.column + 1)


class Plan:
    """``X``, ``y`` and ``weight`` hold the train rows and then any outside rows."""

    def __init__(self, recipe: Recipe, data: Dataset, metric: Metric) -> None:
        self.folds, self.task, self.metric = data.folds, data.folds.task, metric
        self.steps = Steps.of(recipe.estimator)
        self.kind = _kind(self.steps, self.task, recipe)
        self.patience = _patience(recipe.early_stopping)
        self.transform = recipe.target_transform
        self.margin: Prior | None = recipe.margin
        self.sources = [prior.source for prior in recipe.stack_on]
        self.refit = self.folds.is_forward if recipe.refit is None else recipe.refit
        self.seeds = _seeds(recipe.seeds, self.steps)
        self.seeds_are_offsets = isinstance(recipe.seeds, int | np.integer)
        self.fit_params = self.steps.route(recipe.fit_params)

        X, X_test = inputs.features(recipe, data)
        self.sample = matrix.take(X, np.arange(0))
        extras = inputs.extras(recipe.extra, X, self.task, len(self.folds.splits))
        if extras and (self.sources or self.margin):
            raise OofkitError(
                "The `extra` rows have no predictions from the models in stack_on or margin. "
                "Use one or the other."
            )
        oof = feature_columns(self.task, self.sources, [p.oof for p in recipe.stack_on])
        test = feature_columns(self.task, self.sources, [p.test for p in recipe.stack_on])
        self.X = matrix.concatenate([matrix.widened(X, oof), *(extra.X for extra in extras)])
        self.X_test = matrix.widened(X_test, test)
        self.y: Array = np.concatenate([self.folds.y, *(extra.y for extra in extras)])
        self.weight = self._weights(recipe.sample_weight, extras)
        self._ends = np.cumsum([self.folds.n_train, *(len(extra.y) for extra in extras)])
        self._codes = hazards.row_codes(self.X) if extras else np.arange(0)

    @property
    def parts(self) -> list[Part]:
        """Folds that share a seed and a column stand together, and the refit follows them."""
        apart = self.task.has_many_targets and not self.steps.takes_all_targets
        columns: Sequence[int | None] = range(self.task.width) if apart else [None]
        splits = [*range(len(self.folds.splits)), *([None] if self.refit else [])]
        choices = product(columns, range(len(self.seeds)), splits)
        return [Part(split, seed, column) for column, seed, split in choices]

    def predicts_test(self, part: Part) -> bool:
        return part.split is None or not self.refit

    def task_of(self, part: Part) -> Task:
        if part.column is None:
            return self.task
        name = (self.task.targets[part.column],)
        return (
            Task("binary", name, self.task.classes)
            if self.task.classes
            else Task("regression", name)
        )

    def labels(self, part: Part, rows: Ints) -> Array:
        y: Array = self.y[rows] if part.column is None else self.y[rows, part.column]
        return y

    def train_rows(self, part: Part) -> Ints:
        own = self.folds.splits[part.split].train if part.split is not None else None
        own = np.arange(self.folds.n_train) if own is None else own
        if len(self._ends) == 1:
            return own
        block = (part.split or 0) if len(self._ends) > 2 else 0
        outside = np.arange(*self._ends[block : block + 2])
        # Outside data often holds some of the competition's own rows, labels and all.
        is_copy = hazards.copies(self._codes, outside, own, self.valid_rows(part))
        return np.concatenate([own, outside[~is_copy]])

    def valid_rows(self, part: Part) -> Ints:
        return np.arange(0) if part.split is None else self.folds.splits[part.split].valid

    def start(self, part: Part, rows: Ints | None) -> Floats | None:
        """The margin model's predictions for train rows, or with None for the test rows."""
        if self.margin is None:
            return None
        pred = self.margin.test if rows is None else self.margin.oof[rows]
        return self.margin.source.start(self.task, pred)[:, part.columns]

    def params_for(self, rows: Ints) -> dict[str, dict[str, Any]]:
        """Fit parameters by step, where those that have an item for each row are cut to these."""
        routed = self.fit_params.items()
        return {step: {k: self._cut(k, v, rows) for k, v in own.items()} for step, own in routed}

    def _cut(self, name: str, value: Any, rows: Ints) -> Any:
        shape = getattr(value, "shape", (len(value),) if isinstance(value, list) else ())
        if shape[:1] != (self.folds.n_train,):
            return value
        if len(self.y) > self.folds.n_train:
            raise OofkitError(f"The fit parameter {name} has no values for the `extra` rows.")
        return matrix.take(matrix.as_matrix(value), rows)

    def _weights(self, given: Any, extras: list[inputs.Extra]) -> Floats | None:
        rows = self.folds.n_train
        given = self.fit_params[self.steps.last_name].pop("sample_weight", given)
        own = self.folds.weight if given is None else None if given is False else given
        if own is None and all(extra.weight is None for extra in extras):
            return None
        own = np.ones(rows) if own is None else inputs.weights(own, rows)
        more = (np.full(len(e.y), own.mean()) if e.weight is None else e.weight for e in extras)
        return np.concatenate([own, *more])


def _kind(steps: Steps, task: Task, recipe: Recipe) -> PredictionKind:
    """What the estimator's predictions are, if it suits the task."""
    name, probable = type(steps.last).__name__, hasattr(steps.last, "predict_proba")
    if recipe.target_transform is not None and (steps.classifies or task.is_classification):
        raise OofkitError("target_transform is for a regressor on a numeric target. Leave it out.")
    if not steps.classifies:
        if task.kind == "multiclass":
            raise OofkitError(
                f"{name} is a regressor, and the task is multiclass. Use a classifier."
            )
        return "score" if task.is_classification else "value"
    if not task.classes:
        raise OofkitError(f"{name} is a classifier, and the task is {task.kind}. Use a regressor.")
    if task.kind == "ordinal" and recipe.margin is not None:
        raise OofkitError("On an ordinal task a margin is a value. Use it with a regressor.")
    if not probable and (task.kind == "ordinal" or not hasattr(steps.last, "decision_function")):
        raise OofkitError(
            f"{name} gives no probabilities, and decided labels cannot be stacked. Wrap it in "
            "CalibratedClassifierCV, or use another estimator."
        )
    return "value" if task.kind == "ordinal" else "probability" if probable else "score"


def _patience(given: Any) -> int | None:
    if given is True or (given and not (isinstance(given, int | np.integer) and given > 0)):
        raise OofkitError(f"early_stopping is {given!r}. Give a number of rounds, such as 100.")
    return int(given) if given else None


def _seeds(given: Any, steps: Steps) -> Sequence[int | None]:
    if given is None:
        return [None]
    seeds = list(range(given) if isinstance(given, int | np.integer) else given)
    if not seeds or not all(isinstance(seed, int | np.integer) for seed in seeds):
        raise OofkitError(f"seeds is {given!r}. Give a count such as 3, or a list such as [1, 2].")
    if not steps.seeds():
        raise OofkitError(
            f"{type(steps.last).__name__} has no random_state, so every seed would give the same "
            "model. Leave `seeds` out."
        )
    return seeds
