"""The list of presets."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from oofkit.presets import estimators
from oofkit.presets.estimators import Goal
from oofkit.presets.views import Input


@dataclass(frozen=True)
class Family:
    """An algorithm: how it is made, what it takes, its default views, and any extra it needs."""

    make: Callable[[Goal], Any]
    takes: Input
    views: tuple[str, ...] = ()
    stops_early: bool = False
    package: str | None = None

    @property
    def is_installed(self) -> bool:
        return self.package is None or find_spec(self.package) is not None


FAMILIES = {
    "lgbm": Family(estimators.lgbm, "table", stops_early=True),
    "xgb": Family(estimators.xgb, "table", stops_early=True),
    "gbdt": Family(estimators.gbdt, "codes"),
    "rf": Family(estimators.rf, "codes"),
    "et": Family(estimators.et, "codes"),
    "ada": Family(estimators.ada, "codes"),
    "linear": Family(estimators.linear, "scaled", ("ramps",)),
    "svm": Family(estimators.svm, "scaled"),
    "kernel": Family(estimators.kernel, "scaled"),
    "knn": Family(estimators.knn, "scaled", ("stretched",)),
    "mlp": Family(estimators.mlp, "scaled"),
    "catboost": Family(estimators.catboost, "table", stops_early=True, package="catboost"),
    "realmlp": Family(estimators.realmlp, "scaled", package="pytabkit"),
    "tabm": Family(estimators.tabm, "scaled", ("ranks",), package="pytabkit"),
}
