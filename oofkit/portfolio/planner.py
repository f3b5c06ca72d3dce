"""Choosing the next trial: the one expected to add most to the ensemble for each second."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from math import prod, sqrt
from statistics import mean

from oofkit.portfolio.candidates import Candidate, Trial
from oofkit.portfolio.costs import Costs
from oofkit.presets import FAMILIES
from oofkit.presets.design import Problem

EFFORTS = (8.0, 4.0, 2.0, 1.0, 0.5, 0.25)
_UNJUDGED = 0.08  # the share that a model is assumed to have until an ensemble has weighed it
_DOUBT = 0.1  # how much share it takes to move the opinion of a view or a candidate
_CROWD = 6  # among fewer members than this, a large weight is no distinction
_SECONDS_FOR_EFFORT = 4  # in a short run, more kinds of model gain more than longer training does
_LEAST_PART = 0.25  # of a booster's time; less would go on binning the table
_VARIATION = 0.5  # the promise of a candidate that has been tried, in another shape


class Planner:
    """A model's measured worth is its share of the ensemble's weight.

    A preset is expected to earn what its models have on average, which falls as they crowd each
    other. That is raised or lowered by how a trial's views and candidate have done against
    their presets' averages.
    """

    def __init__(self, candidates: Sequence[Candidate], problem: Problem) -> None:
        self.candidates = candidates
        self.costs = Costs(problem)
        self._higher_is_better = problem.metric.sign > 0
        self.shares: dict[Trial, float] = {}
        self._failed: set[Candidate] = set()

    @property
    def boosters(self) -> list[Candidate]:
        """The candidates that can stop at any round, and so give a model in any time."""
        return [c for c in self.candidates if FAMILIES[c.design.preset].stops_early]

    def begin(self, trial: Trial) -> None:
        self.shares[trial] = _UNJUDGED

    def drop(self, trial: Trial, *, for_good: bool) -> None:
        """A trial gave no model. Its candidate is not tried again if the fault was its own."""
        self.shares[trial] = 0.0
        if for_good and not trial.variation:
            self._failed.add(trial.candidate)

    def weigh(self, weights: Mapping[str, float], scores: Mapping[str, float | None]) -> None:
        """Take in the weights of all the models that an ensemble was chosen from."""
        # A negative weight corrects the others, which helps less than its size says. So does a
        # timid model, whose weight is large only to make up for its scale.
        sizes = {name: max(weight, -weight / 4) for name, weight in weights.items()}
        errors = {n: 1 - s if self._higher_is_better else s for n, s in scores.items() if s}
        if (least := min(errors.values(), default=0)) > 0:
            sizes = {n: size * (least / errors.get(n, least)) ** 2 for n, size in sizes.items()}
        total = sum(sizes.values()) * max(1, _CROWD / len(sizes)) or 1.0
        for trial in self.shares:
            if trial.name in sizes:
                self.shares[trial] = sizes[trial.name] / total

    def choose(self, usual: float, most: float) -> Trial | None:
        """The best trial that takes about ``usual`` seconds, and in no case over ``most``."""
        trials = (t for c in self.candidates if c not in self._failed for t in self._next(c, usual))
        fitting = (self._fitted(trial, most) for trial in trials)
        merits = self._merits()
        # The floor keeps a stream of trifles from starving every model of substance.
        return max(
            (trial for trial in fitting if trial is not None),
            key=lambda t: self._worth(t, merits) / max(self.costs.seconds(t), 0.6 * usual),
            default=None,
        )

    def quickest(self) -> Trial | None:
        """The trial that is surest to give a model soon."""
        trials = (Trial(c, effort=EFFORTS[-1]) for c in self.boosters or self.candidates)
        return min(trials, key=self.costs.seconds, default=None)

    def part_of_a_booster(self, most: float) -> Trial | None:
        """The quickest booster, if none has been tried and only part of one fits in ``most``."""
        boosters, trial = self.boosters, self.quickest()
        if trial is None or not boosters or any(t.candidate in boosters for t in self.shares):
            return None
        return trial if _LEAST_PART <= most / self.costs.seconds(trial) < 1 else None

    def _next(self, candidate: Candidate, usual: float) -> Iterator[Trial]:
        # A preset that carries the ensemble is given more time for each model.
        carried = sum(s for t, s in self.shares.items() if t.preset == candidate.design.preset)
        seconds = usual * (1 + carried)
        trials = (Trial(candidate, effort=effort) for effort in EFFORTS)
        affordable = (trial for trial in trials if self._affords(trial, seconds))
        trial = self._plainest(next(affordable, Trial(candidate, effort=EFFORTS[-1])))
        tried = [other for other in self.shares if other.candidate is candidate]
        if all(trial.effort >= 4 * other.effort for other in tried):
            yield trial
        elif candidate.variations:
            used = {other.variation for other in tried}
            yield replace(trial, variation=next(n for n in count(1) if n not in used))

    def _affords(self, trial: Trial, seconds: float) -> bool:
        if trial.effort <= 1:  # less than the usual effort loses more than it saves
            return self.costs.seconds(trial) <= 1.5 * seconds
        return max(self.costs.seconds(trial), trial.effort * _SECONDS_FOR_EFFORT) <= seconds

    def _plainest(self, trial: Trial) -> Trial:
        """Effort means nothing to some presets."""
        plain = replace(trial, effort=1.0)
        return plain if self.costs.seconds(plain) == self.costs.seconds(trial) else trial

    def _fitted(self, trial: Trial, most: float) -> Trial | None:
        lesser = (replace(trial, effort=effort) for effort in EFFORTS if effort <= trial.effort)
        found = next((other for other in lesser if self.costs.seconds(other) <= most), None)
        if found is None or any(
            (other.candidate, other.variation) == (found.candidate, found.variation)
            and other.effort >= found.effort
            for other in self.shares
        ):
            return None
        return found

    def _worth(self, trial: Trial, merits: Mapping[object, float]) -> float:
        shares = self._of_preset(trial.preset)
        usual = (sum(shares) + 0.03) / (len(shares) + 0.2)
        promise = _VARIATION / sqrt(trial.variation) if trial.variation else trial.candidate.promise
        merit = prod(merits.get(trait, 1.0) for trait in _traits(trial))
        return usual * merit * promise * sqrt(min(trial.effort, 1))

    def _merits(self) -> dict[object, float]:
        """For each view and candidate, its models' shares against those usual for their presets."""
        means = {
            preset: mean(self._of_preset(preset)) for preset in {t.preset for t in self.shares}
        }
        earned: dict[object, float] = defaultdict(lambda: _DOUBT)
        usual: dict[object, float] = defaultdict(lambda: _DOUBT)
        for trial, share in self.shares.items():
            for trait in _traits(trial):
                earned[trait] += share
                usual[trait] += means[trial.preset]
        return {trait: earned[trait] / usual[trait] for trait in earned}

    def _of_preset(self, preset: str) -> list[float]:
        return [share for trial, share in self.shares.items() if trial.preset == preset]


def _traits(trial: Trial) -> tuple[object, ...]:
    return (trial.candidate, *trial.candidate.design.views)
