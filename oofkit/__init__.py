"""Stacking and blending for competitions, from out-of-fold predictions kept in Parquet."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oofkit.errors import OofkitError

if TYPE_CHECKING:
    from oofkit.competition import Competition, init, load
    from oofkit.competition.sharing import pull
    from oofkit.features.counts import CountEncoder
    from oofkit.features.target import TargetEncoder
    from oofkit.submission.averaging import average

__version__ = "0.1.0"
__all__ = [
    "Competition",
    "CountEncoder",
    "OofkitError",
    "TargetEncoder",
    "average",
    "init",
    "load",
    "pull",
]

_HOMES = {
    "Competition": "competition",
    "CountEncoder": "features.counts",
    "TargetEncoder": "features.target",
    "average": "submission.averaging",
    "init": "competition",
    "load": "competition",
    "pull": "competition.sharing",
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `oofkit --help` does not wait for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'oofkit' has no attribute {name!r}")
    return getattr(import_module(f"oofkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
