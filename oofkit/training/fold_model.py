"""One fit: its rows on the way in, and the fitted model and its predictions on the way out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from oofkit.arrays import Array, Floats, Ints
from oofkit.errors import OofkitError
from oofkit.training import matrix
from oofkit.training.inputs import class_position
from oofkit.training.matrix import Matrix
from oofkit.training.plan import Part, Plan
from oofkit.training.target import Target

_TEXT = ("could not convert string", "could not be promoted", "Cannot cast", "Timestamp")


class Learner(Protocol):
    """A fitted last step."""

    def output(self, X: Matrix, start: Floats | None) -> Floats:
        """As :meth:`Target.decode` takes it."""

    def importances(self) -> Floats | None: ...


@dataclass(frozen=True)
class OneClass:
    """What there is to learn from rows that all have one label."""

    def output(self, X: Matrix, start: Floats | None) -> Floats:
        return np.ones((X.shape[0], 1))

    def importances(self) -> None:
        return None


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a finished fit adds to the model."""

    valid: Floats
    test: Floats
    seconds: float = 0.0
    rounds: int | None = None
    cut_short: bool = False
    importances: Mapping[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class FoldModel:
    """Takes rows like the training rows, and gives the task's prediction columns."""

    head: list[Any]
    target: Target
    scores: bool
    learner: Learner = field(default_factory=OneClass)

    def features(self, X: Matrix) -> Matrix:
        for step in self.head:
            X = step.transform(X)
        return X

    def predict(self, X: Matrix, start: Floats | None = None) -> Floats:
        if not X.shape[0]:
            return np.empty((0, self.target.task.width), np.float32)
        return self.from_features(self.features(X), start)

    def from_features(self, X: Matrix, start: Floats | None) -> Floats:
        output = self.learner.output(X, None if start is None else self.target.start(start))
        return self.target.decode(output, self.scores)


class Fit:
    """The earlier steps fitted on some rows, and all that the last step is to be given."""

    def __init__(self, plan: Plan, part: Part, rows: Ints, threads: int) -> None:
        self.plan, self.part, self.threads = plan, part, threads
        steps = plan.steps.copy()
        if (seed := plan.seeds[part.seed]) is not None:
            steps.reseed(seed, plan.seeds_are_offsets)
        for step, key, asked in steps.settings("n_jobs"):
            if asked is not None and not 0 < asked <= threads:
                step.set_params(**{key: threads})
        y = plan.labels(part, rows)
        self.target = Target(plan.task_of(part), y, steps.classifies, plan.transform)
        for step, key, weights in steps.settings("class_weight", "class_weights"):
            if isinstance(weights, Mapping) and self.target.present is not None:
                step.set_params(**{key: _by_code(weights, self.target)})

        params, start = plan.params_for(rows), plan.start(part, rows)
        self.estimator, self.params = steps.last, params[steps.last_name]
        self.y: Array = self.target.encode(y)
        self.X: Matrix = steps.fit_head(matrix.take(plan.X, rows), self.y, params)
        self.names = matrix.names_of(self.X)
        self.weight = None if plan.weight is None else plan.weight[rows]
        self.start = None if start is None else self.target.start(start)
        self.model = FoldModel([step for _, step in steps.head], self.target, plan.kind == "score")

    def outcome(self, valid: Floats | None = None, **facts: Any) -> Outcome:
        """The fitted model's predictions. ``valid`` is given where it is known already."""
        plan, part, rows = self.plan, self.part, self.plan.valid_rows(self.part)
        if valid is None:
            valid = self.model.predict(matrix.take(plan.X, rows), plan.start(part, rows))
        test = valid[:0]
        if plan.predicts_test(part):
            test = self.model.predict(plan.X_test, plan.start(part, None))
        return Outcome(valid, test, importances=self._importances(), **facts)

    def _importances(self) -> dict[str, float]:
        values = self.model.learner.importances()
        if values is None or not values.any():
            return {}
        names = self.names or [f"x{index}" for index in range(len(values))]
        return dict(zip(map(str, names), (values / values.sum()).tolist(), strict=False))


def _by_code(weights: Mapping[Any, float], target: Target) -> dict[int, float]:
    """Class weights that name the data's labels, for an estimator that sees codes."""
    named = {class_position(label, target.task): weight for label, weight in weights.items()}
    if None in named and not set(weights) <= set(range(len(target.task.classes))):
        raise OofkitError(
            f"class_weight names {list(weights)}, and the classes are {list(target.task.classes)}. "
            "Spell them as the train file does."
        )
    by_position: Mapping[Any, float] = weights if None in named else named
    assert target.present is not None
    return {code: by_position.get(int(at), 1.0) for code, at in enumerate(target.present)}


@contextmanager
def blamed(plan: Plan, part: Part) -> Iterator[None]:
    """Turn what an estimator raises into a message that names the fold."""
    try:
        yield
    except OofkitError:
        raise
    except Exception as error:
        said = " ".join(str(error).split("Stack trace:")[0].split())[:400].rstrip(".")
        fix = "Mend that, and train again."
        if any(sign in said for sign in _TEXT):
            fix = (
                "It cannot read text or dates. Encode them in a pipeline or in X, or use a preset."
            )
        raise OofkitError(
            f"{type(plan.steps.last).__name__} failed in {part.title} with "
            f"{type(error).__name__}: {said}. {fix} Finished folds are kept."
        ) from error
