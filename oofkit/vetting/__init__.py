"""Finding faults in predictions from the numbers alone."""

from oofkit.vetting.checks import blind_spots, vet
from oofkit.vetting.findings import CODES, FaultError, Finding

__all__ = ["CODES", "FaultError", "Finding", "blind_spots", "vet"]
