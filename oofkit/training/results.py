"""What training returns."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from statistics import stdev
from typing import Any

from oofkit.display import Block, Command, Result, Table, number
from oofkit.errors import count, few
from oofkit.metrics import Score
from oofkit.store import Artifact, Entry


@dataclass(frozen=True, repr=False)
class Trained(Result):
    """A model in the store. ``reused`` means that nothing had changed, so nothing was trained."""

    name: str
    hash: str
    metric: str
    score: float | None
    folds: tuple[float | None, ...]
    seconds: float | None
    rounds: Any
    cut_short: bool
    reused: bool
    entry: Entry = field(repr=False)
    artifact: Artifact | None = field(repr=False)

    @classmethod
    def of(cls, entry: Entry, score: Score, artifact: Artifact | None) -> "Trained":
        meta = entry.meta
        scored = (score.metric, score.value, score.folds)
        spent = (meta.seconds, meta.params.get("rounds"), "cut_short" in meta.params)
        return cls(entry.name, meta.hash, *scored, *spent, artifact is None, entry, artifact)

    @property
    def summary(self) -> str:
        known = [score for score in self.folds if score is not None]
        text = f"{self.metric} {'undefined' if self.score is None else number(self.score)}"
        if len(known) > 1:
            text += f" (spread {stdev(known):.2g} over {len(known)} folds)"
        if self.rounds:
            text += f", {count(self.rounds, 'round')}"
        return f"{text}, unchanged" if self.reused else f"{text}, {self.seconds or 0:.1f} s"

    def blocks(self) -> list[Block]:
        return [f"{self.name}: {self.summary}", *_NEXT]


@dataclass(frozen=True, repr=False)
class Unfinished(Result):
    """A model of which some folds are trained. ``folder`` holds them."""

    name: str
    missing: list[int]
    folder: Path

    @property
    def summary(self) -> str:
        return f"{count(len(self.missing), 'fold')} to go ({few(self.missing, 10)})"

    def blocks(self) -> list[Block]:
        return [
            f"{self.name}: {self.summary}. Whichever call finishes the last one stores the model. "
            "From a machine with a disk of its own, copy this folder to the same place here:",
            Command(shlex.quote(str(self.folder))),
        ]


@dataclass(frozen=True, repr=False)
class Batch(Result):
    """Several models, and the reason against each that failed."""

    models: list[Trained | Unfinished]
    failed: dict[str, str]

    @property
    def ok(self) -> bool:
        return not self.failed

    def blocks(self) -> list[Block]:
        if len(self.models) == 1 and not self.failed:
            return self.models[0].blocks()
        rows = [(model.name, model.summary) for model in self.models]
        rows += [(name, f"failed: {reason}") for name, reason in self.failed.items()]
        return [Table((), rows), *(_NEXT if self.models else [])]


_NEXT: list[Block] = ["Train a model unlike these, or combine them:", Command("oofkit combine")]
