"""Boosters that the fast path cannot honour, fitted by their own estimators."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from oofkit.arrays import Floats, Ints
from oofkit.training import matrix
from oofkit.training.boosting.encoding import Encoder
from oofkit.training.boosting.group import Group
from oofkit.training.boosting.library import Library, Watched
from oofkit.training.boosting.links import Link, of_classes, to_margin, to_output
from oofkit.training.boosting.stopping import Judge
from oofkit.training.fold_model import Fit
from oofkit.training.matrix import Matrix
from oofkit.training.ordinary import as_columns
from oofkit.training.plan import Part
from oofkit.training.recipe import Budget, OutOfTimeError


@dataclass(frozen=True, eq=False)
class Wrapped:
    """A library's fitted estimator, of which the first ``rounds`` count."""

    library: Library
    encoder: Encoder
    link: Link
    rounds: int | None = None

    def output(self, X: Matrix, start: Floats | None) -> Floats:
        raw = start is not None or self.library.gives_sums()
        table = self.library.table(X, self.encoder)
        found = as_columns(self.library.predict(table, self.rounds, raw))
        if raw:
            return to_output(
                self.link, found if start is None else found + to_margin(self.link, start)
            )
        return found[:, -1:] if self.link == "logit" else found

    def importances(self) -> Floats | None:
        values = np.asarray(getattr(self.library.estimator, "feature_importances_", ()), np.float64)
        return np.abs(values) if values.shape == (self.encoder.width,) else None


@dataclass(frozen=True, eq=False)
class _Attempt:
    fit: Fit
    learner: Wrapped | None
    curve: list[float]
    seconds: float


@dataclass
class Ordinary(Group):
    """Each fold boosts until its own curve has turned, which decides only what is on hand. Its
    rounds come from the others' curves, and it is fitted again if they are more than it has."""

    _attempts: dict[Part, _Attempt] = field(default_factory=dict)

    def choose(self, parts: Sequence[Part], inner: bool, budget: Budget) -> dict[Part, int]:
        def attempt(part: Part) -> _Attempt:
            return self._fit(
                part, self.library.rounds, _turn(budget, parts, part, self.lanes.count), inner, True
            )

        attempts = self.lanes.each(attempt, parts)
        curves = [found.curve or [0.0] for found in attempts.values()]
        longest = max(map(len, curves))
        sizes = [len(self.plan.valid_rows(part)) for part in parts]
        judge = Judge.of(range(1, longest + 1), longest, sizes, inner)
        judge.hear([curve + curve[-1:] * (longest - len(curve)) for curve in curves])
        self._attempts = {} if inner else attempts
        return dict(zip(parts, judge.rounds, strict=True))

    def complete(self, rounds: Mapping[Part, int], budget: Budget) -> None:
        def finish(part: Part) -> None:
            found = self._attempts.pop(part, None)
            if found is None or (len(found.curve) < rounds[part] and not self.cut_short):
                found = self._fit(
                    part, rounds[part], _turn(budget, list(rounds), part, self.lanes.count)
                )
            used = None
            if found.learner is not None:
                used = min(rounds[part], found.learner.library.fitted_rounds())
                found.fit.model.learner = replace(found.learner, rounds=used)
            outcome = found.fit.outcome(
                seconds=found.seconds, rounds=used, cut_short=self.cut_short
            )
            self.shelf.put(part, outcome, found.fit.model)
            self.advance(1)

        self.lanes.each(finish, list(rounds))

    def _fit(
        self, part: Part, rounds: int, budget: Budget, inner: bool = False, watching: bool = False
    ) -> _Attempt:
        def is_late() -> bool:
            late = budget.seconds_left < 0
            self.cut_short |= late
            return late or self.lanes.broken.is_set()

        began = time.perf_counter()
        if budget.seconds_left < 0:
            raise OutOfTimeError
        fit, library, rows = self.prepare(part, inner)
        if fit.target.n_classes == 1:
            return _Attempt(fit, None, [], 0.0)
        learner = Wrapped(library, Encoder(fit.X, library.single), of_classes(fit.target.n_classes))
        watched = _watched(fit, rows, learner.link) if watching else None
        curve = library.fit(
            fit,
            learner.encoder,
            rounds=rounds,
            margin=None if fit.start is None else to_margin(learner.link, fit.start),
            watched=watched,
            patience=self.plan.patience if watched else None,
            is_late=is_late,
        )
        self.cut_short |= self.lanes.broken.is_set()  # so that it is never taken as finished
        fit.X, library.fit_params = None, {k: v for k, v in fit.params.items() if "categ" in k}
        return _Attempt(fit, learner, curve, time.perf_counter() - began)


def _watched(fit: Fit, rows: Ints, link: Link) -> Watched:
    plan = fit.plan
    if fit.target.n_classes:  # the libraries refuse a class that they were not trained on
        rows = rows[fit.target.encode(plan.labels(fit.part, rows)) >= 0]
    start, weight = plan.start(fit.part, rows), plan.folds.weight
    return Watched(
        fit.model.features(matrix.take(plan.X, rows)),
        fit.target.encode(plan.labels(fit.part, rows)),
        None if weight is None else weight[rows],
        None if start is None else to_margin(link, fit.target.start(start)),
    )


def _turn(budget: Budget, parts: Sequence[Part], part: Part, lanes: int) -> Budget:
    """A fit's share of the time that is left, less a little for predicting."""
    return budget.share(0.85 / (ceil(len(parts) / lanes) - parts.index(part) // lanes))
