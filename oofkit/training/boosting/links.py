"""How a booster's sums become predictions, and predictions become sums to start from."""

from typing import Literal, TypeAlias

import numpy as np

from oofkit.arrays import Floats
from oofkit.metrics.calibration import expit, logit, softmax

Link: TypeAlias = Literal["identity", "logit", "softmax", "log"]


def to_output(link: Link, margin: Floats) -> Floats:
    if link == "log":
        return np.exp(margin)
    return expit(margin) if link == "logit" else softmax(margin) if link == "softmax" else margin


def to_margin(link: Link, output: Floats) -> Floats:
    if link == "identity":
        return output
    return logit(output) if link == "logit" else np.log(np.maximum(output, 1e-7))


def of_classes(n_classes: int) -> Link:
    return "identity" if not n_classes else "logit" if n_classes == 2 else "softmax"
