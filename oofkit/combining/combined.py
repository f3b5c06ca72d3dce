"""What ``combine`` reports."""

import shlex
from dataclasses import dataclass

from oofkit.display import Block, Command, Result, Table, number
from oofkit.errors import count
from oofkit.metrics import Paired
from oofkit.vetting import Finding

_SHOWN = 15


@dataclass(frozen=True, repr=False)
class Combined(Result):
    """An ensemble that is now in the store.

    Attributes
    ----------
    score
        Cross-validated: whatever was fitted never saw the rows that it is scored on.
    weights
        Every member, heaviest first. A scikit-learn stacker has None for each.
    scores
        Each member's own score.
    best, best_score, gain
        The best single member, and how much better the ensemble is, with a 95% interval.
    excluded
        The members that were left out for a fault, with the reason. ``findings`` has the rest.
    suggestion
        A preset unlike the members, where too few of them differ.
    """

    name: str
    hash: str
    method: str
    metric: str
    score: float | None
    weights: dict[str, float | None]
    scores: dict[str, float | None]
    best: str
    best_score: float | None
    gain: Paired | None
    excluded: dict[str, str]
    findings: list[Finding]
    notes: list[str]
    suggestion: str | None

    @property
    def members(self) -> int:
        return len(self.weights)

    def blocks(self) -> list[Block]:
        title = f"Combined {count(self.members, 'model')} as {self.name} (method: {self.method})."
        scores = [
            (self.name, self.score, "cross-validated"),
            (self.best, self.best_score, "best single model"),
        ]
        blocks: list[Block] = [title, Table(("", self.metric, ""), scores), self._verdict()]
        blocks += self._members()
        if self.excluded:
            blocks += [
                "Left out (`--keep NAME` overrules this):",
                Table((), list(self.excluded.items())),
            ]
        if doubts := [(f.member, f.reason) for f in self.findings if f.member in self.weights]:
            blocks += ["Used, but worth a look (see `oofkit check`):", Table((), doubts)]
        blocks += self.notes
        if self.suggestion:
            blocks += [
                "Few of these models differ from each other. One of another kind should help:",
                Command(f"oofkit train {self.suggestion}"),
            ]
        is_worse = self.gain is not None and self.gain.clear and self.gain.difference < 0
        chosen = self.best if is_worse else self.name
        return [*blocks, "Next:", Command(f"oofkit submission {shlex.quote(chosen)}")]

    def _verdict(self) -> str:
        gain = self.gain
        if gain is None:
            return "With one model there is nothing to combine it with."
        if not gain.low <= gain.high:
            return "These rows are too few, or too alike, to compare the two."
        size = f"{number(gain.difference)} (95% interval {number(gain.low)} to {number(gain.high)})"
        if not gain.clear:
            return f"The gain is {size}. That is within the noise."
        if gain.difference > 0:
            return f"The gain is {size}. That is a clear gain."
        return f"The gain is {size}. The ensemble is clearly worse than {self.best} alone."

    def _members(self) -> list[Block]:
        used = [(name, w, self.scores[name]) for name, w in self.weights.items() if w != 0]
        rest = [
            f"{count(number, 'more model')} with {what} weight."
            for number, what in ((len(used) - _SHOWN, "less"), (self.members - len(used), "no"))
            if number > 0
        ]
        return [Table(("member", "weight", self.metric), used[:_SHOWN]), *rest]
