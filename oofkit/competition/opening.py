"""Starting a competition, and opening it again."""

from pathlib import Path
from typing import Any

from oofkit.competition.front import Competition
from oofkit.store import Store


def init(*args: Any, **options: Any) -> Competition:
    raise NotImplementedError


def load(
    path: str | Path = ".", *, store: str | Path | None = None, metric: Any = None
) -> Competition:
    return Competition(Path(path), Store(Path(store or Path(path) / "artifacts")), metric)
