"""Submitting a stored model: the file, its record, and the line that uploads it."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from oofkit.display import Block, Command, Result, number
from oofkit.errors import count
from oofkit.layout import Form
from oofkit.metrics import Metric
from oofkit.progress import note
from oofkit.store import Store
from oofkit.submission.building import write
from oofkit.submission.cautions import cautions
from oofkit.submission.choosing import ModelRef, default_model, named_model
from oofkit.submission.records import Record, keep

_HOLDS = {"top-k": "the likeliest labels"}


@dataclass(frozen=True, repr=False)
class Submitted(Result):
    """A submission that was written. ``score`` is the cross-validated one of its model."""

    name: str
    hash: str
    path: Path
    rows: int
    form: Form
    metric: str
    score: float | None
    notes: tuple[str, ...]
    command: str

    def blocks(self) -> list[Block]:
        score = "" if self.score is None else f" (CV {self.metric} {number(self.score)})"
        holds = f"{count(self.rows, 'row')} of {_HOLDS.get(self.form, self.form)}"
        return [
            "\n".join([f"Wrote {self.path}: {holds} from {self.name}{score}.", *self.notes]),
            *next_steps(self.command, self.name),
        ]


def submit(
    store: Store, metric: Metric, model: ModelRef | None, path: Path, slug: str | None
) -> Submitted:
    """Write and remember the submission of a model, by default of the latest ensemble."""
    listing = store.scan()
    if model is None:
        for reason in listing.unusable.values():  # one of them may have been the latest ensemble
            note(f"Passed over: {reason}")
    entry = default_model(listing) if model is None else named_model(store, model)
    written = write(path, store.read(entry), metric)
    name, digest, score = entry.name, entry.meta.hash, written.score.value
    record = Record(name=name, hash=digest, metric=metric.name, score=score, file=str(path))
    keep(store, record)
    message = record.label + ("" if score is None else f" CV {number(score)}")
    notes = (*written.steps, *cautions(listing, entry))
    command = kaggle_line(slug, path, message)
    return Submitted(
        name, digest, path, written.rows, written.form, metric.name, score, notes, command
    )


def kaggle_line(slug: str | None, path: Path, message: str) -> str:
    """The command that uploads a file. A stranger's model name cannot add to it, in any shell.

    >>> print(kaggle_line("titanic", Path("sub.csv"), 'a"; $(b)'))
    kaggle competitions submit -c titanic -f sub.csv -m "a__ __b_"
    """
    plain = re.sub(r"[^\w@.,+ -]", "_", message)
    return (
        f"kaggle competitions submit -c {quoted(slug or 'COMPETITION')} -f {quoted(str(path))} "
        f'-m "{plain}"'
    )


def next_steps(command: str, name: str | None) -> list[Block]:
    """``name`` is None for a submission of which no record is kept."""
    upload: list[Block] = ["Upload it:", Command(command)]
    if name is None:
        return upload
    return [*upload, "Then note its score:", Command(f"oofkit note {quoted(name)} --lb SCORE")]


def quoted(word: str) -> str:
    safe = shlex.quote(word)
    # Single quotes mean nothing to cmd.exe, and no name on Windows has a double one.
    return f'"{word}"' if os.name == "nt" and safe != word else safe
