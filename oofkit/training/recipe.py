"""What to train, and what may be spent on it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from oofkit.errors import OofkitError, unknown
from oofkit.threads import budget


class OutOfTimeError(OofkitError):
    """A model that could not be finished before the deadline."""

    def __init__(self, message: str = "Time ran out before the model was finished.") -> None:
        super().__init__(message)


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """All that decides a model's predictions, besides the data and the folds.

    Attributes
    ----------
    estimator
        Any scikit-learn estimator or pipeline. It is copied for each fit.
    X, X_test
        Features in place of the competition's: pandas or polars frames, arrays or sparse matrices.
    early_stopping
        Rounds without a gain after which boosting ends. No fold's own labels have a say.
    seeds
        How many seeds to average over, or a list of them.
    target_transform
        ``"log1p"``, ``"log"``, ``"sqrt"``, a function with its inverse, or a transformer.
    sample_weight
        A weight for each train row in place of the competition's, or False for none.
    fit_params
        For ``fit``: ``name`` goes to a pipeline's last step, and ``step__name`` to that step.
        Values with one item for each train row are cut to the fold.
    extra
        Rows to train on and never validate: ``(X, y)``, ``(X, y, weight)``, a frame that has the
        target, or a list with one of those for each fold.
    stack_on, margin
        Names of models whose predictions are added as features, or are the starting point.
    refit
        Whether test predictions come from one more fit on all rows. The default for time folds.
    keep_models
        Whether to save the fitted models, which ``predict`` needs.
    """

    estimator: Any
    X: Any = None
    X_test: Any = None
    early_stopping: int | None = None
    seeds: int | Sequence[int] | None = None
    target_transform: Any = None
    sample_weight: Any = None
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    extra: Any = None
    stack_on: Any = ()
    margin: Any = None
    refit: bool | None = None
    keep_models: bool = True

    @classmethod
    def of_preset(cls, preset: Any) -> Self:
        return cls(**{option.name: getattr(preset, option.name) for option in fields(preset)})

    def with_options(self, options: Mapping[str, Any]) -> Self:
        names = [option.name for option in fields(self)]
        for name in options:
            if name not in names:
                raise unknown("option of train", name, names[1:])
        return replace(self, **options)


@dataclass(frozen=True)
class Budget:
    """How many threads to use, and until when: a value of ``time.time()``, or None."""

    threads: int = field(default_factory=budget)
    deadline: float | None = None

    @property
    def seconds_left(self) -> float:
        return float("inf") if self.deadline is None else self.deadline - time.time()

    def share(self, fraction: float) -> Self:
        """The same threads, for a part of the time that is left."""
        if self.deadline is None:
            return self
        return replace(self, deadline=time.time() + fraction * self.seconds_left)

    def lanes(self, fits: int) -> tuple[int, int]:
        """How many fits run side by side, and how many threads each has."""
        lanes = max(1, min(fits, self.threads))
        return lanes, self.threads // lanes
