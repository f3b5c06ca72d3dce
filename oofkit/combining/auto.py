"""The default combiner."""

from oofkit.combining.linear import Linear


def Auto() -> Linear:
    return Linear(negative=False)
