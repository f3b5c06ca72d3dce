"""Putting a preset together: its steps, its model, and the target that it is trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from oofkit.arrays import Floats
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError, unknown
from oofkit.metrics import Metric
from oofkit.presets.design import Design, Problem
from oofkit.presets.estimators import Goal
from oofkit.presets.families import FAMILIES, Family
from oofkit.presets.views import preparation


@dataclass(frozen=True, eq=False)
class Preset:
    """An estimator, with the options of ``train`` that go with it."""

    estimator: Any
    early_stopping: int | None = None
    target_transform: str | None = None
    sample_weight: Floats | None = None


def get(name: str, data: Dataset, metric: Metric) -> Preset:
    """The preset of that name, shaped for a table and a metric."""
    if name not in FAMILIES:
        raise unknown("preset", name, FAMILIES)
    return build(Design(name, FAMILIES[name].views), Problem(data, metric))


def build(design: Design, problem: Problem) -> Preset:
    family = FAMILIES[design.preset]
    _check(design.preset, family, problem)
    logged = _is_logged(design, problem)
    model = family.make(_goal(design, problem, logged)).set_params(**design.params)
    steps = list(preparation(problem, design.views, family.takes))
    return Preset(
        Pipeline([*steps, ("model", model)]) if steps else model,
        early_stopping=_patience(model) if family.stops_early else None,
        target_transform="log1p" if logged else None,
        sample_weight=_balancing(problem),
    )


def _patience(booster: Any) -> int:
    return int(np.clip(2.5 / booster.get_params()["learning_rate"], 15, 200))


def _check(name: str, family: Family, problem: Problem) -> None:
    if not family.is_installed:
        raise OofkitError(f"The preset {name} needs `pip install {family.package}`.")
    if not problem.columns:
        raise OofkitError(
            "There are no features to train on. Give `oofkit init` train and test files that "
            "have some, or pass X and X_test."
        )


def _is_logged(design: Design, problem: Problem) -> bool:
    """A median is the same on any scale, so errors that ask for one may use the most even."""
    folds, loss = problem.data.folds, problem.metric.loss
    if folds.task.classes or folds.y.min() < 0:
        return False
    if loss in ("squared log", "relative"):
        return True
    return problem.is_skewed and (loss == "absolute" or "log" in design.views)


def _goal(design: Design, problem: Problem, logged: bool) -> Goal:
    y = problem.data.folds.y
    robust = problem.metric.loss in ("absolute", "relative") and "squared" not in design.views
    labels = np.log1p(y) if logged else y
    return Goal(
        classes=problem.is_classification,
        rows=problem.rows,
        columns=problem.columns,
        width=problem.data.folds.task.width,
        effort=design.effort,
        robust_scale=float(np.abs(labels - np.median(labels, axis=0)).mean()) if robust else 0.0,
        rarest=int(np.unique(y, return_counts=True)[1].min())
        if problem.is_classification
        else len(y),
    )


def _balancing(problem: Problem) -> Floats | None:
    """Weights that give each class the same total, where the metric judges probabilities so."""
    folds, metric = problem.data.folds, problem.metric
    if metric.loss != "balanced log" or metric.reads != "probabilities" or folds.y.ndim > 1:
        return None
    weight = np.ones(folds.n_train) if folds.weight is None else folds.weight
    balanced = weight / np.maximum(np.bincount(folds.y, weight), 1e-300)[folds.y]
    return np.asarray(balanced / balanced.mean())
