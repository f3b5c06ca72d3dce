"""Ready-made models for raw tables. Whatever learns from labels is a step of their pipelines."""

from oofkit.presets.assembly import Preset, build, get
from oofkit.presets.design import Design
from oofkit.presets.families import FAMILIES

NAMES = tuple(FAMILIES)

__all__ = ["FAMILIES", "NAMES", "Design", "Preset", "build", "get"]
