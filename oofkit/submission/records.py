"""The record of submissions: a small file for each, under ``local/``, so that none needs a lock."""

import hashlib
import math
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Real
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from oofkit import files
from oofkit.display import Block, Command, Result, Table
from oofkit.errors import OofkitError
from oofkit.metrics import Metric
from oofkit.progress import note
from oofkit.store import Store
from oofkit.store.names import name_key
from oofkit.submission.building import score_of
from oofkit.submission.choosing import ModelRef, named_model


class Record(BaseModel):
    """One submission. ``hash`` is its model's or, for an average of files, its own."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    name: str
    hash: str = Field(pattern="^[0-9a-f]{64}$")
    metric: str
    score: float | None = None
    leaderboard: float | None = None
    file: str = ""
    averaged: dict[str, float] = Field(default_factory=dict)
    written: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def label(self) -> str:
        """The name by which ``submission`` finds this very model, even after retraining."""
        return self.name if self.averaged else f"{self.name.partition('@')[0]}@{self.hash[:8]}"

    def answers_to(self, name: ModelRef) -> bool:
        if not isinstance(name, str | os.PathLike):
            return getattr(name, "hash", None) == self.hash
        known = self.name, self.label, self.file, Path(self.file).name
        return name_key(str(Path(name))) in map(name_key, known)


def read_records(store: Store) -> list[Record]:
    """Every submission, oldest first. One that was written to several files counts once."""
    merged: dict[tuple[str, str], Record] = {}
    for record in _every_file(store):
        key = record.hash, record.metric
        merged[key] = _with_score_of(merged.pop(key, None), record)
    return list(merged.values())


def remember(store: Store, record: Record) -> None:
    """Keep a record. Writing a submission again keeps the score that was noted for it."""
    key = hashlib.sha256(ascii((record.hash, record.metric, record.file)).encode()).hexdigest()
    path = store.local / "submissions" / f"{key[:16]}.json"
    files.write_text(path, _with_score_of(_read(path), record).model_dump_json(indent=2))


def _every_file(store: Store) -> list[Record]:
    records = filter(None, map(_read, (store.local / "submissions").glob("*.json")))
    return sorted(records, key=lambda record: record.written)


def _read(path: Path) -> Record | None:
    try:
        return Record.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):  # one damaged record never hides the others
        return None


def _with_score_of(earlier: Record | None, record: Record) -> Record:
    if earlier is None or record.leaderboard is not None:
        return record
    return record.model_copy(update={"leaderboard": earlier.leaderboard})


def keep(store: Store, record: Record) -> None:
    """Remember a submission. A store that cannot be written to still gives its submission."""
    try:
        remember(store, record)
    except OofkitError as error:
        note(f"The submission is written, but there is no record of it. {error}")


def note_score(store: Store, metric: Metric, name: ModelRef | None, leaderboard: float) -> None:
    """Put a leaderboard score on the latest submission of that name, or else on that model."""
    if not isinstance(leaderboard, Real) or not math.isfinite(leaderboard):
        raise OofkitError(f"A leaderboard score is a finite number, not {leaderboard!r}.")
    records = _every_file(store)
    if named := [record for record in records if name is None or record.answers_to(name)]:
        record = named[-1]
    elif name is None:
        raise OofkitError("No submission has been written yet. Write one with `oofkit submission`.")
    else:  # its file may have been written elsewhere, as by a teammate or a notebook
        entry = named_model(store, name)
        score = score_of(metric, store.read(entry)).value
        record = Record(name=entry.name, hash=entry.meta.hash, metric=metric.name, score=score)
    for same in [each for each in records if each.hash == record.hash] or [record]:
        remember(store, same.model_copy(update={"leaderboard": float(leaderboard)}))


@dataclass(frozen=True, repr=False)
class Submissions(Result):
    """The submissions written so far, oldest first."""

    submissions: list[Record]

    def to_dict(self) -> dict[str, object]:
        rows = [{"label": r.label, **r.model_dump(mode="json")} for r in self.submissions]
        return {"submissions": rows}

    def blocks(self) -> list[Block]:
        if not self.submissions:
            return ["No submission has been written yet. Write one:", Command("oofkit submission")]
        return [
            *map(self._table, dict.fromkeys(record.metric for record in self.submissions)),
            "`oofkit submission NAME@HASH` builds one again, and `oofkit report` plots the "
            "cross-validated (CV) scores against the leaderboard's (LB).",
        ]

    def _table(self, metric: str) -> Table:
        rows = [
            (r.label, r.score, r.leaderboard, _when(r), Path(r.file).name)
            for r in self.submissions
            if r.metric == metric
        ]
        return Table(("submission", f"CV {metric}", "LB", "written", "file"), rows)


def _when(record: Record) -> str:
    return record.written.astimezone().strftime("%m-%d %H:%M")
