"""Which model a submission or a report is of, and where its file may go."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, TypeAlias

from oofkit.errors import OofkitError, count, few
from oofkit.store import Entry, Listing, Store
from oofkit.store.names import name_key


class Named(Protocol):
    """What ``train``, ``record`` and ``combine`` return."""

    @property
    def name(self) -> str: ...


ModelRef: TypeAlias = str | Named


def latest_ensemble(listing: Listing) -> Entry | None:
    ensembles = (entry for entry in listing.current if entry.meta.is_ensemble)
    return max(ensembles, key=lambda entry: entry.meta.created, default=None)


def default_model(listing: Listing) -> Entry:
    """The latest ensemble, or the only model."""
    names = [entry.name for entry in listing.current]
    if entry := latest_ensemble(listing):
        return entry
    if len(names) == 1:
        return listing.current[0]
    if names:
        raise OofkitError(
            f"There is no ensemble yet. Make one with `oofkit combine`, or name one of the "
            f"{count(len(names), 'model')} ({few(names, 5)})."
        )
    raise OofkitError("There are no models yet. Make one with `oofkit train lgbm`.")


def named_model(store: Store, model: ModelRef) -> Entry:
    """A model by name. A result, or ``NAME@HASH``, finds it even after its name was taken again."""
    name = model if isinstance(model, str) else getattr(model, "name", None)
    if not isinstance(name, str):
        raise OofkitError(
            f"Give a model's name, or what `train` or `combine` returned, not a "
            f"{type(model).__name__}."
        )
    stem, _, suffix = name.partition("@")
    digest = getattr(model, "hash", None) or suffix.lower()
    if not re.fullmatch("[0-9a-f]{4,64}", digest):
        return store.find(name)
    same = [entry for entry in store.scan().entries if entry.meta.hash.startswith(digest)]
    if not same:
        raise OofkitError(
            f"The model {stem}@{digest[:8]} is not in the store: it was removed, or its file is "
            "damaged. `oofkit list` shows the ones that are."
        )
    return min(same, key=lambda entry: (name_key(entry.name) != name_key(stem), entry.superseded))


def check_output(path: Path, inputs: Iterable[Path]) -> Path:
    """The path, unless writing it would destroy one of ``inputs``."""
    if path.is_dir():
        raise OofkitError(f"{path} is a folder. Give the name of a file to write, with -o.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise OofkitError(
            f"{path} is one of the files that oofkit reads, and writing would destroy it. Choose "
            "another name with -o."
        )
    return path
