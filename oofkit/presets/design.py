"""What to build, and what it is built for."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from oofkit.dataset import Dataset
from oofkit.features.frames import categories, is_date, some_rows
from oofkit.features.text import text_columns
from oofkit.metrics import Metric


@dataclass(frozen=True)
class Design:
    """A preset, and how it departs from its defaults.

    Attributes
    ----------
    views
        Names from :data:`oofkit.presets.views.VIEWS`.
    params
        Parameters of the final estimator.
    effort
        A factor on the time spent: on rounds, trees, steps or rows, as the model has them.
    """

    preset: str
    views: tuple[str, ...] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    effort: float = 1.0


@dataclass(frozen=True, eq=False)
class Problem:
    """The facts about a competition that decide a model's shape."""

    data: Dataset
    metric: Metric

    @property
    def is_classification(self) -> bool:
        return self.data.folds.task.is_classification

    @property
    def rows(self) -> int:
        return len(self.data.X)

    @property
    def columns(self) -> int:
        return int(self.data.X.shape[1])

    @cached_property
    def texts(self) -> list[Hashable]:
        return text_columns(self.data.X)

    @cached_property
    def has_dates(self) -> bool:
        return any(is_date(self.data.X[name]) for name in self.data.X)

    @cached_property
    def levels(self) -> dict[Hashable, int]:
        """The number of levels of each category that is not free text."""
        X = self.data.X
        return {name: X[name].nunique() for name in categories(X) if name not in self.texts}

    @cached_property
    def sample_levels(self) -> dict[Hashable, int]:
        """The number of values that each column takes in a sample, free text and dates aside."""
        X = self.data.X.iloc[some_rows(self.rows, 5000)]
        return {n: X[n].nunique() for n in X if n not in self.texts and not is_date(X[n])}

    @cached_property
    def is_skewed(self) -> bool:
        """Whether the target is an amount with a long tail, which a logarithm makes more even."""
        folds = self.data.folds
        if folds.task.classes or folds.y.min() < 0:
            return False
        return _skew(folds.y) > max(0.7, 1.5 * abs(_skew(np.log1p(folds.y))))


def _skew(y: Any) -> float:
    centred = y - y.mean(axis=0)
    return float(np.mean((centred**3).mean(axis=0) / (centred.std(axis=0) ** 3 + 1e-300)))
