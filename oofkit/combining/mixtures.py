"""A blend that selection builds up, and the quickest way to judge its next step for each metric."""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np

from oofkit import metrics, threads
from oofkit.arrays import Floats, Ints
from oofkit.combining.level import Level, Rows
from oofkit.combining.losses import row_weights

_CELLS_FOR_THREADS = 500_000
_GRAM_CELLS = 2**18
_COARSE = 2e-3  # the share of pairs within one bucket above which a histogram is not trusted


class Mixture:
    """Judges steps on ``rows`` by the metric itself. The subclasses are only faster.

    A step gives one member a ``share`` of the blend, and scales the other weights to make room.
    """

    is_costly = True

    def __init__(self, level: Level, rows: Rows) -> None:
        self.level, self.rows = level, rows
        self.metric = level.metric if level.metric.is_own else metrics.smooth(level.metric)
        self.values = level.values
        self.weights = np.zeros(level.members)

    @cached_property
    def base(self) -> Floats:
        return np.zeros(self.values.shape[1:])

    def step(self, member: int, share: float) -> None:
        self.weights *= 1 - share
        self.weights[member] += share
        if self.is_costly:
            self.base *= 1 - share
            self.base += np.multiply(self.values[member], share, dtype=np.float64)

    def losses(self, members: Ints, shares: Floats) -> Floats:
        """After each of these steps, taken alone. Lower is better, on a scale of its own."""
        pieces = min(len(members), threads.budget())
        if self.metric.is_own or len(members) * len(self.rows) < _CELLS_FOR_THREADS or pieces < 2:
            return self._losses(members, shares)
        parts = np.array_split(np.arange(len(members)), pieces)
        return np.concatenate(threads.each(lambda at: self._losses(members[at], shares[at]), parts))

    def _losses(self, members: Ints, shares: Floats) -> Floats:
        return np.array([self._exact(*step) for step in zip(members, shares, strict=True)])

    def _exact(self, member: int, share: float) -> float:
        total = ((1 - share) * self.base + share * self.values[member]).take(
            self.rows.index, axis=1
        )
        return -self.metric.merit(self._truth, self.level.space.decode(self.metric.task, total))

    @cached_property
    def _truth(self) -> metrics.Truth:
        return self.level.truth[self.rows.index]


class SquaredMixture(Mixture):
    """The Gram matrix of the members' errors says everything, so a step never touches the rows."""

    is_costly = False

    def __init__(self, level: Level, rows: Rows, gram_of: Callable[[int, int], Floats]) -> None:
        super().__init__(level, rows)
        self.gram = np.sum([gram_of(*span) for span in rows.spans], axis=0)

    def losses(self, members: Ints, shares: Floats) -> Floats:
        cross, kept = self.gram @ self.weights, 1 - shares
        squares = kept**2 * (cross @ self.weights)[:, None] + 2 * kept * shares * cross[:, members]
        squares += shares**2 * self.gram[:, members, members]
        losses: Floats = np.sqrt(np.maximum(squares, 0)).sum(axis=0)
        return losses


