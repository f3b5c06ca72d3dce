"""Choosing a fold's number of rounds without its own labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oofkit import metrics
from oofkit.arrays import Floats, Ints
from oofkit.metrics import Truth
from oofkit.training.boosting.library import METRICS
from oofkit.training.fold_model import Fit
from oofkit.training.plan import Part, Plan

_INNER_SHARE = 0.2
_STAGE = 25


def stages(rounds: int, patience: int | None) -> list[int]:
    """The rounds after which folds are scored: often at first, where curves are steep.

    >>> stages(100, patience=50)
    [2, 4, 6, 9, 13, 19, 28, 42, 63, 88, 100]
    """
    most = _STAGE if patience is None else int(np.clip(patience // 2, 1, _STAGE))
    marks = [min(2 if patience else 5, most, rounds)]
    while marks[-1] < rounds:
        marks.append(
            min(marks[-1] + min(max(marks[-1] // 2 if patience else most, 2), most), rounds)
        )
    return marks


@dataclass
class Judge:
    """Reads the folds' curves as they grow. Each fold's verdict rests on the curves of its jury.

    With the other folds as the jury, a fold's own labels never score its choice.
    """

    marks: Sequence[int]
    patience: int
    jury: Floats  # (folds, folds): the weight of each curve in each verdict

    def __post_init__(self) -> None:
        self.read = 0
        self.best = np.zeros(len(self.jury), np.int64)  # the stage that each fold would stop at
        self.open = np.ones(len(self.jury), np.bool_)
        self._least = np.full(len(self.jury), np.inf)

    @classmethod
    def of(cls, marks: Sequence[int], patience: int, sizes: Sequence[int], own: bool) -> "Judge":
        """``own`` is for curves on inner splits, each of which serves its own fold."""
        alone = np.eye(len(sizes))
        return cls(marks, patience, alone if own else (1 - alone) * np.array(sizes))

    def hear(self, curves: Sequence[Sequence[float]]) -> None:
        while self.open.any() and all(
            len(curves[k]) > self.read for k in np.flatnonzero(self.needed).tolist()
        ):
            # A score that is undefined, as for a fold of one class, has no say.
            latest = np.nan_to_num(
                [c[self.read] if len(c) > self.read else 0 for c in curves], posinf=1e30
            )
            loss = self.jury @ latest
            better = self.open & (loss < self._least)
            self._least[better], self.best[better] = loss[better], self.read
            waited = self.marks[self.read] - np.array(self.rounds)
            self.read += 1
            self.open &= (waited < self.patience) & (self.read < len(self.marks))

    @property
    def needed(self) -> Any:
        """The folds whose curves some open verdict waits for."""
        return (self.jury[self.open] > 0).any(axis=0)

    @property
    def rounds(self) -> list[int]:
        return [self.marks[stage] for stage in self.best.tolist()]


def loss_of(fit: Fit, rows: Ints, named: str | None) -> Callable[[Floats], float]:
    """The loss of a booster's output on some rows.

    That is the metric which the estimator names, on the scale that it fits, or else the
    competition's, with a smooth one in place of one that counts labels.
    """
    plan, task = fit.plan, fit.target.task
    whole = Truth(plan.folds.y, plan.folds.weight, _side(plan))[rows]
    y = plan.labels(fit.part, rows)
    if named is not None and not fit.target.n_classes:
        metric = metrics.get(METRICS[named], task)
        scaled = Truth(fit.target.encode(y), whole.weight)
        return lambda output: -metric.sign * metric.on(scaled, output)
    metric = metrics.smooth(plan.metric)
    if named is not None and task.kind != "ordinal":
        metric = metrics.get(METRICS[named], task)
    elif task != plan.task:
        plain = "logloss" if task.classes else "rmse"
        metric = metrics.get(plain if metric.is_own else metric.name, task)
    if plan.kind == "score" and metric.reads == "probabilities":
        metric = metrics.get("mse", task)
    truth = Truth(y, whole.weight, whole.side)
    return lambda output: -metric.sign * metric.on(truth, fit.target.decode(output))


def _side(plan: Plan) -> dict[str, Any]:
    roles = {"group": plan.folds.group, "weight": plan.folds.weight, **plan.folds.side}
    return {name: column for name, column in roles.items() if column is not None}


def inner_split(plan: Plan, part: Part) -> tuple[Ints, Ints]:
    """A fold's training rows, less a part to watch: the latest, whole groups, or any."""
    folds, rows = plan.folds, plan.train_rows(part)
    own = rows[rows < folds.n_train]
    random = np.random.default_rng(0)
    if folds.trains_from is not None:
        late = np.argsort(np.argsort(folds.trains_from[own], kind="stable"))
        held = late >= len(own) * (1 - _INNER_SHARE)
    else:
        units = own if folds.group is None else folds.group[own]
        units = own if (units == units[0]).all() else units
        distinct = np.unique(units)
        held = np.isin(
            units, random.permutation(distinct)[: max(1, round(len(distinct) * _INNER_SHARE))]
        )
    if plan.steps.classifies:  # the fit must know every class
        y = plan.labels(part, own)
        lost = ~np.isin(y, y[~held])
        held[np.flatnonzero(lost)[np.unique(y[lost], return_index=True)[1]]] = False
    return np.setdiff1d(rows, own[held]), own[held]
