"""One fold's booster on the fast path, advanced a stage at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from oofkit.arrays import Floats, Ints
from oofkit.training import matrix
from oofkit.training.boosting.encoding import Encoded, Encoder
from oofkit.training.boosting.forest import Forest
from oofkit.training.boosting.library import Library
from oofkit.training.boosting.links import Link, to_margin, to_output
from oofkit.training.boosting.stopping import loss_of
from oofkit.training.fold_model import Fit, Outcome
from oofkit.training.matrix import Matrix
from oofkit.training.shelf import Shelf

# Estimated seconds of one core's work, over all folds, between checkpoints. A booster's random
# state cannot be saved, so at each checkpoint it starts afresh from its sums. That is planned
# from sizes and never from the clock, which makes a resumed run equal to an undisturbed one.
SEGMENT_SECONDS = 25.0


@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted booster, which predicts without its library."""

    encoder: Encoder
    forest: Forest
    intercept: Floats
    link: Link
    absent: float

    def output(self, X: Matrix, start: Floats | None) -> Floats:
        values = self.encoder.encode(X)
        margin = self.begin(values.shape[0], start)
        self.forest.add(values, margin, self.absent)
        return to_output(self.link, margin.T)

    def begin(self, rows: int, start: Floats | None) -> Floats:
        sums = self.intercept[:, None] if start is None else to_margin(self.link, start).T
        dtype = np.float32 if self.encoder.single else np.float64
        return np.array(np.broadcast_to(sums, (len(self.intercept), rows)), dtype, order="C")

    def importances(self) -> Floats:
        gains = np.bincount(self.forest.feature, self.forest.gain, self.encoder.width)
        return gains.astype(np.float64)


class Climb:
    """``losses`` has the watched rows' loss after each stage so far."""

    def __init__(
        self, fit: Fit, library: Library, marks: Sequence[int], shelf: Shelf, name: str
    ) -> None:
        self.fit, self._library, self._marks = fit, library, marks
        self._shelf, self._name = shelf, name
        self.losses: list[float] = []
        self.seconds = 0.0
        self._encoder = (
            fit.X.encoder if isinstance(fit.X, Encoded) else Encoder(fit.X, library.single)
        )
        values, fit.X = self._encoder.encode(fit.X), None
        self._engine = library.engine(fit, values, self._encoder)
        self._segment = self._rounds_between_checkpoints(values)
        self._forests: list[Forest] = []
        self._counts: list[int] = []  # of trees, after each stage
        self._watched: Any = None
        margin = None if fit.start is None else to_margin(self._engine.link, fit.start).T
        self._intercept: Any = None if margin is None else np.zeros(len(margin))
        self._restart(self._resume(margin))

    @property
    def stage(self) -> int:
        return len(self._counts)

    @property
    def rounds(self) -> int:
        return self._marks[self.stage - 1] if self.stage else 0

    @property
    def is_at_top(self) -> bool:
        return self.stage == len(self._marks)

    def watch(self, rows: Ints) -> None:
        fit, plan = self.fit, self.fit.plan
        values = self._encoder.encode(fit.model.features(matrix.take(plan.X, rows)))
        self._watched = values if sparse.issparse(values) else np.asfortranarray(values)
        start = plan.start(fit.part, rows)
        self._start = None if start is None else fit.target.start(start)
        self._loss = loss_of(fit, rows, self._library.metric)
        self._sums: Any = None

    def advance(self, should_stop: Callable[[], bool]) -> None:
        """Boost to the next mark. A stage that is broken off does not count."""
        began = time.perf_counter()
        if self.rounds - self._restarted >= self._segment:
            self._checkpoint()
        for _ in range(self._marks[self.stage] - self.rounds):
            if should_stop():
                return
            self._engine.step()
        forest = self._engine.harvest()
        if self._intercept is None:
            self._intercept = self._engine.intercept(forest)
        if self._watched is not None:
            self.losses.append(self._score(forest))
        self._forests.append(forest)
        self._counts.append(len(forest.output) + (self._counts[-1] if self._counts else 0))
        self.seconds += time.perf_counter() - began

    def finish(self, rounds: int, cut_short: bool) -> Outcome:
        del self._engine
        fit, stage = self.fit, self._marks.index(rounds)
        fit.model.learner = self._trees(Forest.joined(self._forests).first(self._counts[stage]))
        valid = None
        if self._watched is not None:
            output = fit.model.learner.output(Encoded(self._watched, self._encoder), self._start)
            valid = fit.target.decode(output)
        return fit.outcome(valid, seconds=self.seconds, rounds=rounds, cut_short=cut_short)

    def _trees(self, forest: Forest) -> Trees:
        link, absent = self._engine_link, self._library.absent
        return Trees(self._encoder, forest, self._intercept, link, absent)

    def _score(self, forest: Forest) -> float:
        if self._sums is None:
            self._sums = self._trees(forest).begin(self._watched.shape[0], self._start)
            for earlier in self._forests:
                earlier.add(self._watched, self._sums, self._library.absent)
        forest.add(self._watched, self._sums, self._library.absent)
        return self._loss(to_output(self._engine_link, self._sums.T))

    def _restart(self, margin: Floats | None) -> None:
        self._engine.restart(margin, self.rounds)
        self._restarted, self._engine_link = self.rounds, self._engine.link

    def _checkpoint(self) -> None:
        margin, self._forests = self._engine.train_margin(), [Forest.joined(self._forests)]
        facts = {"losses": self.losses, "counts": self._counts, "seconds": self.seconds}
        arrays = {"margin": margin, "intercept": self._intercept, **self._forests[0]._asdict()}
        self._shelf.save(self._name, facts, **arrays)
        self._restart(margin)

    def _resume(self, margin: Floats | None) -> Floats | None:
        state = self._shelf.load(self._name)
        if state is None or not Forest.of(**state).is_sound(
            self._encoder.width, len(state["margin"])
        ):
            return margin
        self.losses, self._counts, self.seconds = state["losses"], state["counts"], state["seconds"]
        self._forests, self._intercept = [Forest.of(**state)], state["intercept"]
        return np.asarray(state["margin"])

    def _rounds_between_checkpoints(self, values: Matrix) -> float:
        rows, width = values.shape
        cells = values.nnz if sparse.issparse(values) else rows * width
        bins = min(255 * width, cells) * min(self._engine.leaves, rows // 10)
        outputs = self.fit.target.n_classes if self._engine.link == "softmax" else 1
        seconds = 1e-9 * outputs * (3 * cells + 30 * rows + 3 * bins) * self.fit.plan.folds.n_folds
        return max(SEGMENT_SECONDS / seconds, self._engine.least_rounds)
