"""Metrics, each defined once."""

from oofkit.metrics.score import Score

__all__ = ["Score"]
