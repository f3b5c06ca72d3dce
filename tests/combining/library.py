"""Small libraries of members, as arrays."""

import numpy as np

from oofkit import metrics
from oofkit.combining.crossfitting import encoded
from oofkit.combining.level import Level, Schedule
from tests import synthetic


def library(kind="binary", name=None, members=4, **options):
    """The metric, the folds, and the members' A and B."""
    data = synthetic.dataset(kind, **options)
    made = [synthetic.member(data, 0.6 + 0.25 * at, seed=at) for at in range(members)]
    oof = np.stack([member.oof[data.folds.validated] for member in made])
    test = np.stack([member.test for member in made])
    return metrics.get(name or data.folds.metric, data.folds.task), data.folds, oof, test


def level(metric, folds, oof, space):
    """The level, and the fits that are made on it."""
    schedule = Schedule.of(folds)
    values, truth = encoded(space, oof.copy(), schedule.order), metrics.Truth.of(folds)
    return Level(metric, space, values, truth[schedule.order], schedule.order), schedule.fits
