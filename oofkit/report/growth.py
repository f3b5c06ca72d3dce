"""What more models give: the score of the best few, combined."""

from dataclasses import dataclass

import numpy as np

from oofkit import combining, metrics, threads
from oofkit.arrays import Floats, Mask
from oofkit.metrics import CrossFit, Truth
from oofkit.report.survey import Survey

_SIZES = (1, 2, 4, 8, 16, 64, 256)
_EVERY_SIZE_UP_TO = 6
_MOST_BLOCKS = 5


@dataclass(frozen=True)
class Growth:
    """The cross-validated score of the best ``sizes`` base models combined, and of the focus."""

    sizes: list[int]
    scores: list[float | None]
    focus: float | None


def growth(survey: Survey) -> Growth | None:
    metric, folds, oof, total = (
        survey.metric,
        survey.sample.folds,
        survey.sample.oof,
        len(survey.sound),
    )
    if total < 2:
        return None
    rankings = _rankings(survey)

    def score(pred: Floats) -> float | None:
        return metrics.evaluate(metric, folds, pred, metrics.natural_kind(folds.task)).value

    def of_best(size: int) -> Floats:
        chosen = [(rows, tuple(sorted(ranking[:size]))) for rows, ranking in rankings]
        fits = {models: _combined(survey, models) for models in {models for _, models in chosen}}
        pred = np.empty(oof.shape[1:])
        for rows, models in chosen:
            pred[rows] = fits[models][rows]
        return pred

    fewer = (
        range(1, total) if total <= _EVERY_SIZE_UP_TO else (s for s in _SIZES if s * 1.4 <= total)
    )
    sizes = [*fewer, total]
    return Growth(sizes, [score(of_best(size)) for size in sizes], score(oof[survey.focus]))


def _combined(survey: Survey, models: tuple[int, ...]) -> Floats:
    folds, oof = survey.sample.folds, survey.sample.oof[list(models)]
    if len(models) == 1:
        return oof.reshape(oof.shape[1:])
    return combining.cross_fit(survey.metric, folds, oof, overwrite=True).oof


def _rankings(survey: Survey) -> list[tuple[Mask, list[int]]]:
    """Blocks of rows, each with the models ranked by the other blocks, or by the earlier ones.

    Picking the best of 300 on the rows that then score them would flatter every small ensemble.
    """
    metric, sample = metrics.smooth(survey.metric), survey.sample
    truth, plan = Truth.of(sample.folds), CrossFit.of(sample.folds)
    block = plan.part.astype(np.int64) * _MOST_BLOCKS // plan.n_parts
    blocks = [block == k for k in np.unique(block)]

    def merits_in(rows: Mask) -> list[float]:
        part = truth[rows]
        return [metric.merit(part, sample.oof[index].compress(rows, 0)) for index in survey.sound]

    merits = np.array(threads.each(merits_in, blocks))
    merits[~np.isfinite(merits).all(axis=1)] = 0  # as in a block of one class
    rankings = []
    for k, rows in enumerate(blocks):
        others = merits[:k] if sample.folds.is_forward else np.delete(merits, k, axis=0)
        order = np.argsort(-others.sum(axis=0), kind="stable")
        rankings.append((rows, [survey.sound[index] for index in order]))
    return rankings
