"""A user's own function as a metric."""

import inspect
import runpy
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oofkit.arrays import Array, Floats
from oofkit.errors import OofkitError, unknown
from oofkit.metrics.metric import Metric, Reads, Truth, side_column
from oofkit.task import Task


def from_file(spec: str) -> Callable[..., Any]:
    """The function that ``FILE.py:FUNCTION`` names."""
    file, _, name = spec.rpartition(":")
    if not file.endswith(".py") or not Path(file).is_file():
        raise OofkitError(
            f"The metric {spec!r} does not name a function in a Python file that exists. "
            "Write it as FILE.py:FUNCTION, as in metric.py:score."
        )
    try:
        found = runpy.run_path(file)
    except Exception as error:
        raise OofkitError(f"{file} raised {error!r} when it was loaded. Mend it.") from error
    functions: dict[str, Callable[..., Any]] = {k: v for k, v in found.items() if callable(v)}
    if name not in functions:
        raise unknown(f"function in {file}", name, functions)
    return functions[name]


def from_function(function: Callable[..., Any], task: Task, taken: Collection[str]) -> Metric:
    """Wrap ``function(y_true, y_pred, ...)``.

    What it reads and which way is better come from its attributes ``reads`` and
    ``greater_is_better``, or else from trying it on good and on bad predictions.
    """
    if not callable(function):
        raise OofkitError(f"A metric is a name or a function, not {type(function).__name__}.")
    name = getattr(function, "__name__", None) or getattr(function, "func", type(function)).__name__
    name = f"own_{name}" if name in taken else name  # stored scores are matched by name
    natural: Reads = "probabilities" if task.is_classification else "values"
    metric = Metric(
        name,
        task,
        getattr(function, "greater_is_better", True),
        getattr(function, "reads", natural),
        "log" if task.is_classification else "squared",
        _formula(function, name, task),
        is_own=True,
    )
    if hasattr(function, "greater_is_better"):
        return metric
    try:
        return _with_direction(metric)
    except OofkitError as error:
        if not task.classes or not isinstance(error.__cause__, ValueError):
            raise
        return _with_direction(replace(metric, reads="labels"))  # such as scikit-learn's f1_score


def _formula(function: Callable[..., Any], name: str, task: Task) -> Callable[..., float]:
    extras = list(inspect.signature(function).parameters.values())[2:]
    named = [p for p in extras if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]

    def formula(y: Array, pred: Array, weight: Floats | None, side: Mapping[str, Array]) -> float:
        if pred.dtype.kind == "f":
            pred = pred.astype(np.float64)
        elif task.kind == "ordinal":
            pred = task.levels[pred]
        given = _arguments(named, weight, side, name)
        try:
            return float(function(y.copy(), pred[:, 0] if pred.shape[1] == 1 else pred, **given))
        except Exception as error:
            raise OofkitError(
                f"The metric {name} raised {error!r}. It is called as {name}(y_true, y_pred) with "
                "NumPy arrays, and must return one number. If it only fails on the made-up rows "
                f"that show its direction, set {name}.greater_is_better to True or False."
            ) from error

    return formula


def _arguments(
    wanted: list[inspect.Parameter], weight: Floats | None, side: Mapping[str, Array], metric: str
) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for parameter in wanted:
        name, required = parameter.name, parameter.default is parameter.empty
        if name == "side":
            given[name] = side
        elif name in side or (required and name != "sample_weight"):
            given[name] = side_column(side, name, metric)
        elif name == "sample_weight":
            given[name] = weight
    return given


def _with_direction(metric: Metric) -> Metric:
    truth, good = _trial(metric.task)
    high, low = metric.on(truth, good), metric.on(truth, good[::-1])
    if not (high > low or high < low):
        raise OofkitError(
            f"The metric {metric.name} gave {high} for good predictions and {low} for bad ones, so "
            f"its direction is unclear. Set {metric.name}.greater_is_better to True or False."
        )
    return replace(metric, greater_is_better=high > low)


def _trial(task: Task) -> tuple[Truth, Floats]:
    """Made-up labels in ascending order, and predictions that are nearly right."""
    classes = len(task.classes) or 50
    y: Array = np.repeat(np.arange(classes), max(1, 100 // classes))
    if task.kind == "multiclass":
        good = 0.9 * (y[:, None] == np.arange(classes)) + 0.1 / classes
    elif task.is_classification:
        good = np.tile(0.1 + 0.8 * y[:, None], task.width)
    else:
        y = task.levels[y] if task.classes else y + 1.0
        good = np.tile(y[:, None] + 0.01, task.width)
    y = np.tile(y[:, None], task.width) if task.has_many_targets else y
    return Truth(y, np.ones(len(y)), defaultdict(lambda: np.ones(len(y), np.int64))), good
