"""What the user says about files that are to be added, and the rows they must fit."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, get_args

from oofkit.errors import unknown
from oofkit.folds import Folds
from oofkit.task import PredictionKind


@dataclass(frozen=True)
class Options:
    """The options of :meth:`oofkit.Competition.add`, which describes them."""

    name: str | None = None
    id: str | None = None
    columns: tuple[str, ...] = ()
    kind: PredictionKind | None = None
    folds: Any = None
    other_folds: bool = False
    author: str | None = None
    tag: tuple[str, ...] = ()
    encoding: str | None = None

    @classmethod
    def of(cls, **given: Any) -> "Options":
        """Options as a user spells them, where one column or tag needs no list."""
        known = [field.name for field in fields(cls)]
        if wrong := sorted(given.keys() - known):
            raise unknown("option", wrong[0], known)
        if given.get("kind") not in (None, *get_args(PredictionKind)):
            raise unknown("kind", str(given["kind"]), get_args(PredictionKind))
        for name in "columns", "tag":
            value = given.get(name) or ()
            given[name] = (value,) if isinstance(value, str) else tuple(map(str, value))
        return cls(**given)


@dataclass(frozen=True)
class Home:
    """The store's folds, and what the user's own data says: its ids, and its order of rows."""

    folds: Folds
    id: str | None
    in_data_order: Callable[[], Folds]
