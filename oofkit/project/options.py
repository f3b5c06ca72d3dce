"""What a user can tell ``init``."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypedDict

FilePath: TypeAlias = str | os.PathLike[str]

TABLES = ("train", "test", "sample", "labels")
SPLITTING = ("scheme", "folds", "repeats", "seed", "holdout", "gap", "folds_from")


class Options(TypedDict, total=False):
    """The keywords of :func:`oofkit.init`, which describes them. None means not given."""

    train: Any
    test: Any
    sample: Any
    labels: Any
    encoding: str | None
    dates: str | None
    id: str | None
    target: str | Sequence[str] | None
    task: str | None
    classes: str | Sequence[object] | None
    metric: str | Callable[..., Any] | None
    weight: str | None
    group: str | None
    time: str | None
    side: str | Sequence[str] | None
    scheme: str | None
    folds: int | None
    repeats: int | None
    seed: int | None
    holdout: float | None
    gap: str | float | None
    folds_from: Any
