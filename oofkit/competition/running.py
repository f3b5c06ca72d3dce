"""The timed run."""

from oofkit.competition.workspace import Workspace


class Running(Workspace):
    """The timed run."""
