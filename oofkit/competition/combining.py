"""Listing and combining the models in the store."""

from oofkit.competition.workspace import Workspace


class Combining(Workspace):
    """Listing and combining the models in the store."""
