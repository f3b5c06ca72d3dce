"""Comparing models and explaining the ensemble."""

from oofkit.competition.workspace import Workspace


class Reporting(Workspace):
    """Comparing models and explaining the ensemble."""
