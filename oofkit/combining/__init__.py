"""The second level. Combiners take arrays; ``ensembles`` takes them from a store."""

from oofkit.combining.combined import Combined
from oofkit.combining.crossfitting import Ensemble
from oofkit.combining.ensembles import combine, stacker_path
from oofkit.combining.formula import apply_ensemble
from oofkit.combining.methods import NAMES, cross_fit
from oofkit.combining.request import Request

__all__ = [
    "NAMES",
    "Combined",
    "Ensemble",
    "Request",
    "apply_ensemble",
    "combine",
    "cross_fit",
    "stacker_path",
]
