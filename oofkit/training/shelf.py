"""Checkpoints: the finished parts of a model, in a folder that any number of processes share."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from oofkit import files
from oofkit.arrays import Array
from oofkit.progress import note
from oofkit.store import sealed
from oofkit.training.fold_model import FoldModel, Outcome
from oofkit.training.plan import Part


@dataclass
class Shelf:
    """Predictions are plain arrays, so those from another machine are safe to read. Without a
    folder, nothing is written."""

    folder: Path | None
    keep_models: bool = False
    outcomes: dict[Part, Outcome] = field(default_factory=dict)

    def put(self, part: Part, outcome: Outcome, model: FoldModel | None = None) -> None:
        if model is not None:
            self.keep(part.name, model)
        if not outcome.cut_short:
            facts = {name: getattr(outcome, name) for name in ("seconds", "rounds", "importances")}
            self.save(part.name, facts, valid=outcome.valid, test=outcome.test)
        self.outcomes[part] = outcome

    def has(self, part: Part) -> bool:
        if part not in self.outcomes and (found := self.load(part.name)):
            self.outcomes[part] = Outcome(**found)
        return part in self.outcomes

    def keep(self, name: str, model: object) -> None:
        if self.folder is None or not self.keep_models:
            return
        try:
            payload = cloudpickle.dumps(model)
        except Exception as error:
            self.keep_models = False
            note(f"The fitted models cannot be saved ({error}), so `predict` cannot use them.")
        else:
            sealed.write_bytes(self.folder / f"{name}.model", payload)

    def save(self, name: str, facts: Mapping[str, Any], **arrays: Array) -> None:
        if self.folder is None:
            return
        path = self.folder / f"{name}.npz"
        text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
        contents: dict[str, Any] = {"facts": text, **arrays}
        # Not flushed to the disk: a zip has checksums, and a spoilt part is only trained again.
        with files.draft_of(path) as draft:
            with draft.open("wb") as file:
                np.savez(file, **contents)
            draft.replace(path)

    def load(self, name: str) -> dict[str, Any] | None:
        """The facts and arrays saved under a name, unless they are missing or damaged."""
        if self.folder is None:
            return None
        try:
            with zipfile.ZipFile(self.folder / f"{name}.npz") as archive:
                if archive.testzip():
                    return None
                arrays = {
                    Path(member).stem: np.lib.format.read_array(archive.open(member))
                    for member in archive.namelist()
                }
            facts: dict[str, Any] = json.loads(arrays.pop("facts").tobytes())
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        return facts | arrays
