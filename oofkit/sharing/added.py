"""What ``add`` reports."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from oofkit.display import Block, Command, Result, Table
from oofkit.errors import count, few
from oofkit.sharing.checking import findings_blocks
from oofkit.store import Entry
from oofkit.vetting import Finding


@dataclass(frozen=True)
class Model:
    """A model that went in. ``oof`` and ``test`` say what was read for each."""

    name: str
    hash: str
    score: float | None
    kind: str
    folds: str
    oof: str
    test: str

    @classmethod
    def of(cls, entry: Entry, oof: str, test: str) -> "Model":
        meta = entry.meta
        score = meta.score.value if meta.score else None
        return cls(entry.name, meta.hash, score, meta.kind, meta.fold_status, oof, test)

    @property
    def source(self) -> str:
        read_as = "" if self.kind in ("probability", "value") else f"; read as {self.kind}s"
        return self.oof if self.oof == self.test else f"{self.oof} + {self.test}{read_as}"


@dataclass(frozen=True, repr=False)
class Added(Result):
    """The outcome of ``add``.

    Attributes
    ----------
    added
        The models that are new to the store.
    present
        For each model that was here already, its name in the store.
    refused, skipped
        The reason against each file or model with a fault, and each file that holds no model.
    findings
        The faults of the models that were added or refused.
    blind_spots
        What could not be checked among so few models.
    """

    metric: str
    added: list[Model]
    present: dict[str, str]
    refused: dict[str, str]
    skipped: dict[str, str]
    findings: list[Finding]
    blind_spots: str

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.added]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        if self.added:
            rows = [(model.name, model.score, model.folds) for model in self.added]
            blocks += [f"Added {count(len(rows), 'model')}."]
            blocks += [Table(("model", self.metric, "folds"), rows)]
            blocks += listed("Read as OOF + test", {m.name: m.source for m in self.added}, True)
        if self.present:
            blocks += [f"Already in the store: {few(self.present.values(), 20)}."]
        blocks += [*listed("Skipped", self.skipped), *listed("Refused", self.refused)]
        blocks += findings_blocks([f for f in self.findings if f.member in self.names])
        blocks += [self.blind_spots] if self.blind_spots and self.added else []
        return [*blocks, "Next:", Command("oofkit combine")]


def listed(title: str, reasons: Mapping[str, str], always_named: bool = False) -> list[str]:
    """Names under a title, with each reason given once. A reason may start with its own name."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[reason].append(name)
    lines = [
        f"- {few(group, 6)}: {reason}"
        if always_named or not reason.startswith((f"{group[0]} ", f"{group[0]}:"))
        else f"- {reason}"
        for reason, group in names.items()
    ]
    return ["\n".join([f"{title}:", *lines])] if lines else []
