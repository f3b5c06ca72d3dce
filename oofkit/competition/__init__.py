"""The thin front of the package. Each verb imports the layer that does its work when called."""

from oofkit.competition.front import Competition
from oofkit.competition.opening import init, load

__all__ = ["Competition", "init", "load"]
