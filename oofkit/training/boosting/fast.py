"""The fast path: one booster for each fold, where the one furthest behind always goes next."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from oofkit.training.boosting.climb import Climb
from oofkit.training.boosting.group import Group
from oofkit.training.boosting.stopping import Judge, stages
from oofkit.training.plan import Part
from oofkit.training.recipe import Budget, OutOfTimeError

_FINISHING = 0.1  # predicting and saving, as a share of the time spent before, per test row ratio


@dataclass
class Fast(Group):
    _climbs: dict[Part, Climb] = field(default_factory=dict)
    _shown: float = 0.0

    def __post_init__(self) -> None:
        self._marks = stages(self.library.rounds, self.plan.patience)
        self._began = time.perf_counter()

    def choose(self, parts: Sequence[Part], inner: bool, budget: Budget) -> dict[Part, int]:
        climbs = self.lanes.each(lambda part: self._start(part, self._marks, inner, True), parts)
        sizes = [len(self.plan.valid_rows(part)) for part in parts]
        judge = Judge.of(self._marks, self.plan.patience or 0, sizes, inner)

        def wanted() -> list[Part]:
            judge.hear([climb.losses for climb in climbs.values()])
            # A fold that no verdict needs any more still has to reach its own.
            needed = judge.needed | judge.open
            return [part for part, need in zip(parts, needed, strict=True) if need]

        self._drive(climbs, wanted, budget, len(parts))
        wanted()
        if not judge.read:
            raise OutOfTimeError
        self._climbs = {} if inner else climbs
        return dict(zip(parts, judge.rounds, strict=True))

    def complete(self, rounds: Mapping[Part, int], budget: Budget) -> None:
        def start(part: Part) -> Climb:
            marks = stages(rounds[part], self.plan.patience)
            return self._start(
                part, self._marks if rounds[part] in self._marks else marks, False, False
            )

        climbs = self._climbs or self.lanes.each(start, list(rounds))
        self._climbs = {}
        self._drive(
            climbs, lambda: [p for p in rounds if climbs[p].rounds < rounds[p]], budget, len(rounds)
        )
        behind = [climbs[part].rounds for part in rounds if climbs[part].rounds < rounds[part]]
        if 0 in behind:
            raise OutOfTimeError
        self.cut_short |= bool(behind)

        def finish(part: Part) -> None:
            climb = climbs.pop(part)
            outcome = climb.finish(min(rounds[part], climb.rounds), self.cut_short)
            self.shelf.put(part, outcome, climb.fit.model)

        self.lanes.each(finish, list(rounds))
        self.advance(len(rounds) - self._shown)

    def _start(self, part: Part, marks: Sequence[int], inner: bool, watching: bool) -> Climb:
        fit, library, watched = self.prepare(part, inner)
        climb = Climb(
            fit, library, marks, self.shelf, f"{part.name}-{'inner' if inner else 'so-far'}"
        )
        if watching:
            climb.watch(watched)
        return climb

    def _drive(
        self,
        climbs: Mapping[Part, Climb],
        wanted: Callable[[], list[Part]],
        budget: Budget,
        size: int,
    ) -> None:
        ratio = (self.plan.folds.n_test / self.plan.folds.n_train) + 0.25

        def should_stop() -> bool:
            reserve = _FINISHING * min(ratio, 10) * (time.perf_counter() - self._began)
            return self.lanes.broken.is_set() or budget.seconds_left < reserve

        def choose(busy: set[Part]) -> Part | None:
            parts = wanted()
            if parts and should_stop():
                self.cut_short = True
                return None
            free = [part for part in parts if part not in busy and not climbs[part].is_at_top]
            return min(free, key=lambda part: climbs[part].stage, default=None)

        def work(part: Part) -> None:
            climbs[part].advance(should_stop)
            self._show(sum(climb.rounds for climb in climbs.values()) / size, size)

        self.lanes.share(choose, work)

    def _show(self, rounds: float, size: int) -> None:
        """Under early stopping the end is not known, so the bar nears it ever more slowly."""
        guess = min(self.library.rounds, rounds + 4 * (self.plan.patience or self.library.rounds))
        step = max(0.0, size * min(rounds / guess, 1) - self._shown)
        self._shown += step
        self.advance(step)
