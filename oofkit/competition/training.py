"""Fitting base models, and applying them to new rows."""

from oofkit.competition.workspace import Workspace


class Training(Workspace):
    """Fitting base models, and applying them to new rows."""
