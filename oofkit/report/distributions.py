"""Whether models predict the test rows as they predict the out-of-fold ones."""

from dataclasses import dataclass

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.report.survey import Survey, some_of

_CELLS = 50_000
_FEWEST_ROWS = 1_000
_OTHERS_SHOWN = 2


@dataclass(frozen=True)
class Distribution:
    """The share of rows in each bin, for the output of a model that shifts most.

    ``shift`` is the Kolmogorov-Smirnov distance: 0 for equal distributions, 1 for disjoint ones.
    """

    name: str
    output: str
    shift: float
    edges: list[float]
    oof: list[float]
    test: list[float]


def distributions(survey: Survey) -> list[Distribution]:
    """Those of the focus, then of the models that shift most."""
    folds, matrices = survey.folds, survey.matrices
    if not folds.n_test:
        return []
    wanted = max(_CELLS // folds.task.width, _FEWEST_ROWS)
    train, test = (some_of(np.arange(m.shape[1]), wanted) for m in (matrices.oof, matrices.test))

    def of(index: int) -> Distribution:
        a, b = np.sort(matrices.oof[index, train].T), np.sort(matrices.test[index, test].T)
        shifts = [_shift(*pair) for pair in zip(a, b, strict=True)]
        worst = int(np.argmax(shifts))
        bins = _histograms(a[worst], b[worst])
        return Distribution(survey.names[index], folds.task.outputs[worst], shifts[worst], *bins)

    found = threads.each(of, range(len(survey.entries)))
    focus = found.pop(survey.focus)
    return [focus, *sorted(found, key=lambda each: -each.shift)[:_OTHERS_SHOWN]]


def _shift(a: Floats, b: Floats) -> float:
    """Of two sorted samples."""
    points = np.concatenate([a, b])
    below_a, below_b = (side.searchsorted(points, "right") / len(side) for side in (a, b))
    return float(np.abs(below_a - below_b).max())


def _histograms(a: Floats, b: Floats) -> tuple[list[float], list[float], list[float]]:
    """The outer bins take in the tails, so that one wild value does not flatten the picture."""
    ends = np.array([side[[len(side) // 200, -1 - len(side) // 200]] for side in (a, b)], float)
    low, high = ends.min(), ends.max()
    bins = int(np.clip(np.sqrt(min(len(a), len(b))), 8, 30))
    edges = np.linspace(low, high if high > low else low + max(abs(low), 1), bins + 1)
    below = (np.r_[0, side.searchsorted(edges[1:-1]), len(side)] / len(side) for side in (a, b))
    oof, test = (np.diff(shares).round(5).tolist() for shares in below)
    return edges.tolist(), oof, test
