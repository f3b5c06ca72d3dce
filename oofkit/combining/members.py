"""Choosing the members of an ensemble, and loading those that are sound."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from oofkit.errors import OofkitError, few, unknown
from oofkit.folds import Folds
from oofkit.store import Entry, Listing, Matrices
from oofkit.store.names import name_key

_CELLS_IN_FLOAT64 = 2_000_000
_OFFSET_FOR_FLOAT64 = 1000  # a target this many spreads from zero has few digits left in float32


def as_list(given: Any) -> list[Any]:
    """One thing, several or none, as a list."""
    if given is None:
        return []
    is_one = isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def matches(name: str, pattern: str) -> bool:
    return name_key(name) == name_key(pattern) or fnmatchcase(name_key(name), name_key(pattern))


def choose(listing: Listing, models: Any, tag: Any = None, author: Any = None) -> list[Entry]:
    """The models named, in that order, or else all base models. Tags and authors narrow them."""
    if models is None:
        entries = [entry for entry in listing.current if not entry.meta.is_ensemble]
    else:
        named = [entry for model in as_list(models) for entry in _named(listing, model)]
        entries = list({entry.name: entry for entry in named}.values())
    if not entries:
        faults = "".join(f" {reason}" for reason in list(listing.unusable.values())[:3])
        raise OofkitError(
            "There are no models to combine. Make some with `oofkit train lgbm linear`, or bring "
            f"them in with `oofkit add`.{faults}"
        )
    entries = _narrowed(entries, "tag", as_list(tag), [entry.meta.tags for entry in entries])
    return _narrowed(entries, "author", as_list(author), [[e.meta.author] for e in entries])


def precision(folds: Folds, members: int) -> type[np.floating[Any]]:
    """float32 halves the memory and the time, so it is used where those count and it suffices."""
    is_small = members * (folds.n_train + folds.n_test) * folds.task.width <= _CELLS_IN_FLOAT64
    if is_small or folds.task.is_classification:
        return np.float64 if is_small else np.float32
    is_offset = np.abs(folds.y.mean(axis=0)) > _OFFSET_FOR_FLOAT64 * folds.y.std(axis=0)
    return np.float64 if np.any(is_offset) else np.float32


def without(matrices: Matrices, names: Sequence[str]) -> Matrices:
    """The other members, moved up in place: a copy would double the memory."""
    kept = [index for index, entry in enumerate(matrices.entries) if entry.name not in names]
    for part in matrices.oof, matrices.test:
        for place, index in enumerate(kept):
            if place != index:
                part[place] = part[index]
    entries, count = [matrices.entries[index] for index in kept], len(kept)
    return Matrices(entries, matrices.oof[:count], matrices.test[:count], matrices.unusable)


def _named(listing: Listing, model: Any) -> list[Entry]:
    """A result finds its own model even if superseded. A glob takes ensembles only if it must."""
    if not isinstance(model, str):
        if not hasattr(model, "name"):
            raise OofkitError(
                "Models are given by name, or as what `train` or `combine` returned, not as a "
                f"{type(model).__name__}. For a stacker, pass it as `method=`."
            )
        found = listing.by_hash.get(getattr(model, "hash", ""))
        return [found] if found else _named(listing, model.name)
    exact = [entry for entry in listing.entries if name_key(entry.name) == name_key(model)]
    globbed = [entry for entry in listing.current if matches(entry.name, model)]
    if chosen := exact or [entry for entry in globbed if not entry.meta.is_ensemble] or globbed:
        return chosen
    for name, reason in listing.unusable.items():
        if matches(name, model):
            raise OofkitError(reason)
    raise unknown("model", model, (entry.name for entry in listing.current))


def _narrowed(
    entries: list[Entry], what: str, wanted: list[str], labels: Sequence[Sequence[str]]
) -> list[Entry]:
    known = sorted({label for own in labels for label in own if label})
    for pattern in wanted:
        if not any(matches(label, pattern) for label in known):
            raise OofkitError(
                f"None of these models has the {what} {pattern!r}. "
                + (f"Choose from: {few(known, 20)}." if known else f"They have no {what}s.")
            )
    return [
        entry
        for entry, own in zip(entries, labels, strict=True)
        if not wanted or any(matches(label, pattern) for label in own for pattern in wanted)
    ]
