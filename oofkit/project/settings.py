"""``oofkit.toml``: where the data is and how to read it. It holds no seed, and no folds."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from oofkit import files
from oofkit.errors import OofkitError, unknown
from oofkit.store import Store
from oofkit.task import TaskKind

FILE = "oofkit.toml"
STORE = "artifacts"
_TOP = """\
# Written by `oofkit init`. A new metric counts at once; after any other edit, run
# `oofkit init` again. Paths start from the competition's folder.
"""

M = TypeVar("M", bound=BaseModel)


class Settings(BaseModel):
    """None leaves a setting to be worked out. An empty column name says that there is none."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    data: str | None = None
    train: str | None = None
    labels: str | None = None
    test: str | None = None
    sample: str | None = None
    encoding: str | None = None
    dates: Literal["dmy", "mdy"] | None = None
    id: str | None = None
    target: tuple[str, ...] | None = None
    task: TaskKind | None = None
    classes: tuple[str, ...] | None = None
    metric: str | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    side: tuple[str, ...] | None = None

    @field_validator("target", "classes", "side", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if isinstance(value, str):
            return tuple(part.strip() for part in value.split(",") if part.strip())
        return tuple(map(str, value)) if hasattr(value, "__iter__") else value

    @field_validator("id", "weight", "group", "time", "sample", "labels", mode="before")
    @classmethod
    def _none(cls, value: Any) -> Any:
        return "" if value == "none" else value

    @field_validator("task", mode="before")
    @classmethod
    def _unhyphenated(cls, value: Any) -> Any:
        return value.replace("-", "").lower() if isinstance(value, str) else value

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


def checked(kind: type[M], values: Mapping[str, Any], source: str = "") -> M:
    """``values`` as a model, or one message on the first that does not fit."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name, value = str(first["loc"][0]), first["input"]
        if first["type"] == "extra_forbidden":
            reason = str(unknown("setting", name, kind.model_fields))
        elif first["type"] == "literal_error":
            choices = first["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            reason = str(unknown(name, str(value), choices))
        else:
            reason = f"{name} is {value!r:.60}. {first['msg']}."
        raise OofkitError(source + reason) from error


def read_settings(root: Path, store: Store) -> Settings | None:
    """The competition's settings, unless the store has its own."""
    own = store.local / FILE
    path = own if own.is_file() else root / FILE
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError) as error:
        raise OofkitError(
            f"{path} cannot be read ({error}). Mend it, with forward slashes in paths, or delete "
            "it and run `oofkit init DATA` again."
        ) from error
    return checked(Settings, values, f"{path}: ")


def settings_path(root: Path, store: Store) -> Path:
    """Where changes go. A further store keeps its own, or they would upset the first store."""
    first, own = Store(root / STORE), store.local / FILE
    is_further = store.path.resolve() != first.path.resolve() and (
        first.folds_path.is_file() or not store.folds_path.is_file()
    )
    return own if own.is_file() or (is_further and (root / FILE).is_file()) else root / FILE


def write_settings(path: Path, settings: Settings) -> None:
    lines = [f"{name} = {_literal(value)}\n" for name, value in settings.given().items()]
    files.write_text(path, _TOP + "".join(lines))


def _literal(value: str | tuple[str, ...]) -> str:
    if isinstance(value, tuple) and len(value) == 1 and "," not in value[0]:
        value = value[0]
    # JSON's strings and lists are TOML's too, but for this one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
