"""Metrics, each defined once. Importing them needs nothing heavier than NumPy."""

from oofkit.metrics.calibration import natural_kind, to_probability
from oofkit.metrics.catalog import NAMES, MetricSpec, default, describe, get, is_builtin, smooth
from oofkit.metrics.crossfit import CrossFit
from oofkit.metrics.evaluation import decide, evaluate, reading, score_of
from oofkit.metrics.intervals import Paired, paired
from oofkit.metrics.metric import Metric, Truth
from oofkit.metrics.ranking import ranks
from oofkit.metrics.score import Score

__all__ = [
    "NAMES",
    "CrossFit",
    "Metric",
    "MetricSpec",
    "Paired",
    "Score",
    "Truth",
    "decide",
    "default",
    "describe",
    "evaluate",
    "get",
    "is_builtin",
    "natural_kind",
    "paired",
    "ranks",
    "reading",
    "score_of",
    "smooth",
    "to_probability",
]
