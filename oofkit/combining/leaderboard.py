"""The models in a store: listing them, tabulating them and removing them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oofkit import metrics, threads
from oofkit.arrays import Floats
from oofkit.combining.members import matches
from oofkit.display import Block, Command, Result, Table
from oofkit.errors import OofkitError, count, few, unknown
from oofkit.folds import Folds
from oofkit.metrics import Metric, Score
from oofkit.store import Entry, Listing, Store
from oofkit.store.names import name_key
from oofkit.task import PredictionKind


@dataclass(frozen=True)
class Standing:
    """One model. ``spread`` is the standard deviation of its folds' scores."""

    name: str
    score: float | None
    spread: float | None
    kind: str
    author: str
    tags: tuple[str, ...]
    seconds: float | None
    fold_status: str
    members: int
    stale: bool
    hash: str

    @property
    def remarks(self) -> str:
        parts = [
            self.members and f"ensemble of {self.members}",
            self.stale and "stale",
            self.fold_status != "verified" and f"folds {self.fold_status}",
            *self.tags,
        ]
        return ", ".join(str(part) for part in parts if part)


@dataclass(frozen=True, repr=False)
class Leaderboard(Result):
    """The models, best first. ``unusable`` gives the reason against each other file.

    ``is_combined`` says that the newest model is an ensemble that is not stale.
    """

    metric: str
    models: list[Standing]
    superseded: int
    unusable: dict[str, str]
    is_combined: bool

    def blocks(self) -> list[Block]:
        rows = [(m.name, m.score, m.spread, m.author, m.remarks) for m in self.models]
        header = ("model", self.metric, "spread", "author", "")
        blocks: list[Block] = [Table(header, rows) if rows else "There are no models yet."]
        if self.superseded:
            blocks.append(
                f"Not shown: {count(self.superseded, 'earlier version')}. Add --all to see them."
            )
        if self.unusable:
            blocks += ["Files that cannot be used:", Table((), list(self.unusable.items()))]
        if any(model.stale for model in self.models):
            blocks.append("A stale ensemble has members that were retrained or removed since.")
        return [*blocks, "Next:", Command(f"oofkit {self._next()}")]

    def _next(self) -> str:
        if self.is_combined:
            return "submission"
        bases = sum(not model.members for model in self.models)
        return "combine" if bases > 1 else "train lgbm linear"


@dataclass(frozen=True, repr=False)
class Removed(Result):
    """The models that were deleted, and the ensembles that have lost a member by that."""

    removed: list[str]
    stale: list[str]

    def blocks(self) -> list[Block]:
        done = f"Removed {few(self.removed, 20)}."
        if not self.stale:
            return [done]
        after = f"Now stale: {few(self.stale, 10)}. Their submissions still build. To refresh one:"
        return [done, after, Command("oofkit combine")]


def leaderboard(store: Store, metric: Metric, everything: bool) -> Leaderboard:
    """From the metadata alone, unless a stored score is of another metric."""
    listing = store.scan()
    entries, unusable = listing.entries if everything else listing.current, dict(listing.unusable)

    def standing(entry: Entry) -> Standing | None:
        def load() -> tuple[Folds, Floats, PredictionKind]:
            return store.folds, store.read(entry).oof, entry.meta.kind

        try:
            return _standing(listing, entry, metrics.score_of(metric, entry.meta.score, load))
        except OofkitError as error:
            unusable[entry.name] = str(error)
            return None

    is_stored = all(
        entry.meta.score and entry.meta.score.metric == metric.name for entry in entries
    )
    found = [row for row in (map if is_stored else threads.each)(standing, entries) if row]
    found.sort(key=lambda row: np.inf if row.score is None else -metric.sign * row.score)
    hidden = len(listing.entries) - len(entries)
    return Leaderboard(metric.name, found, hidden, unusable, _is_combined(listing))


def remove(store: Store, names: Sequence[Any]) -> Removed:
    """Delete models by name or glob, with their saved fold models. An unknown name stops it all."""
    before = store.scan()
    known = [*(entry.name for entry in before.entries), *before.unusable]
    doomed: dict[str, None] = {}
    for name in (getattr(name, "name", name) for name in names):
        exact = [other for other in known if name_key(other) == name_key(name)]
        if not (found := exact or [other for other in known if matches(other, name)]):
            raise unknown("model", name, known)
        doomed |= dict.fromkeys(found)
    for name in doomed:
        store.remove(name)
    after = Listing([entry for entry in before.entries if entry.name not in doomed], {})
    for hash in before.by_hash.keys() - after.by_hash.keys():
        shutil.rmtree(store.local / "models" / hash, ignore_errors=True)
    stale = [e.name for e in after.current if after.is_stale(e) and not before.is_stale(e)]
    return Removed(list(doomed), stale)


def _is_combined(listing: Listing) -> bool:
    newest = max(listing.current, key=lambda entry: entry.meta.created, default=None)
    return newest is not None and newest.meta.is_ensemble and not listing.is_stale(newest)


def _standing(listing: Listing, entry: Entry, score: Score) -> Standing:
    meta, folds = entry.meta, [value for value in score.folds if value is not None]
    return Standing(
        name=entry.name,
        score=score.value,
        spread=float(np.std(folds, ddof=1)) if len(folds) > 1 else None,
        kind=meta.kind,
        author=meta.author,
        tags=meta.tags,
        seconds=meta.seconds,
        fold_status=meta.fold_status,
        members=len(meta.members),
        stale=listing.is_stale(entry),
        hash=meta.hash,
    )
