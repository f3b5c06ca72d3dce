"""The loop of a run: keep the workers busy until the time is up."""

import math
import time
from dataclasses import dataclass

from oofkit.display import number
from oofkit.errors import OofkitError
from oofkit.portfolio.candidates import Trial
from oofkit.portfolio.finished import OUT_OF_TIME
from oofkit.portfolio.interim import Interim
from oofkit.portfolio.planner import Planner
from oofkit.portfolio.workers import Workers
from oofkit.progress import note
from oofkit.training import OutOfTimeError

MOST_MODELS = 300  # in one run; past this, more add time to every `combine` and little else
_MODELS = 16  # how many a run should have time for before any one is given more
_FIRST_SECONDS = 6.0
_STORING = 0.3  # seconds that a booster needs, once it is stopped, to predict and be stored
_TICK = 0.1


@dataclass(frozen=True)
class _Running:
    began: float
    overdue: float


class Schedule:
    """``end`` is the time by which all must be done, the last ensemble included, or infinity."""

    def __init__(
        self,
        planner: Planner,
        workers: Workers,
        interim: Interim,
        members: list[str],
        start: float,
        end: float,
    ) -> None:
        self.planner, self.workers, self.interim = planner, workers, interim
        self.members = members
        self.start, self.began, self.end = start, time.time(), end
        self.trained: list[str] = []
        self.skipped: dict[str, str] = {}
        self._running: dict[Trial, _Running] = {}

    def run(self) -> None:
        while time.time() < self._stop:
            while len(self._running) < self.workers.slots and (trial := self._choose()):
                self._begin(trial)
            if not self._running:
                break
            for trial in self.workers.wait(_TICK):
                self._take(trial)
            for trial in [t for t, r in self._running.items() if time.time() > r.overdue]:
                self._abandon(trial)
            if self.interim.poll(self.members, self._stop):
                self._weigh()
        for trial in list(self._running):
            self._abandon(trial)

    @property
    def _stop(self) -> float:
        """When training must end."""
        members = len(self.members) + len(self._running)
        return self.end - 0.5 - 1.5 * self.interim.seconds_for(members)

    def _choose(self) -> Trial | None:
        if math.isinf(self.end):
            fixed = (Trial(c) for c in self.planner.candidates if c.always)
            return next((trial for trial in fixed if trial not in self.planner.shares), None)
        if len(self.trained) + len(self.skipped) >= MOST_MODELS:
            return None
        now, threads = time.time(), self.workers.threads
        share = (self.end - self.start) * self.workers.slots / max(_MODELS, 3 * self.workers.slots)
        # Models start small and grow with the run, so that it is good whenever it is stopped.
        usual = min(share, max(_FIRST_SECONDS, now - self.start))
        left = 0.85 * (self._stop - now - 2 * _STORING) * threads
        # Part of a first booster adds more than a whole model of a kind that is quicker.
        trial = self.planner.part_of_a_booster(left) or self.planner.choose(usual * threads, left)
        has_nothing = not (self.members or self._running or self.skipped)
        return trial or (self.planner.quickest() if has_nothing else None)

    def _begin(self, trial: Trial) -> None:
        now, expected = time.time(), self.planner.costs.seconds(trial) / self.workers.threads
        allowed = max(4 * expected, (self.end - self.start) / 3) if self.members else math.inf
        overdue = min(now + allowed, self._stop)
        deadline = None if math.isinf(overdue) else overdue - _STORING - 0.1 * (overdue - now)
        self._running[trial] = _Running(now, overdue)
        self.planner.begin(trial)
        self.workers.start(trial, deadline)

    def _take(self, trial: Trial) -> None:
        try:
            trained = self.workers.result(trial)
        except OutOfTimeError:
            return self._skip(trial, OUT_OF_TIME, is_slow=True)
        except OofkitError as error:
            if isinstance(error.__cause__, OSError):  # a full disk would fail every other too
                raise
            return self._skip(trial, str(error), is_slow=False)
        del self._running[trial]
        seconds = trained.seconds or 0.0
        unseen = 2 if trained.cut_short else 1  # it would have gone on
        self.planner.costs.observe(trial, seconds * self.workers.threads * unseen)
        self.members = [*self.members, trained.name]
        self.trained.append(trained.name)
        self._say(
            trained.name, trained.score, f"{seconds:.1f} s" + ", cut short" * trained.cut_short
        )

    def _abandon(self, trial: Trial) -> None:
        self.workers.cancel(trial)
        self._skip(trial, OUT_OF_TIME, is_slow=True)

    def _skip(self, trial: Trial, reason: str, *, is_slow: bool) -> None:
        running = self._running.pop(trial)
        if is_slow:
            allowed = min(running.overdue, self.end) - running.began
            costs = self.planner.costs
            costs.observe(trial, max(2 * allowed * self.workers.threads, costs.seconds(trial)))
        self.planner.drop(trial, for_good=not is_slow)
        self.skipped[trial.name] = reason
        note(f"{trial.name} is skipped. {reason}")

    def _weigh(self) -> None:
        combined = self.interim.latest
        if combined is not None:
            used = {name: weight or 0.0 for name, weight in combined.weights.items()}
            self.planner.weigh(dict.fromkeys(self.interim.members, 0.0) | used, combined.scores)
            self._say(f"ensemble of {len(self.interim.members)}", combined.score, "submitted")

    def _say(self, name: str, score: float | None, remark: str) -> None:
        shown = "-" if score is None else number(score)
        note(f"{time.time() - self.start:5.0f} s  {name:<32}{shown:>12}  {remark}")
