"""The combiners by name, and combining arrays without a store."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oofkit import metrics
from oofkit.arrays import Floats
from oofkit.combining.auto import Auto
from oofkit.combining.crossfitting import Ensemble, fit_ensemble
from oofkit.combining.fixed import Fixed
from oofkit.combining.level import Method
from oofkit.combining.linear import Linear
from oofkit.combining.selection import Greedy, Hill
from oofkit.combining.spaces import Link
from oofkit.errors import OofkitError, unknown
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.task import PredictionKind

AVERAGES: dict[str, Link] = {"mean": "identity", "rank": "rank", "geometric": "log"}
NAMES = ("auto", *AVERAGES, "greedy", "hill", "linear")


def method_of(
    spec: Any,
    metric: Metric,
    weights: Sequence[float] | None = None,
    negative: bool = False,
    features: tuple[Any, Any] | None = None,
) -> Method:
    """The method that a name or an estimator stands for. Options that it lacks are refused."""
    name = spec if isinstance(spec, str) else "stacker"
    if isinstance(spec, str) and spec not in NAMES:
        raise unknown("method", spec, NAMES)
    for option, is_given, takers in (
        ("Weights", weights is not None, tuple(AVERAGES)),
        ("Negative weights", negative, ("hill",)),
        ("Features passed through", features is not None, ("stacker",)),
    ):
        if is_given and name not in takers:
            fitting = " or ".join(takers).replace("stacker", "given as a scikit-learn estimator")
            raise OofkitError(f"{option} do not go with {name}. They need the method {fitting}.")
    if name in AVERAGES:
        return Fixed(AVERAGES[name], None if weights is None else tuple(weights))
    if name == "stacker":
        return _stacker(spec, features)
    # Only selection can follow a function that is known by its scores alone.
    if name == "greedy" or (name == "auto" and metric.is_own and metric.reads != "labels"):
        return Greedy()
    return Hill(negative) if name == "hill" else Linear() if name == "linear" else Auto()


def cross_fit(
    metric: Metric,
    folds: Folds,
    oof: Floats,
    test: Floats | None = None,
    kinds: Sequence[PredictionKind] | None = None,
    method: Any = "auto",
    *,
    overwrite: bool = False,
) -> Ensemble:
    """Combine arrays ``(members, rows, width)``, with no vetting and no files.

    ``oof`` holds the validated rows. ``kinds`` is needed only if some members are margins or ranks.
    """
    test = oof[:, :0] if test is None else test
    kinds = kinds or [metrics.natural_kind(folds.task)] * len(oof)
    oof, test = (
        np.ascontiguousarray(a) if overwrite else np.array(a, order="C") for a in (oof, test)
    )
    chosen = method if hasattr(method, "space") else method_of(method, metric)
    return fit_ensemble(metric, folds, oof, test, kinds, chosen)


def _stacker(estimator: Any, features: tuple[Any, Any] | None) -> Method:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise OofkitError(
            f"A method is a name or a scikit-learn estimator such as Ridge(), not {estimator!r}."
        )
    from oofkit.combining.stacker import Stacker

    return Stacker(estimator, features)
