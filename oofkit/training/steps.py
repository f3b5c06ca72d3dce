"""An estimator taken apart into the steps that make features and the last one, which learns."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from oofkit.arrays import Array
from oofkit.errors import OofkitError, unknown
from oofkit.training.matrix import Matrix

_SEEDS = ("random_state", "random_seed", "seed")
_LIBRARIES = ("lightgbm", "xgboost", "catboost")
_WATCHED = ("eval_set", "eval_X", "X_val")


@dataclass(frozen=True, eq=False)
class Steps:
    """``head`` holds named transformers. Subclasses of Pipeline have rules of their own, such as
    resampling, and are left whole."""

    head: tuple[tuple[str, Any], ...]
    last: Any
    last_name: str = ""

    @classmethod
    def of(cls, estimator: Any) -> "Steps":
        if type(estimator) is not Pipeline:
            if isinstance(estimator, type) or not hasattr(estimator, "fit"):
                raise OofkitError(
                    f"{estimator!r:.60} is not an estimator. Give one such as Ridge(), or the name "
                    "of a preset. For a loop of your own, use `comp.record`."
                )
            return cls((), estimator)
        *head, (name, last) = estimator.steps
        inner = cls.of(last)
        used = [step for step in head if step[1] is not None and step[1] != "passthrough"]
        nested = [(f"{name}__{key}", step) for key, step in inner.head]
        return cls((*used, *nested), inner.last, "__".join(filter(None, (name, inner.last_name))))

    @property
    def library(self) -> str | None:
        """The boosting library that the last step is from."""
        homes = (kind.__module__.partition(".")[0] for kind in type(self.last).__mro__)
        return next((home for home in homes if home in _LIBRARIES), None)

    @property
    def classifies(self) -> bool:
        if hasattr(self.last, "predict_proba") or hasattr(self.last, "decision_function"):
            return True
        return bool(getattr(self._tags, "estimator_type", None) == "classifier")

    @property
    def takes_all_targets(self) -> bool:
        """Whether one fit serves all target columns. Most transformers take only one."""
        if (tags := self._tags) is None:
            return False
        able = tags.target_tags.multi_output and not self.head
        return bool(able or not tags.target_tags.single_output)

    @property
    def _tags(self) -> Any:
        known = hasattr(self.last, "__sklearn_tags__") and self.library is None
        return get_tags(self.last) if known else None

    def copy(self) -> Self:
        # Cloning fails on CatBoost's list parameters, and on classes that scikit-learn cannot read.
        last = deepcopy(self.last) if self.library == "catboost" else clone(self.last, safe=False)
        head = tuple((name, clone(step, safe=False)) for name, step in self.head)
        return type(self)(head, last, self.last_name)

    def settings(self, *names: str) -> list[tuple[Any, str, Any]]:
        """Each step, key and value where a parameter has one of these names, however deep."""
        steps = [step for _, step in self.head] + [self.last]
        return [
            (step, key, value)
            for step in steps
            if hasattr(step, "get_params")
            for key, value in step.get_params(deep=True).items()
            if key.rpartition("__")[2] in names
        ]

    def seeds(self) -> list[tuple[Any, str, Any]]:
        found = self.settings(*_SEEDS)
        if self.library == "catboost" and not any(step is self.last for step, *_ in found):
            found.append((self.last, "random_seed", None))  # it lists only what was set
        return found

    def reseed(self, seed: int, relative: bool) -> None:
        for step, key, own in self.seeds():
            start = own if relative and isinstance(own, int | np.integer) else 0
            step.set_params(**{key: int(start + seed)})

    def route(self, params: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        """Fit parameters by the name of the step that takes them."""
        routed: dict[str, dict[str, Any]] = {name: {} for name, _ in self.head}
        routed[self.last_name] = {}
        for key, value in params.items():
            owners = [name for name in routed if key.startswith(f"{name}__")]
            if "__" in key and self.last_name and not owners:
                raise unknown("step in fit_params", key.partition("__")[0], routed)
            owner = max(owners, key=len, default=self.last_name)
            name = key.removeprefix(f"{owner}__")
            if name in _WATCHED:
                raise OofkitError(
                    f"fit_params has {name}, but each fold has rows of its own to watch, and "
                    "stopping on those leaks. Use early_stopping=N."
                )
            routed[owner][name] = value
        return routed

    def fit_head(self, X: Matrix, y: Array, routed: Mapping[str, Mapping[str, Any]]) -> Matrix:
        for name, step in self.head:
            if hasattr(step, "fit_transform"):
                X = step.fit_transform(X, y, **routed[name])
            else:
                X = step.fit(X, y, **routed[name]).transform(X)
        return X


def weight_key(estimator: Any) -> str:
    """The name under which ``fit`` takes sample weights."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{weight_key(last)}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    inner = getattr(estimator, "estimator", None) or getattr(estimator, "regressor", None)
    if inner is not None:  # a search or a wrapper, which hands on what it is given
        return weight_key(inner)
    raise OofkitError(
        f"{type(estimator).__name__}.fit takes no sample_weight, and the rows have weights. Use "
        "an estimator that does, or train without them by sample_weight=False."
    )
