"""What ``combine`` is asked to do, and the refusals that need no predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oofkit.combining.members import choose
from oofkit.errors import OofkitError, count, few
from oofkit.store import Entry, Listing
from oofkit.store.names import check_name, name_key


@dataclass(frozen=True)
class Request:
    """The arguments of :meth:`oofkit.Competition.combine`."""

    models: Any = None
    method: Any = "auto"
    name: str = "ensemble"
    tag: Any = None
    author: Any = None
    keep: Any = ()
    weights: Mapping[str, float] | Sequence[float | str] | None = None
    negative: bool = False
    features: tuple[Any, Any] | None = None

    @property
    def spec(self) -> Any:
        """Given weights make the default method a mean."""
        is_default = isinstance(self.method, str) and self.method == "auto"
        return "mean" if self.weights is not None and is_default else self.method

    @property
    def method_name(self) -> str:
        return self.spec if isinstance(self.spec, str) else "stacker"


def asked_for(listing: Listing, request: Request) -> tuple[list[Entry], dict[str, float]]:
    """The members, and the weights that were given for them."""
    check_name(request.name)
    models, weights = request.models, request.weights
    if isinstance(weights, Mapping) and models is None:
        models = list(weights)
    entries = choose(listing, models, request.tag, request.author)
    _check_name_is_free(listing, entries, request.name)
    if weights is None:
        return entries, {}
    if isinstance(weights, Mapping):
        by_key = {name_key(name): weight for name, weight in weights.items()}
        weights = [by_key[key] for entry in entries if (key := name_key(entry.name)) in by_key]
    if len(weights) != len(entries) or models is None:
        raise OofkitError(
            f"There are {count(len(weights), 'weight')} for {count(len(entries), 'model')} "
            f"({few((entry.name for entry in entries), 5)}). Name the models, and give one weight "
            "for each in the same order."
        )
    return entries, {e.name: weight for e, weight in zip(entries, summable(weights), strict=True)}


def _check_name_is_free(listing: Listing, members: list[Entry], name: str) -> None:
    for entry in listing.current:
        if name_key(entry.name) == name_key(name) and (
            entry in members or not entry.meta.is_ensemble
        ):
            role = "one of the members" if entry.meta.is_ensemble else "a base model"
            raise OofkitError(
                f"{entry.name} is {role}, so the ensemble cannot take its name. Give it another "
                "with `--name`."
            )


def summable(weights: Sequence[float | str]) -> list[float]:
    try:
        numbers = [float(weight) for weight in weights]
    except (TypeError, ValueError):
        numbers = []
    if not 0 < sum(numbers) < np.inf:
        raise OofkitError(
            f"The weights ({few(weights, 5)}) must be finite numbers with a sum above 0, "
            "as in 2,1,1."
        )
    return numbers
