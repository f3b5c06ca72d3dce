"""The built-in metrics by name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from oofkit.errors import OofkitError, few, unknown
from oofkit.layout import Form
from oofkit.metrics import losses, ranking, tally
from oofkit.metrics.metric import Loss, Metric, Reads
from oofkit.metrics.own import from_file, from_function
from oofkit.task import Task, TaskKind

MetricSpec: TypeAlias = str | Callable[..., Any] | Metric

_PROBABLE: tuple[TaskKind, ...] = ("binary", "multiclass", "multilabel")
_LABELLED: tuple[TaskKind, ...] = (*_PROBABLE, "ordinal")
_ORDERED: tuple[TaskKind, ...] = ("ordinal", "binary", "multiclass")
_VALUED: tuple[TaskKind, ...] = ("regression", "multitarget", "ordinal", "binary", "multilabel")


@dataclass(frozen=True)
class Definition:
    """A built-in metric before it meets a task. ``tasks`` starts with the likeliest."""

    name: str
    greater_is_better: bool
    reads: Reads
    loss: Loss
    tasks: tuple[TaskKind, ...]
    formula: Callable[..., Any]
    k: int = 1

    @property
    def form(self) -> Form:
        """What a submission for this metric holds."""
        if self.reads == "order":
            return "probabilities" if self.tasks == _PROBABLE else "values"
        return self.reads


_DEFINITIONS = [
    Definition("auc", True, "order", "log", _PROBABLE, ranking.auc),
    Definition("gini", True, "order", "log", _PROBABLE, ranking.gini),
    Definition("average_precision", True, "order", "log", _PROBABLE, ranking.average_precision),
    Definition("logloss", False, "probabilities", "log", _PROBABLE, losses.log_loss),
    Definition(
        "balanced_logloss",
        False,
        "probabilities",
        "balanced log",
        _PROBABLE,
        losses.balanced_log_loss,
    ),
    Definition("brier", False, "probabilities", "log", _PROBABLE, losses.brier),
    Definition("accuracy", True, "labels", "log", _LABELLED, tally.accuracy),
    Definition("balanced_accuracy", True, "labels", "log", _LABELLED, tally.balanced_accuracy),
    Definition("f1", True, "labels", "log", _LABELLED, tally.f1),
    Definition("f1_macro", True, "labels", "log", _LABELLED, tally.f1_macro),
    Definition("f1_micro", True, "labels", "log", _LABELLED, tally.accuracy),
    Definition("mcc", True, "labels", "log", _LABELLED, tally.mcc),
    Definition("qwk", True, "labels", "squared", _ORDERED, tally.quadratic_kappa),
    Definition("mse", False, "values", "squared", _VALUED, losses.mse),
    Definition("rmse", False, "values", "squared", _VALUED, losses.rmse),
    Definition("rmsle", False, "values", "squared log", _VALUED, losses.rmsle),
    Definition("mcrmse", False, "values", "squared", _VALUED, losses.mcrmse),
    Definition("mae", False, "values", "absolute", _VALUED, losses.mae),
    Definition("medae", False, "values", "absolute", _VALUED, losses.median_error),
    Definition("mape", False, "values", "relative", _VALUED, losses.mape),
    Definition("smape", False, "values", "relative", _VALUED, losses.smape),
    Definition("r2", True, "values", "squared", _VALUED, losses.r2),
    Definition("pearson", True, "values", "squared", _VALUED, losses.pearson),
    Definition("spearman", True, "order", "squared", _VALUED, ranking.spearman),
]
NAMES = (*(definition.name for definition in _DEFINITIONS), "map@3")

# Keys have no separators, so that log_loss, log-loss and LogLoss are one name.
_BY_KEY = {definition.name.replace("_", ""): definition for definition in _DEFINITIONS}
_ALIASES = {
    "rocauc": "auc",
    "ap": "averageprecision",
    "prauc": "averageprecision",
    "mlogloss": "logloss",
    "macrof1": "f1macro",
    "microf1": "f1micro",
    "kappa": "qwk",
    "quadratickappa": "qwk",
    "medianae": "medae",
    "medianabsoluteerror": "medae",
}


def describe(name: str) -> Definition:
    """What a built-in metric's name implies.

    >>> describe("MAP@3").form, describe("qwk").tasks[0], describe("log_loss").name
    ('top-k', 'ordinal', 'logloss')
    """
    key = re.sub("[-_ ]", "", name.casefold())
    if top := re.fullmatch("map@?([1-9][0-9]{0,3})", key):
        k = int(top[1])
        formula = partial(ranking.map_at, k)
        return Definition(f"map@{k}", True, "top-k", "log", ("multiclass", "binary"), formula, k)
    if _ALIASES.get(key, key) not in _BY_KEY:
        raise unknown("metric", name, NAMES)
    return _BY_KEY[_ALIASES.get(key, key)]


def is_builtin(spec: MetricSpec) -> bool:
    """Whether ``spec`` is meant as a built-in name, and not as a user's own function."""
    return isinstance(spec, str) and ":" not in spec and not spec.endswith(".py")


def default(kind: TaskKind, form: Form | None = None) -> str:
    """The usual metric for a task whose submission has that form."""
    if form == "top-k":
        return "map@3"
    if form == "labels" and kind in _PROBABLE:
        return "accuracy"
    usual = {"binary": "auc", "multilabel": "auc", "multiclass": "logloss", "ordinal": "qwk"}
    return usual.get(kind, "mcrmse" if kind == "multitarget" else "rmse")


def get(spec: MetricSpec, task: Task) -> Metric:
    """The metric that a name, a function or ``FILE.py:FUNCTION`` stands for.

    >>> auc = get("auc", Task("binary", ("y",), ("no", "yes")))
    >>> auc.score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    if isinstance(spec, Metric):
        return spec
    if isinstance(spec, str) and is_builtin(spec):
        return _bind(describe(spec), task)
    return from_function(from_file(spec) if isinstance(spec, str) else spec, task, NAMES)


def smooth(metric: Metric) -> Metric:
    """The metric to follow while fitting: itself, unless it counts labels and so moves in jumps."""
    if metric.reads not in ("labels", "top-k"):
        return metric
    return get("logloss" if metric.task.is_classification else "rmse", metric.task)


def _bind(found: Definition, task: Task) -> Metric:
    if task.kind not in found.tasks:
        suited = (other.name for other in _DEFINITIONS if task.kind in other.tasks)
        raise OofkitError(
            f"The metric {found.name} does not suit a {task.kind} task. Choose from: "
            f"{few(suited, 40)}; or set the task with `oofkit init DATA --task {found.tasks[0]}`."
        )
    loss = found.loss
    if task.is_classification != (loss in ("log", "balanced log")):
        loss = "log" if task.is_classification else "squared"
    reads, formula, of_tally = found.reads, found.formula, None
    if reads == "labels":
        formula, of_tally = _of_labels(found, task)
    elif found.name == "mae" and task.is_classification:  # labels do better than probabilities
        reads, of_tally = "labels", tally.accuracy
    facts = (found.greater_is_better, reads, loss, formula, of_tally, found.k)
    return Metric(found.name, task, *facts)


def _of_labels(found: Definition, task: Task) -> tuple[Callable[..., float], Callable[..., Any]]:
    of_tally = found.formula
    if task.kind == "multilabel" and found.name.startswith("f1"):
        pooled = found.name == "f1_micro"
        return tally.pooled_f1 if pooled else tally.counted(tally.f1, task), tally.f1
    if found.name == "f1" and len(task.classes) > 2:
        of_tally = tally.f1_macro
    return tally.counted(of_tally, task), of_tally
