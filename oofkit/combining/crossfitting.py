"""Fitting a combiner once without each part of the rows, and once on them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from oofkit import metrics, threads
from oofkit.arrays import Floats, Ints
from oofkit.combining.fixed import Fixed, consensus
from oofkit.combining.level import Blend, Fitted, Level, Method, Rows, Schedule
from oofkit.combining.spaces import Space
from oofkit.folds import Folds
from oofkit.metrics import Metric, Score, Truth
from oofkit.metrics.calibration import Calibration, margins, needs_calibration
from oofkit.task import PredictionKind, Task

_CALIBRATION_CELLS = 60_000


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A cross-fitted A (the validated rows) and B, with what was fitted on all rows.

    ``fold_weights`` has a row for each part. Both kinds of weight are None under a stacker.
    ``calibrations`` maps the members that are margins or ranks, by position.
    """

    oof: Floats
    test: Floats
    kind: PredictionKind
    score: Score
    weights: Floats | None
    fold_weights: Floats | None
    space: Space
    fitted: Fitted
    calibrations: dict[int, Calibration]


def fit_ensemble(
    metric: Metric,
    folds: Folds,
    oof: Floats,
    test: Floats,
    kinds: Sequence[PredictionKind],
    method: Method,
) -> Ensemble:
    """``oof`` and ``test`` are ``(members, rows, width)``. They are overwritten, to save a copy."""
    task, schedule, space = folds.task, Schedule.of(folds), method.space(metric, oof)
    raw = {
        index: margins(task, oof[index], kind)[schedule.order]
        for index, kind in enumerate(kinds)
        if needs_calibration(task, kind) and space.link != "rank"
    }
    values = encoded(space, oof, schedule.order)
    level = Level(metric, space, values, Truth.of(folds)[schedule.order], schedule.order)
    # Calibrated members differ from fit to fit. Otherwise the fits can share their work.
    batches = [[rows] for rows in schedule.fits] if raw else [schedule.fits]
    fitted: list[Fitted] = []
    pred = np.empty((len(level.truth), task.width))
    with threadpool_limits(1, "blas"):  # our own threads split the work the same way every time
        for batch in batches:
            calibrations = _calibrate(level, raw, batch[0])
            done = len(fitted)
            fitted += _fit(method, level, batch)
            for model, part in zip(fitted[done:], schedule.scored[done:], strict=False):
                if part.stop > part.start:
                    pred[level.source[part]] = model.predict(values[..., part], level.source[part])
    for index, calibration in calibrations.items():
        test[index] = calibration.apply(task, margins(task, test[index], kinds[index]))
    tested = fitted[-1].predict(encoded(space, test), None) if test.size else pred[:0]
    weights = _member_weights(fitted, len(oof))
    kind = space.kind(task)
    score = metrics.evaluate(metric, folds, pred, kind)
    final, by_part = (None, None) if weights is None else (weights[-1], weights[:-1])
    return Ensemble(pred, tested, kind, score, final, by_part, space, fitted[-1], calibrations)


def encoded(space: Space, members: Floats, order: Ints | None = None) -> Floats:
    """``(views * members, width, rows)``, in the memory of ``members`` if there is one view."""
    count, rows, width = members.shape
    shape = (space.views * count, width, rows)
    values = members.reshape(shape) if space.views == 1 else np.empty(shape, members.dtype)

    def encode(index: int) -> None:
        member = members[index].copy() if order is None else members[index].take(order, axis=0)
        values[index] = space.encode(np.ascontiguousarray(member.T))

    threads.each(encode, range(count))
    space.add_second_views(values)
    return values


def _calibrate(level: Level, raw: dict[int, Floats], rows: Rows) -> dict[int, Calibration]:
    """Put each member that is a margin on the task's scale, as these rows alone suggest."""
    task: Task = level.metric.task
    sample = rows.thinned(_CALIBRATION_CELLS // task.width + 1000)

    def calibrate(index: int) -> Calibration:
        calibration = Calibration.fit(task, level.truth[sample], raw[index][sample])
        scaled = np.ascontiguousarray(calibration.apply(task, raw[index]).T)
        level.values[index] = level.space.encode(scaled)
        return calibration

    calibrations = dict(zip(raw, threads.each(calibrate, raw), strict=True))
    if calibrations:
        level.space.add_second_views(level.values)
    return calibrations


def _fit(method: Method, level: Level, fits: Sequence[Rows]) -> list[Fitted]:
    if isinstance(method, Fixed):
        return list(method.fit(level, fits))
    weight = level.truth.weight
    usable = [rows for rows in fits if len(rows) and (weight is None or weight[rows.index].any())]
    learned = dict(zip(usable, method.fit(level, usable) if usable else [], strict=True))
    return [learned.get(rows) or consensus(level) for rows in fits]


def _member_weights(fitted: Sequence[Fitted], members: int) -> Floats | None:
    if not all(isinstance(model, Blend) for model in fitted):
        return None
    return np.array([model.weights for model in fitted])[:, :members]
