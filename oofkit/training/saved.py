"""What is kept locally of a finished model, in a folder named for its hash."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from oofkit import files
from oofkit.store import Store, sealed
from oofkit.training.fold_model import FoldModel, Outcome
from oofkit.training.matrix import Matrix
from oofkit.training.plan import Part
from oofkit.training.priors import Source


@dataclass(frozen=True, eq=False)
class Manifest:
    """What a model needs besides its fits.

    ``sample`` has the columns that it takes, and ``table`` those of the competition. Neither has
    any rows.
    """

    parts: list[Part]
    refit: bool
    sample: Matrix
    table: Matrix
    own_features: bool
    stack_on: list[Source]
    margin: Source | None


class Saved:
    def __init__(self, store: Store, hash: str) -> None:
        self.folder = store.local / "models" / hash

    def has_all(self, parts: Iterable[Part]) -> bool:
        return all((self.folder / f"{part.name}.model").exists() for part in parts)

    def made_by(self, key: str) -> bool:
        return (self.folder / f"{key}.key").exists()

    def receive(self, checkpoints: Path, importances: Mapping[str, float], key: str | None) -> None:
        """Take over the fitted models. A kill at any point leaves this safe to do again."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in sorted(checkpoints.glob("*.model")):
            with suppress(FileNotFoundError):  # another process is finishing the same model
                path.replace(self.folder / path.name)
        if importances:
            with files.draft_of(path := self.folder / "importances.json") as draft:
                draft.write_text(json.dumps(importances), encoding="utf-8")
                draft.replace(path)
        if key:
            (self.folder / f"{key}.key").touch()
        shutil.rmtree(checkpoints, ignore_errors=True)

    def importances(self) -> dict[str, float]:
        with suppress(OSError, ValueError):
            return dict(json.loads((self.folder / "importances.json").read_bytes()))
        return {}

    def manifest(self, trust: bool) -> Manifest:
        manifest: Manifest = sealed.read(self.folder / "manifest.model", trust)
        return manifest

    def model(self, part: Part, trust: bool) -> FoldModel:
        model: FoldModel = sealed.read(self.folder / f"{part.name}.model", trust)
        return model


def mean_importances(outcomes: Iterable[Outcome]) -> dict[str, float]:
    """Each feature's share, largest first."""
    totals: Counter[str] = Counter()
    for outcome in outcomes:
        totals.update(outcome.importances)
    whole = totals.total()
    return {name: value / whole for name, value in totals.most_common()}
