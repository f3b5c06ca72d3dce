"""LightGBM, XGBoost and CatBoost: early stopping that does not leak, and the fast path."""

from oofkit.training.boosting.groups import run

__all__ = ["run"]
