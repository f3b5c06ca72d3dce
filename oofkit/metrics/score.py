"""A cross-validated score, as it is stored beside the predictions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """How well out-of-fold predictions do.

    Attributes
    ----------
    metric
        The metric's name.
    value
        The score over all validated rows, or None where it is undefined.
    folds
        The score of each fold of the first repeat.
    decision
        Thresholds or cut points fitted on all validated rows, where the metric needs labels.
        ``value`` and ``folds`` use ones that were fitted without the rows they decide.
    """

    metric: str
    value: float | None
    folds: tuple[float | None, ...] = ()
    decision: tuple[float, ...] = ()
