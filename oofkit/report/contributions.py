"""What each member gives an ensemble, and what more members give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oofkit import metrics, threads
from oofkit.arrays import Floats
from oofkit.combining import cross_fit
from oofkit.combining.spaces import Space
from oofkit.metrics import CrossFit, Truth
from oofkit.report.diversity import covariance
from oofkit.report.survey import Survey

_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512)
_RIDGE = 1e-7  # of a member's variance: enough to share the work between exact twins
_ROWS_PER_MEMBER = 2  # with fewer, the other members could mimic anything


@dataclass(frozen=True)
class Contribution:
    """A member. ``loss`` is by how much the score would worsen without it."""

    name: str
    weight: float | None
    fold_weights: list[float]
    loss: float | None


@dataclass(frozen=True)
class Growth:
    """The cross-validated score of the best ``sizes`` base models combined, and of the focus."""

    sizes: list[int]
    scores: list[float | None]
    focus: float | None


def contributions(survey: Survey) -> list[Contribution]:
    """The members of the focus, the heaviest first."""
    meta = survey.entries[survey.focus].meta
    by_fold = _fold_weights(meta.combiner.get("fold_weights"), len(meta.members))
    present = [index for index in survey.members if index is not None]
    is_whole = len(present) == len(meta.members) > 1
    losses = _losses(survey, present) if is_whole else [None] * len(meta.members)
    rows = [
        Contribution(member.name if at is None else survey.names[at], member.weight, folds, loss)
        for member, at, folds, loss in zip(
            meta.members, survey.members, by_fold, losses, strict=True
        )
    ]
    return sorted(rows, key=lambda row: (-abs(row.weight or 0), -(row.loss or 0)))


def growth(survey: Survey) -> Growth | None:
    if len(survey.sound) < 2:
        return None
    metric, folds, oof = survey.metric, survey.sample.folds, survey.sample.oof
    kind = metrics.natural_kind(folds.task)
    best, focus = (
        metrics.evaluate(metric, folds, oof[i], kind) for i in (survey.sound[0], survey.focus)
    )
    sizes = [size for size in _SIZES if size * 1.2 <= len(survey.sound)] + [len(survey.sound)]
    fits = (cross_fit(metric, folds, oof[survey.sound[:size]], overwrite=True) for size in sizes)
    return Growth([1, *sizes], [best.value, *(fit.score.value for fit in fits)], focus.value)


def _losses(survey: Survey, members: list[int]) -> list[float | None]:
    """The score's loss when the focus is robbed of what only one member knows.

    Fitting again for each member would take minutes. But the fit without a member differs by its
    weight times the part of it that the others cannot mimic: exactly so under least squares, and
    nearly so otherwise. The weights are read off the focus's own predictions, part by part, so
    this serves any combiner and sees no label.
    """
    metric, sample = metrics.smooth(survey.metric), survey.sample
    truth, part = Truth.of(sample.folds), CrossFit.of(sample.folds).part
    rows = [np.flatnonzero(part == k) for k in np.unique(part)]
    if min(map(len, rows)) * metric.task.width < _ROWS_PER_MEMBER * len(members):
        return [None] * len(members)
    space = Space.of_loss(metric)
    z = np.concatenate([space.encode(sample.oof[i].T) for i in (*members, survey.focus)])
    for some in rows:
        z[:-1, :, some] = z[-1:, :, some] - _own_parts(z[:, :, some])
    *without, whole = threads.each(lambda t: metric.on(truth, space.decode(metric.task, t)), z)
    losses = (metric.sign * (whole - score) for score in without)
    return [loss if np.isfinite(loss) else None for loss in losses]


def _own_parts(z: Floats) -> Floats:
    """What each of the other tables alone adds to the last."""
    flat = z.reshape(len(z), -1)
    between = covariance(flat)
    among = between[:-1, :-1]
    precision = np.linalg.inv(among + np.diag(_RIDGE * np.diag(among) + 1e-30))
    weights = precision @ between[:-1, -1]
    mixing = precision * (weights / np.diag(precision))[:, None]
    own: Floats = mixing @ (flat[:-1] - flat[:-1].mean(axis=1, keepdims=True, dtype=np.float64))
    return own.reshape(z[:-1].shape)


def _fold_weights(stored: Any, members: int) -> list[list[float]]:
    """Each member's weight in every part. A teammate's file may hold anything under this key."""
    try:
        table = np.array(stored, np.float64).reshape(-1, members)
    except (TypeError, ValueError):
        table = np.empty((0, members))
    by_member: list[list[float]] = table[np.isfinite(table).all(axis=1)].T.tolist()
    return by_member
