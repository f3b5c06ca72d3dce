"""Columns that predict something well, but not what they are said to."""

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import TINY, Candidate, Panel


def wrong_class(panel: Panel, member: Candidate) -> Suspicion | None:
    """Predictions that fall as the label rises, by more than luck allows."""
    skill = panel.skill(member)
    if skill > -0.05:
        return None
    shapes = panel.shapes[0]
    if skill > -5 * max(panel.standard_error(shapes[member.index] * shapes[-1]), _luck(panel)):
        return None
    evidence = f"its correlation with the labels is {skill:.2f}"
    return Suspicion("wrong-class", Weight.LIKELY, evidence)


def class_order(panel: Panel, member: Candidate) -> Suspicion | None:
    """Two columns that do clearly better in each other's place. Any wrong order has such a pair."""
    width = panel.task.width
    if width == 1:
        return None
    pred, labels = (panel.shapes[0][row].reshape(-1, width) for row in (member.index, -1))
    pred, labels = _standard(pred), _standard(labels)
    correlation = pred.T @ labels / len(pred)
    own = np.diag(correlation)
    gain = correlation + correlation.T - own - own[:, None]
    if panel.task.is_classification:  # a class of a few rows correlates with anything
        common = panel.labels.mean * len(pred) >= 10
        gain *= np.outer(common, common)
    a, b = sorted(np.unravel_index(gain.argmax(), gain.shape))
    products = (pred[:, a] - pred[:, b]) * (labels[:, b] - labels[:, a])
    if gain[a, b] < max(0.05, 5 * panel.standard_error(products)):
        return None
    first, second = panel.task.outputs[a], panel.task.outputs[b]
    evidence = (
        f"its columns for {first} and {second} correlate with their own labels at {own[a]:.2f} "
        f"and {own[b]:.2f}, and with each other's at {correlation[a, b]:.2f} and "
        f"{correlation[b, a]:.2f}"
    )
    return Suspicion("class-order", Weight.LIKELY, evidence)


def _luck(panel: Panel) -> float:
    """The standard error of a correlation between unrelated columns."""
    return float(len(panel.rows) ** -0.5)


def _standard(centred: Floats) -> Floats:
    standard: Floats = centred / np.sqrt(
        np.einsum("ij,ij->j", centred, centred) / len(centred) + TINY
    )
    return standard