def error_gram(level: Level, start: int, stop: int) -> Floats:
    """``(columns, members, members)`` over some rows. Columns are pooled, except for mcrmse."""
    step, weight = max(_GRAM_CELLS // level.members, 2048), level.truth.weight

    def of_block(at: int) -> Floats:
        rows = slice(at, min(at + step, stop))
        errors = level.values[..., rows] - level.target[:, rows]
        if weight is not None:
            errors *= np.sqrt(weight[rows])
        if level.metric.name == "mcrmse":
            return np.stack([part @ part.T for part in errors.transpose(1, 0, 2)]).astype(float)
        flat = errors.reshape(len(errors), -1)
        return (flat @ flat.T)[None].astype(float)

    blocks, size = range(start, stop, step), 16  # a few at a time, so their results stay small
    batches = (threads.each(of_block, blocks[at : at + size]) for at in range(0, len(blocks), size))
    gram: Floats = np.sum([np.sum(batch, axis=0) for batch in batches], axis=0)
    return gram


class AbsoluteMixture(Mixture):
    @cached_property
    def _weight(self) -> Floats:
        return row_weights(self.level, self.rows)

    def _losses(self, members: Ints, shares: Floats) -> Floats:
        from oofkit.combining.kernels import absolute_errors

        fixed = (self.base[0], self.level.target[0], self._weight, self.values.squeeze(1))
        return absolute_errors(*fixed, members, shares, self.rows.spans)


class LogMixture(Mixture):
    """With ``of_true_class`` as its members, a multiclass blend is judged like a binary one."""

    def __init__(self, level: Level, rows: Rows, of_true_class: Floats | None) -> None:
        super().__init__(level, rows)
        self.values = level.values if of_true_class is None else of_true_class
        self.wrong = 1 - level.target if of_true_class is None else np.zeros_like(self.values[0])

    def _losses(self, members: Ints, shares: Floats) -> Floats:
        from oofkit.combining.kernels import log_losses

        steps, (count, width, size) = (members, shares), self.values.shape
        spans = np.concatenate([self.rows.spans + column * size for column in range(width)])
        flat = self.values.reshape(count, -1)
        return log_losses(self.base.ravel(), self.wrong.ravel(), flat, *steps, spans)


class PairMixture(Mixture):
    """AUC, from histograms. Where they are too coarse to tell, it sorts after all."""

    def __init__(self, level: Level, rows: Rows, ranges: Floats) -> None:
        super().__init__(level, rows)
        self.ranges, self.positive = ranges, level.target.astype(np.uint8)
        weight = np.ones(len(rows)) if self._truth.weight is None else self._truth.weight
        ups = self.positive.take(rows.index, axis=1) @ weight
        self.pairs = ups * (weight.sum() - ups)

    def losses(self, members: Ints, shares: Floats) -> Floats:
        losses, tied = super().losses(members, shares).T
        doubtful = np.flatnonzero(
            (tied > _COARSE) & (losses - tied / 2 <= (losses + tied / 2).min())
        )
        for at in doubtful:
            losses[at] = (1 + self._exact(members[at], shares[at])) / (
                1 + (self.metric.name == "gini")
            )
        result: Floats = losses
        return result

    def _losses(self, members: Ints, shares: Floats) -> Floats:
        from oofkit.combining.kernels import misordered_pairs

        size, weight = self.values.shape[2], self.level.truth.weight
        by_odds, found = self.level.space.link == "identity", []
        for column in np.flatnonzero(self.pairs > 0).tolist():
            # The members are passed whole, with an index for the column, to keep them contiguous.
            flat, places = self.values.reshape(-1, size), members * len(self.pairs) + column
            fixed = (self.base[column], self.positive[column], weight, flat)
            ranges = self._ranges(members, shares, column)
            pairs = misordered_pairs(*fixed, places, shares, self.rows.spans, ranges, by_odds)
            found.append(pairs / self.pairs[column])
        return np.mean(found, axis=0) if found else np.zeros((len(members), 2))

    def _ranges(self, members: Ints, shares: Floats, column: int) -> Floats:
        """Bounds on each candidate, from the bounds on the members."""
        middle, reach = self.ranges[:, :, column]
        centre = (1 - shares) * (self.weights @ middle) + shares * middle[members]
        half = (1 - shares) * (np.abs(self.weights) @ reach) + np.abs(shares) * reach[members]
        return np.column_stack([centre - half, centre + half])


def mixtures(level: Level) -> Callable[[Rows], Mixture]:
    """What makes an empty mixture for some rows. Work that all of them need is done once."""
    metric, values = metrics.smooth(level.metric), level.values
    name, is_single = "" if level.metric.is_own else metric.name, metric.task.width == 1
    is_linked = level.space.link in ("logit", "log-probability")
    if name in ("auc", "gini") and level.space.link != "log-probability":
        low, high = values.min(axis=2).astype(float), values.max(axis=2).astype(float)
        return partial(PairMixture, level, ranges=np.stack([high + low, high - low]) / 2)
    if is_linked:
        return partial(Mixture, level)
    if name in ("mse", "rmse", "rmsle", "mcrmse", "brier") or (name == "r2" and is_single):
        return partial(SquaredMixture, level, gram_of=cache(partial(error_gram, level)))
    if name == "mae" and is_single:
        return partial(AbsoluteMixture, level)
    if name == "logloss" and level.truth.weight is None:
        is_multiclass = metric.task.kind == "multiclass"
        return partial(
            LogMixture, level, of_true_class=_of_true_class(level) if is_multiclass else None
        )
    return partial(Mixture, level)


def _of_true_class(level: Level) -> Floats:
    cells = level.truth.y * np.int64(len(level.truth)) + np.arange(len(level.truth))
    own = threads.each(lambda m: m.take(cells) / np.maximum(m.sum(axis=0), 1e-15), level.values)
    return np.stack(own)[:, None]
