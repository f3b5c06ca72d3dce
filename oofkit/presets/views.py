"""Views of the features, and the steps that turn a raw table into what a model can take."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

from oofkit.features.counts import CountEncoder
from oofkit.features.dates import DateParts
from oofkit.features.dense import Codes, Scaled
from oofkit.features.nearby import Nearby
from oofkit.features.relevance import Arithmetic, Crosses, Screened, Stretched
from oofkit.features.target import TargetEncoder
from oofkit.features.text import NGrams
from oofkit.presets.design import Problem

# What a model takes: a table with categories and gaps, numbers to split on, or unit scale.
Input: TypeAlias = Literal["table", "codes", "scaled"]
Step: TypeAlias = tuple[str, Any]

_NATIVE_LEVELS = 255  # past this, a booster's own handling of a category is slow and overfits
_WIDE = 150  # columns; past this, distances and gradients drown in those that do not matter
_LONG = 100_000  # rows; past this, a dense column for every level and ramp costs too much memory
_COUNTED = 30


def _recurring(problem: Problem) -> list[Any]:
    """The columns whose values recur, those with the most values first."""
    levels, most = problem.sample_levels, min(problem.rows, 5000) / 4
    return sorted((n for n in levels if 2 < levels[n] < most), key=levels.__getitem__)[::-1]


def _amounts(problem: Problem) -> int:
    return sum(size > 8 for n, size in problem.sample_levels.items() if n not in problem.levels)


# Each view, with the test of whether a table has anything for it to work on.
VIEWS: dict[str, Callable[[Problem], bool]] = {
    "counts": lambda problem: bool(_recurring(problem)),
    "encoded": lambda problem: bool(_recurring(problem)),
    "crosses": lambda problem: len(_recurring(problem)) > 1,
    "arithmetic": lambda problem: _amounts(problem) > 1,
    "nearby": lambda problem: _amounts(problem) > 1,
    "screened": lambda problem: problem.columns > _WIDE,
    "ranks": lambda problem: _amounts(problem) > 0,
    "ramps": lambda problem: _amounts(problem) > 0,
    "stretched": lambda problem: problem.columns > 1,
    "log": lambda problem: problem.is_skewed and problem.metric.loss == "squared",
    "squared": lambda problem: problem.metric.loss in ("absolute", "relative"),
}


def preparation(problem: Problem, views: tuple[str, ...], takes: Input) -> Iterator[Step]:
    """The steps before the model."""
    yield from _features(problem, views)
    yield from _many_levels(problem, _NATIVE_LEVELS if takes == "table" else flags(problem), takes)
    if "screened" in views or (takes == "scaled" and problem.columns > _WIDE):
        yield "screened", Screened()
    if takes == "codes":
        yield "codes", Codes()
    if takes == "scaled":
        pieces = (20 if problem.rows <= _LONG else 5) if "ramps" in views else 0
        yield "scaled", Scaled("ranks" in views, pieces, flags(problem))
    if takes == "scaled" and "stretched" in views:
        yield "stretched", Stretched()


def flags(problem: Problem) -> int:
    """The most levels of a category that get a column each."""
    return 32 if problem.rows <= _LONG else 8


def _features(problem: Problem, views: tuple[str, ...]) -> Iterator[Step]:
    if problem.texts:
        yield "text", NGrams(problem.texts)
    if problem.has_dates:
        yield "dates", DateParts()
    if "nearby" in views:
        yield "nearby", Nearby()
    if "arithmetic" in views:
        yield "arithmetic", Arithmetic()
    if "encoded" in views or "crosses" in views:
        yield "crosses", Crosses(20 if "crosses" in views else 0)
    if "counts" in views:
        yield "counts", CountEncoder(_recurring(problem)[:_COUNTED])


def _many_levels(problem: Problem, most: int, takes: Input) -> Iterator[Step]:
    names = [name for name, levels in problem.levels.items() if levels > most]
    if names:
        yield "level_counts", CountEncoder(names)
        yield "level_means", TargetEncoder(names, drop=takes != "scaled")
