"""What each member gives an ensemble."""

from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from oofkit import combining, metrics
from oofkit.arrays import Floats
from oofkit.combining.formula import Formula
from oofkit.combining.methods import AVERAGES
from oofkit.report.levels import method_of
from oofkit.report.mimicry import scores_without
from oofkit.report.survey import Survey
from oofkit.store import Meta

# Past either of these, a fit for each member would keep the reader waiting.
_MOST_REFITS = 24
_REFIT_CELLS = 2_000_000


@dataclass(frozen=True)
class Contribution:
    """A member. ``loss`` is by how much the score worsens when the others are combined alone."""

    name: str
    weight: float | None
    fold_weights: list[float]
    loss: float | None
    loss_is_estimate: bool


def contributions(survey: Survey) -> list[Contribution]:
    """The members of the focus, the heaviest first."""
    meta, metric = survey.entries[survey.focus].meta, metrics.smooth(survey.metric)
    folds, oof = survey.sample.folds, survey.sample.oof
    members = oof[[index for index in survey.members if index is not None]]
    is_estimate = not _can_refit(meta, members)
    if len(members) < max(len(meta.members), 2):
        scores = np.full(len(meta.members) + 1, np.nan)
    elif is_estimate:
        scores = np.array(scores_without(metric, folds, members, oof[survey.focus]))
    else:
        tables = (*(np.delete(members, index, axis=0) for index in range(len(members))), members)
        fits = (combining.cross_fit(metric, folds, t, method=method_of(meta)) for t in tables)
        scores = np.array([fit.score.value for fit in fits], np.float64)
    losses = (metric.sign * (scores[-1] - scores[:-1])).tolist()
    by_fold = _fold_weights(meta)
    rows = [
        Contribution(
            member.name if at is None else survey.names[at],
            member.weight,
            [weights[index] for weights in by_fold],
            losses[index] if np.isfinite(losses[index]) else None,
            is_estimate,
        )
        for index, (member, at) in enumerate(zip(meta.members, survey.members, strict=True))
    ]
    return sorted(rows, key=lambda row: (-abs(row.weight or 0), -(row.loss or 0)))


def _can_refit(meta: Meta, members: Floats) -> bool:
    """A user's own stacker or weights cannot be fitted again from the file."""
    method = method_of(meta)
    has_own_weights = method in AVERAGES and len({member.weight for member in meta.members}) > 1
    is_quick = len(members) <= _MOST_REFITS and len(members) * members.size <= _REFIT_CELLS
    return is_quick and method in combining.NAMES and not has_own_weights


def _fold_weights(meta: Meta) -> list[list[float]]:
    try:
        parts = Formula.model_validate(meta.combiner).fold_weights
    except ValidationError:  # a teammate's file may hold anything there
        return []
    return [row for row in parts if len(row) == len(meta.members) and np.isfinite(row).all()]
