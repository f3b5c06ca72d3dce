"""Fold schemes: pure functions from labels, groups and times to the fold of each row."""

from oofkit.schemes.plan import NAMES, Assignment, Plan, assign, numbered
from oofkit.schemes.shuffled import strata_of

__all__ = ["NAMES", "Assignment", "Plan", "assign", "numbered", "strata_of"]
