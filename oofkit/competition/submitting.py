"""Writing, checking and remembering submissions."""

from oofkit.competition.workspace import Workspace


class Submitting(Workspace):
    """Writing, checking and remembering submissions."""
