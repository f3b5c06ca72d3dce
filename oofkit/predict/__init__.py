"""Saved models applied to new rows."""

from oofkit.predict.levels import Predictor
from oofkit.predict.predicted import Predicted

__all__ = ["Predicted", "Predictor"]
