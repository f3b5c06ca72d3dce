"""A model's parameters as a shared file may hold them: with no seed, path, label or data value."""

import inspect
import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from oofkit.training.plan import Plan

# Only in these libraries is it known what a parameter's name means.
_KNOWN = {"sklearn", "lightgbm", "xgboost", "catboost", "pytabkit", "oofkit"}
_PRIVATE = re.compile(
    "seed|random_state|rng|path|dir|file|folder|memory|machines|n_jobs|thread|verbos|"
    "fill_value|missing|constant|label|unknown_value|class_|categories|vocabulary|stop_words|"
    "base_score|threshold|n_clusters_init"
)
_WORD = re.compile(r"[A-Za-z][\w:@=+-]{0,39}")


def describe(plan: Plan) -> dict[str, Any]:
    steps = plan.steps
    params = dict(_settings(steps.last, ""))
    for name, step in steps.head:
        params.update(_settings(step, f"{name}__"))
    options = {
        "steps": [type(step).__name__ for _, step in steps.head],
        "early_stopping": plan.patience,
        "averaged_runs": len(plan.seeds) if len(plan.seeds) > 1 else None,
        "target_transform": _transform(plan.transform),
        "extra_rows": len(plan.y) - plan.folds.n_train,
        "stack_on": [source.name for source in plan.sources],
        "margin": plan.margin.source.name if plan.margin else None,
    }
    return params | {name: value for name, value in options.items() if value}


def _settings(estimator: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """The plain parameters that differ from their defaults."""
    kind: type = type(estimator)
    if kind.__module__.partition(".")[0] not in _KNOWN or not hasattr(estimator, "get_params"):
        return
    for name, given in estimator.get_params(deep=False).items():
        value = given.item() if isinstance(given, np.generic) else given
        if _PRIVATE.search(name):
            continue
        if hasattr(value, "get_params") and not isinstance(value, type):
            yield prefix + name, type(value).__name__
            yield from _settings(value, f"{prefix}{name}__")
        elif _is_plain(value) and value != _defaults(kind).get(name):
            yield prefix + name, value


def _is_plain(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_WORD.fullmatch(value))
    return isinstance(value, int | float) and math.isfinite(value)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


def _transform(transform: Any) -> str | None:
    return transform if transform is None or isinstance(transform, str) else "own"
