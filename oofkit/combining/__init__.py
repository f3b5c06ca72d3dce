"""The second level. Combiners take arrays; only ``ensembles`` and ``members`` know the store."""

from oofkit.combining.combined import Combined
from oofkit.combining.crossfitting import Ensemble
from oofkit.combining.ensembles import Request, combine, stacker_path
from oofkit.combining.formula import apply_ensemble
from oofkit.combining.methods import NAMES, cross_fit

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
