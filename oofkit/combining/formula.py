"""A fitted ensemble as it is stored in its file, and applied to new rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from oofkit.arrays import Floats
from oofkit.combining.crossfitting import Ensemble, encoded
from oofkit.combining.level import Blend, weighted_sum
from oofkit.combining.spaces import Space
from oofkit.errors import OofkitError
from oofkit.metrics.calibration import Calibration, margins
from oofkit.store import Meta
from oofkit.task import PredictionKind, Task


class Term(BaseModel):
    """A member's weight in each view, after a calibration if it is a margin or a rank."""

    weights: tuple[float, ...] = ()
    kind: PredictionKind
    calibration: Calibration | None = None


class Formula(BaseModel):
    """``Meta.combiner``. ``terms`` and each row of ``fold_weights`` follow ``Meta.members``."""

    method: str
    space: Space
    terms: list[Term]
    intercept: tuple[float, ...] | None = None
    fold_weights: list[list[float]] = []
    best: str = ""
    excluded: dict[str, str] = {}

    @classmethod
    def of(
        cls, ensemble: Ensemble, kinds: Sequence[PredictionKind], used: list[int], **known: Any
    ) -> "Formula":
        """With the members at the positions ``used`` only."""
        blend = ensemble.fitted if isinstance(ensemble.fitted, Blend) else None
        views = blend.weights.reshape(-1, len(kinds)).T if blend else np.empty((len(kinds), 0))
        if blend and blend.intercept is not None:
            known["intercept"] = blend.intercept.tolist()
        if ensemble.fold_weights is not None:
            known["fold_weights"] = ensemble.fold_weights[:, used].round(6).tolist()
        terms = [
            Term(
                weights=views[at].tolist(),
                kind=kinds[at],
                calibration=ensemble.calibrations.get(at),
            )
            for at in used
        ]
        return cls(space=ensemble.space, terms=terms, **known)


def apply_ensemble(
    meta: Meta, task: Task, members: Sequence[Floats], stacker: Any = None, features: Any = None
) -> Floats:
    """A stored ensemble's predictions, from those of ``meta.members`` on the same rows.

    Each member is ``(rows, width)``, of the kind that its own file holds. An ensemble made by a
    scikit-learn estimator needs that ``stacker`` as it was saved, and the rows' ``features``.
    """
    try:
        formula = Formula.model_validate(meta.combiner)
    except ValidationError as error:
        raise OofkitError(
            "This ensemble's file does not say how its members are combined. Combine them again."
        ) from error
    scaled = [
        term.calibration.apply(task, margins(task, pred, term.kind)) if term.calibration else pred
        for term, pred in zip(formula.terms, members, strict=True)
    ]
    values = encoded(formula.space, np.array(scaled, np.float64))
    if formula.method == "stacker":
        pred: Floats = stacker.predict(values, features)
        return pred
    weights = np.array([term.weights for term in formula.terms]).T.ravel()
    intercept = None if formula.intercept is None else np.array(formula.intercept)
    return formula.space.decode(task, weighted_sum(values, weights, intercept))
