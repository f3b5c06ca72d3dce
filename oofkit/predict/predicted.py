"""What ``predict`` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from oofkit.arrays import Floats
from oofkit.display import Block, Result
from oofkit.errors import count


@dataclass(frozen=True, repr=False)
class Predicted(Result):
    """``values`` is ``(rows, width)``, as a model file would hold it: before any thresholds."""

    name: str
    hash: str
    path: Path
    rows: int
    form: str
    values: Floats = field(repr=False)

    def blocks(self) -> list[Block]:
        return [f"Wrote {self.path}: {self.name}'s {self.form} for {count(self.rows, 'row')}."]
