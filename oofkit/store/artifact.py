"""One model's predictions, with what is known about them."""

import getpass
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue

from oofkit.arrays import Floats
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.metrics import Score
from oofkit.store.fingerprints import fingerprints, prediction_hash
from oofkit.store.parquet import Header
from oofkit.task import PredictionKind

FoldStatus: TypeAlias = Literal["verified", "unknown", "different"]
_SHA256 = "^[0-9a-f]{64}$"


class Member(BaseModel):
    """A model inside an ensemble. ``weight`` is None under a stacker that has no weights."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    name: str
    hash: str = Field(pattern=_SHA256)
    weight: float | None = None


class Meta(Header):
    """A model file's metadata. ``docs/format.md`` describes each field."""

    file: Literal["model"] = "model"
    hash: str = Field(pattern=_SHA256)
    columns: tuple[str, ...]
    classes: tuple[str, ...] = ()
    kind: PredictionKind
    fold_status: FoldStatus = "verified"
    test_from: Literal["fold mean", "refit", "members", "unknown"] = "fold mean"
    score: Score | None = None
    created: AwareDatetime
    author: str = ""
    tags: tuple[str, ...] = ()
    estimator: str = ""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    seconds: float | None = None
    members: tuple[Member, ...] = ()
    combiner: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def is_ensemble(self) -> bool:
        return bool(self.members)


@dataclass(frozen=True, eq=False, repr=False)
class Artifact:
    """A (``oof``) and B (``test``), each ``(rows, width)`` in the row order of ``folds``.

    ``oof`` is NaN in the rows that are never validated.
    """

    folds: Folds
    oof: Floats
    test: Floats
    meta: Meta

    @classmethod
    def of(
        cls, folds: Folds, oof: Floats, test: Floats, kind: PredictionKind, **meta: Any
    ) -> "Artifact":
        """Check and fingerprint new predictions. ``meta`` sets the other fields of ``Meta``."""
        dtype = np.float32 if oof.dtype == test.dtype == np.float32 else np.float64
        oof, test = oof.astype(dtype, copy=False), test.astype(dtype, copy=False)
        check_predictions(folds, oof, test, kind)
        if not folds.validated.all():
            oof = np.where(folds.validated[:, None], oof, dtype(np.nan))
        prints = fingerprints(folds)
        known = {
            "data_fingerprint": prints.data,
            "folds_fingerprint": prints.folds,
            "hash": prediction_hash(folds, oof, test),
            "columns": folds.task.columns,
            "classes": folds.task.classes,
            "kind": kind,
            "created": datetime.now(UTC),
            "author": _author(),
        }
        return cls(folds, oof, test, Meta.model_validate(known | meta))

    def with_meta(self, **changes: Any) -> "Artifact":
        """The same predictions with some metadata changed, such as the ``score``."""
        meta = Meta.model_validate(dict(self.meta) | changes)
        return Artifact(self.folds, self.oof, self.test, meta)


def check_predictions(folds: Folds, oof: Floats, test: Floats, kind: PredictionKind) -> None:
    """Refuse predictions of the wrong shape, and numbers that cannot be predictions."""
    for what, values, ids in ("out-of-fold", oof, folds.train_ids), ("test", test, folds.test_ids):
        expected = (len(ids), folds.task.width)
        if values.shape != expected:
            raise OofkitError(
                f"The {what} predictions have the shape {values.shape}, and this "
                f"{folds.task.kind} task needs {expected}: one row for each id, and the "
                f"columns {few(folds.task.columns, 5)}."
            )
        # Rounding takes a blend of probabilities a little past 1.
        low, high = (-1e-6, 1 + 1e-6) if kind == "probability" else (-1e38, 1e38)
        if not values.size or low <= float(values.min()) <= float(values.max()) <= high:
            continue
        bad = ~((values >= low) & (values <= high)).all(axis=1)
        rows = np.flatnonzero(bad & folds.validated if values is oof else bad)
        if len(rows):
            where = f"{count(len(rows), 'row')} (id {few(ids.take(rows[:4]).to_pylist())})"
            raise OofkitError(_bad_values(what, where, values[rows], kind))


def _bad_values(what: str, where: str, values: Floats, kind: PredictionKind) -> str:
    if np.isnan(values).any():
        return (
            f"The {what} predictions are missing (NaN) in {where}. Check that every row was "
            "predicted, and that the model did not diverge."
        )
    if kind == "probability" and np.isfinite(values).all():
        return (
            f"The {what} probabilities are outside 0 to 1 in {where}. Give probabilities, or "
            "say that these are scores."
        )
    return (
        f"The {what} predictions are infinite or beyond 1e38 in {where}. Look for an overflow or "
        "a division by zero in the model or in a target transform."
    )


def _author() -> str:
    try:
        return os.environ.get("OOFKIT_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # a container may run as a user that has no name
        return ""
