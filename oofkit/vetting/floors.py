"""A leak that is too small to show in covariances, but leaves the true class a fixed share.

A row that is one of its own k neighbours gives its class at least 1/k. Such a model rules classes
out on many rows, and is never wrong when it does.
"""

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.panel import Candidate, Panel

_LOWEST_FLOOR = 0.005
_ON_FLOOR = 8  # honest misses thin out toward the worst one, and do not pile up on it
_SURPRISES = 10
_BINS = 100


def never_wrong(panel: Panel, member: Candidate, witnesses: list[int]) -> str:
    """The evidence, if the witnesses expect many surprises among the classes that it rules out."""
    if member.kind != "probability" or member.own or not witnesses:
        return ""
    pred, happened = (_cells(panel, side.values) for side in (member.oof, panel.labels))
    of_truth = pred[happened > 0]
    floor = float(of_truth.min())
    if floor < _LOWEST_FLOOR or (of_truth < 1.5 * floor).sum() < _ON_FLOOR:
        return ""
    # The sample's worst miss may be chance. A real floor holds on the other rows too.
    floor = _worst_miss(panel, member)
    ruled_out = pred < floor
    if not ruled_out.any() or np.median(pred[ruled_out]) > floor / 4:  # merely timid
        return ""
    consensus = panel.shapes[0][witnesses[-5:]].mean(axis=0)
    chances = _chances(consensus, panel.labels.values.ravel()).reshape(len(panel.rows), -1)
    chances = _cells(panel, chances)[ruled_out]
    # A feature that settles some rows for good rules out classes that the others find likely.
    if chances.sum() < _SURPRISES or chances.mean() > 0.5 * min(panel.labels.mean.mean(), 0.4):
        return ""
    return (
        f"the true class never gets less than {floor:.3g}, and other classes do "
        f"{ruled_out.sum():,} times, where the other models expect {chances.sum():.0f} misses"
    )


def _worst_miss(panel: Panel, member: Candidate) -> float:
    """The least that the true class gets on any row."""
    pred, y = panel.matrices.oof[member.index], panel.folds.y[panel.folds.validated]
    if panel.task.kind == "multiclass":
        return float(pred[np.arange(len(y)), y].min())
    return float(np.where(y.reshape(pred.shape) > 0, pred, 1 - pred).min())


def _cells(panel: Panel, values: Floats) -> Floats:
    """One number for each class of each row."""
    return (values if panel.task.kind == "multiclass" else np.hstack([values, 1 - values])).ravel()


def _chances(score: Floats, happened: Floats) -> Floats:
    """How often a class happens among the cells of about the same score."""
    bins = np.empty(len(score), np.int64)
    bins[np.argsort(score)] = np.arange(len(score)) * _BINS // len(score)
    chances: Floats = (np.bincount(bins, happened) / np.bincount(bins).clip(1))[bins]
    return chances
