"""What a run reports."""

from dataclasses import dataclass

from oofkit.combining import Combined
from oofkit.display import Block, Result, Table
from oofkit.errors import count
from oofkit.submission import Submitted

OUT_OF_TIME = "It ran out of time."


@dataclass(frozen=True, repr=False)
class Finished(Result):
    """A run's ensemble and submission.

    Attributes
    ----------
    score
        The ensemble's cross-validated score.
    trained, skipped
        The models that this run added, and the reason against each that it gave up.
    interrupted
        Whether Ctrl-C ended it.
    """

    score: float | None
    seconds: float
    trained: list[str]
    skipped: dict[str, str]
    interrupted: bool
    ensemble: Combined
    submission: Submitted

    def blocks(self) -> list[Block]:
        opening = "Stopped early. Trained" if self.interrupted else "Trained"
        blocks: list[Block] = [
            f"{opening} {count(len(self.trained), 'model')} in {self.seconds:.0f} s. Another "
            "`oofkit run --time-limit SECONDS` goes on from here."
        ]
        if self.skipped:
            blocks += ["Skipped:", Table((), list(self.skipped.items()))]
        return [*blocks, *self.ensemble.blocks()[:-2], *self.submission.blocks()]
