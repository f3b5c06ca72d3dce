"""Taking in, checking and exchanging teammates' models."""

from oofkit.competition.workspace import Workspace


class Sharing(Workspace):
    """Taking in, checking and exchanging teammates' models."""
