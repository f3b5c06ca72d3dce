"""The list of candidates, and the trials that are made of them."""

import random
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from oofkit.errors import OofkitError, unknown
from oofkit.presets import FAMILIES, Design, build
from oofkit.presets.design import Problem
from oofkit.presets.views import VIEWS
from oofkit.store import Store
from oofkit.training import Job, Recipe

BUILT_IN = Path(__file__).with_name("candidates.toml")
TAG = "run"
_NAME = re.compile(r"run_(\w+)(?:-v(\d+))?(?:-x(\d+(?:\.\d+)?))?")


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    preset: str
    views: tuple[str, ...] = ()
    params: dict[str, Any] = Field(default_factory=dict)
    promise: float = Field(default=3.0, ge=0)
    always: bool = False


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    candidates: dict[str, _Entry] = Field(default_factory=dict)
    variations: dict[str, dict[str, list[Any]]] = Field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    design: Design
    promise: float
    always: bool
    variations: Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Trial:
    """One model to train. Its name says all about it, which is how a later run knows it."""

    candidate: Candidate
    variation: int = 0
    effort: float = 1.0

    @property
    def name(self) -> str:
        variation = f"-v{self.variation}" if self.variation else ""
        effort = f"-x{self.effort:g}" if self.effort != 1 else ""
        return f"run_{self.candidate.name}{variation}{effort}"

    @property
    def preset(self) -> str:
        return self.candidate.design.preset

    def job(self, store: Store, problem: Problem) -> Job:
        """The ordinary training job that it stands for."""
        design, seeds = replace(self.candidate.design, effort=self.effort), None
        if self.variation:
            rng = random.Random(f"{self.candidate.name} {self.variation}")
            drawn = {name: rng.choice(values) for name, values in self.candidate.variations.items()}
            design, seeds = (
                replace(design, params={**design.params, **drawn}),
                [rng.getrandbits(30)],
            )
        recipe = replace(Recipe.of_preset(build(design, problem)), seeds=seeds)
        return Job(store, self.name, recipe, problem.data, problem.metric, (TAG,), batch=problem)


def trial_named(name: str, candidates: Iterable[Candidate]) -> Trial | None:
    match = _NAME.fullmatch(name)
    for candidate in candidates:
        if match and match[1] == candidate.name:
            return Trial(candidate, int(match[2] or 0), float(match[3] or 1))
    return None


def read_candidates(own: Path | None, problem: Problem) -> list[Candidate]:
    """The candidates that are installed and that differ from each other on this table."""
    files = [_read(path) for path in (BUILT_IN, own) if path is not None]
    entries = {name: entry for file in files for name, entry in file.candidates.items()}
    variations = {preset: values for file in files for preset, values in file.variations.items()}
    found: list[Candidate] = []
    for name, entry in entries.items():
        views = tuple(view for view in entry.views if VIEWS[view](problem))
        design = Design(entry.preset, views, entry.params)
        is_new = all(design != other.design for other in found)
        if is_new and entry.promise and FAMILIES[entry.preset].is_installed:
            varied = variations.get(entry.preset, {})
            found.append(Candidate(name, design, entry.promise, entry.always, varied))
    return found


def _read(path: Path) -> _File:
    try:
        file = _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise _faulty(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (OSError, ValueError) as error:
        raise _faulty(path, str(error)) from error
    for name, entry in file.candidates.items():
        _check(name, entry, path)
    for preset, lists in file.variations.items():
        if preset not in FAMILIES:
            raise unknown("preset", preset, FAMILIES)
        if not all(lists.values()):
            raise _faulty(path, f"variations.{preset} has an empty list")
    return file


def _check(name: str, entry: _Entry, path: Path) -> None:
    if not re.fullmatch(r"\w{1,40}", name):
        raise _faulty(path, f"{name!r} is not a name of up to 40 letters, digits and '_'")
    if entry.preset not in FAMILIES:
        raise unknown("preset", entry.preset, FAMILIES)
    for view in entry.views:
        if view not in VIEWS:
            raise unknown("view", view, VIEWS)


def _faulty(path: Path, cause: str) -> OofkitError:
    return OofkitError(f"Cannot use the candidates in {path}: {cause}. {BUILT_IN} shows the form.")
