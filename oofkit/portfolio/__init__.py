"""From a competition to a submission in one call, within a time limit if there is one."""

from oofkit.portfolio.finished import Finished
from oofkit.portfolio.running import Order, run

__all__ = ["Finished", "Order", "run"]
