"""How models differ from each other, by their errors."""

from dataclasses import dataclass

import numpy as np

from oofkit.arrays import Floats
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.report.survey import Survey

_MOST_IN_MAP = 300
_BLOCK = 16_384  # columns that are taken to float64 at once


@dataclass(frozen=True)
class Correlations:
    """Of the models' residuals, in an order that puts like models side by side."""

    names: list[str]
    values: list[list[float]]


def residuals(metric: Metric, folds: Folds, oof: Floats) -> Floats:
    """``(models, cells)``: predictions less labels, on the scale that the metric measures."""
    task, y = folds.task, folds.y[folds.validated]
    if task.kind == "multiclass":
        y = y[:, None] == np.arange(task.width)
    if metric.loss == "squared log":
        oof, y = np.log1p(np.maximum(oof, 0)), np.log1p(y)
    errors: Floats = oof - y.reshape(oof.shape[1:]).astype(oof.dtype)
    if folds.weight is not None:
        errors *= np.sqrt(folds.weight[folds.validated] / folds.weight.mean())[:, None]
    return errors.reshape(len(oof), -1)


def covariance(rows: Floats) -> Floats:
    """Between the rows of a matrix. Like models differ in digits that float32 sums would lose."""
    mean = rows.mean(axis=1, dtype=np.float64, keepdims=True)
    blocks = (rows[:, at : at + _BLOCK] - mean for at in range(0, rows.shape[1], _BLOCK))
    total: Floats = sum((block @ block.T for block in blocks), np.zeros((len(rows), len(rows))))
    return total / int(rows.shape[1])


def correlation(covariances: Floats) -> Floats:
    spread = np.sqrt(np.diag(covariances))
    spread[spread == 0] = 1
    result: Floats = np.clip(covariances / np.outer(spread, spread), -1, 1)
    np.fill_diagonal(result, 1)
    return result


def diversity(survey: Survey) -> tuple[list[float], Correlations]:
    """Each model's distance from the focus, and the map of the base models.

    A distance is the spread of the gap between two predictions, over that of the focus's errors.
    """
    sample, focus = survey.sample, survey.focus
    between = covariance(residuals(survey.metric, sample.folds, sample.oof))
    gaps = np.diag(between) + between[focus, focus] - 2 * between[focus]
    distances = np.sqrt(gaps.clip(0) / (between[focus, focus] or 1))
    shown = survey.sound[:_MOST_IN_MAP]
    table = correlation(between[np.ix_(shown, shown)])
    order = _clustered(table)
    names = [survey.names[shown[index]] for index in order]
    return distances.tolist(), Correlations(names, table[np.ix_(order, order)].round(5).tolist())


def _clustered(table: Floats) -> list[int]:
    if len(table) < 3:
        return list(range(len(table)))
    from scipy.cluster import hierarchy

    distances = np.sqrt(1 - table[np.triu_indices(len(table), 1)])
    tree = hierarchy.linkage(distances, "average", optimal_ordering=True)
    return list(hierarchy.leaves_list(tree))
