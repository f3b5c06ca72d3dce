"""An ensemble's predictions without each member in turn, estimated without fitting it again.

The fit without a member differs by its weight times the part of it that the others cannot mimic:
exactly so under least squares, and nearly so for a loss that is nearly quadratic. The weights are
read off the ensemble's own predictions, part by part, so any combiner will do.
"""

import numpy as np

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.combining.spaces import Space
from oofkit.folds import Folds
from oofkit.metrics import CrossFit, Metric, Truth
from oofkit.report.diversity import covariance

_RIDGE = 1e-7  # of a member's variance: enough to share the work between exact twins
_DOUBT = 0.02
_CELLS_PER_MEMBER = 2  # with fewer, the other members could mimic anything


def scores_without(metric: Metric, folds: Folds, members: Floats, whole: Floats) -> list[float]:
    """The score without each of ``(members, rows, width)``, and last with them all."""
    task, truth, part = folds.task, Truth.of(folds), CrossFit.of(folds).part
    parts = [np.flatnonzero(part == k) for k in np.unique(part)]
    if min(map(len, parts)) * task.width < _CELLS_PER_MEMBER * len(members):
        return [np.nan] * (len(members) + 1)
    space = Space.of_loss(metric)

    def scores(chance: Floats) -> list[float]:
        z = np.stack([space.encode(pred.T) for pred in (*members, whole)])
        bend = chance * (1 - chance) if task.is_classification else np.ones_like(chance)
        if task.kind == "multiclass":  # only the gaps to the likely classes matter
            z -= np.einsum("mkn,kn->mn", z, chance)[:, None]
            bend = chance
        for rows in parts:
            own = _own_parts(z[:, :, rows], bend[:, rows].ravel() + 1e-9)
            z[:-1, :, rows] = z[-1:, :, rows] - own
        return threads.each(lambda total: metric.on(truth, space.decode(task, total)), z)

    if task.kind != "multiclass":
        return scores(whole.T)
    # Where the ensemble is all but certain, a mimic can go wild in the classes that it ignores.
    # A new fit would not, so a mimic that heeds the members' doubts is tried too.
    doubting = (1 - _DOUBT) * whole + _DOUBT * members.mean(axis=0)
    better = max if metric.greater_is_better else min
    return list(map(better, scores(whole.T), scores(doubting.T)))


def _own_parts(z: Floats, bend: Floats) -> Floats:
    """What each of the other tables alone adds to the last.

    Cells count by how sharply the loss bends in them: little, where a class is all but certain.
    """
    flat = z.reshape(len(z), -1).astype(np.float64)
    flat -= (flat @ bend / bend.sum())[:, None]
    between = covariance(flat * np.sqrt(bend))
    among = between[:-1, :-1]
    precision = np.linalg.inv(among + np.diag(_RIDGE * np.diag(among) + 1e-30))
    weights = precision @ between[:-1, -1]
    own: Floats = precision * (weights / np.diag(precision))[:, None] @ flat[:-1]
    return own.reshape(z[:-1].shape)
