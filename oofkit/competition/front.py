"""The object that users hold."""

from oofkit.competition.combining import Combining
from oofkit.competition.reporting import Reporting
from oofkit.competition.running import Running
from oofkit.competition.sharing import Sharing
from oofkit.competition.submitting import Submitting
from oofkit.competition.training import Training


class Competition(Running, Training, Combining, Sharing, Submitting, Reporting):
    """One competition: its data, its folds and the models in its store.

    Get one from :func:`oofkit.init` the first time, and from :func:`oofkit.load` after that.
    """
