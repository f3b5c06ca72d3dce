"""How long a trial takes on one thread: a guess from the table's size, corrected as trials end."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean

from oofkit.portfolio.candidates import Trial
from oofkit.presets import FAMILIES
from oofkit.presets.design import Problem
from oofkit.presets.views import flags


@dataclass(frozen=True)
class _Rates:
    """Seconds for each fit, million training rows and million cells, at an effort of 1.

    The time grows as these powers of the number of classes and of the effort.
    """

    fit: float
    rows: float
    cells: float
    classes: float = 0.0
    effort: float = 1.0


_TORCH = _Rates(3, 1500, 3)
_RATES = {
    "lgbm": _Rates(0.08, 25, 1.0, classes=0.65),
    "xgb": _Rates(0.1, 40, 2, classes=0.65),
    "catboost": _Rates(1, 150, 3, classes=0.65),
    "gbdt": _Rates(0.3, 40, 2, classes=0.9),
    "rf": _Rates(0.2, 60, 8),
    "et": _Rates(0.15, 45, 2),
    "ada": _Rates(0.2, 50, 6),
    "linear": _Rates(0.05, 2, 0.12, classes=0.6, effort=0),
    "svm": _Rates(0.1, 250, 2, classes=0.3, effort=0),
    "kernel": _Rates(0.2, 35, 0.2, classes=0.1, effort=0.6),
    "knn": _Rates(0.15, 50, 0.5),
    "mlp": _Rates(1.0, 25, 0.2, classes=0.15, effort=0.8),
    "realmlp": _TORCH,
    "tabm": _TORCH,
}
_ADDED_COLUMNS = {
    "nearby": 10,
    "arithmetic": 35,
    "crosses": 35,
    "encoded": 12,
    "counts": 12,
    "ramps": 100,
}
_SCREENING = 0.7  # seconds for each million cells of the sample that columns are judged on


class Costs:
    def __init__(self, problem: Problem) -> None:
        folds = problem.data.folds
        self._problem = problem
        self._targets = folds.task.width if folds.task.has_many_targets else 1
        self._classes = folds.task.width // self._targets
        self._fits = len(folds.splits)
        self._millions = sum(len(split.train) for split in folds.splits) / 1e6
        self._misses: dict[str, list[float]] = defaultdict(list)

    def seconds(self, trial: Trial) -> float:
        """The guess, times how far off it was for this candidate, or else for its preset."""
        misses = self._misses[trial.candidate.name + "/"] or self._misses[trial.preset] or [1.0]
        return self._guess(trial) * geometric_mean(misses)

    def observe(self, trial: Trial, seconds: float) -> None:
        for key in trial.candidate.name + "/", trial.preset:
            self._misses[key].append(max(seconds, 0.01) / self._guess(trial))

    def _guess(self, trial: Trial) -> float:
        rates, columns = _RATES[trial.preset], self._problem.columns
        seen = self._columns(trial)
        fitting = rates.fit * self._fits + self._millions * (rates.rows + rates.cells * seen)
        scale = self._classes**rates.classes * trial.effort**rates.effort
        looking = _SCREENING * self._fits * columns / 1000 if seen != columns else 0.0
        return float(self._targets * (fitting * scale + looking))

    def _columns(self, trial: Trial) -> float:
        """About how many columns the final estimator is given."""
        problem, views = self._problem, trial.candidate.design.views
        columns = problem.columns + sum(_ADDED_COLUMNS.get(view, 0) for view in views)
        if FAMILIES[trial.preset].takes == "scaled":
            columns += sum(min(levels, flags(problem)) for levels in problem.levels.values())
            return min(columns, 400)
        return min(columns, 100) if "screened" in views else columns
