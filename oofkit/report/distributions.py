"""Whether models predict the test rows as they predict the out-of-fold ones."""

from dataclasses import dataclass

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.metrics.calibration import logit
from oofkit.report.survey import Survey, some_of

_CELLS = 50_000
_FEWEST_ROWS = 1_000
_OTHERS_SHOWN = 2
_LEAST = 1e-5


@dataclass(frozen=True)
class Distribution:
    """The share of rows in each bin, for the output of a model that shifts most.

    ``shift`` is the Kolmogorov-Smirnov distance: 0 for equal distributions, 1 for disjoint ones.
    Probabilities crowd near 0 and 1, so they are binned as log-odds.
    """

    name: str
    output: str
    shift: float
    in_log_odds: bool
    edges: list[float]
    oof: list[float]
    test: list[float]


def distributions(survey: Survey) -> list[Distribution]:
    """Those of the focus, then of the models that shift most."""
    folds, matrices = survey.folds, survey.matrices
    if not folds.n_test:
        return []
    outputs = ["the likeliest class"] if folds.task.kind == "multiclass" else folds.task.outputs
    wanted = max(_CELLS // folds.task.width, _FEWEST_ROWS)
    train, test = (some_of(np.arange(m.shape[1]), wanted) for m in (matrices.oof, matrices.test))

    def of(index: int) -> Distribution:
        is_chance = survey.entries[index].meta.kind == "probability"
        sides = [matrices.oof[index, train].T, matrices.test[index, test].T]
        if folds.task.kind == "multiclass":  # any one class's chance is nearly always about zero
            sides = [side.max(axis=0, keepdims=True) for side in sides]
        a, b = (np.sort(logit(side, _LEAST) if is_chance else side) for side in sides)
        shifts = [_shift(*pair) for pair in zip(a, b, strict=True)]
        worst = int(np.argmax(shifts))
        bins = _histograms(a[worst], b[worst])
        return Distribution(survey.names[index], outputs[worst], shifts[worst], is_chance, *bins)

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
