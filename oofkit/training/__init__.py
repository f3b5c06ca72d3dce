"""Fitting base models on the folds."""

from oofkit.training.fitting import fit
from oofkit.training.job import Job
from oofkit.training.recipe import Budget, OutOfTimeError, Recipe
from oofkit.training.results import Trained, Unfinished

__all__ = ["Budget", "Job", "OutOfTimeError", "Recipe", "Trained", "Unfinished", "fit"]
