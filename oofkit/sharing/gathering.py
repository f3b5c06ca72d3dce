"""From the paths that the user gave to everything that is in them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from oofkit import threads
from oofkit.progress import track
from oofkit.sharing.artifacts import read_artifact
from oofkit.sharing.naming import Part, words
from oofkit.sharing.options import Home, Options
from oofkit.sharing.reading import Haul, Origin, read
from oofkit.store import Artifact
from oofkit.tables import TABLE_SUFFIXES, Source, list_files, source_of

# Files that are read, or refused with advice. In a folder, all others are passed over.
_SUFFIXES = (*TABLE_SUFFIXES, ".npy", ".npz", ".zip", ".pkl", ".pickle", ".joblib", ".feather")


@dataclass(frozen=True, eq=False)
class Item:
    """A file, a frame or an array. ``named`` says that it was not merely found in a folder."""

    what: Any
    origin: Origin
    named: bool = True


def items_in(paths: Sequence[str | os.PathLike[str]]) -> list[Item]:
    """Each file once, with its path from the folder above what was given."""
    items: dict[Source, Item] = {}
    for path in map(Path, paths):
        for source in list_files(path):
            named = Path(str(source)) == path
            inner = PurePosixPath(Path(str(source)).relative_to(path.parent if named else path))
            top = (path.parent if named else path).resolve().name
            folders = [folder.removesuffix(".zip") for folder in (top, *inner.parent.parts)]
            label = str(path if named else inner)
            origin = Origin(label, PurePosixPath(*folders, source.stem), source.suffix)
            items.setdefault(source, Item(source, origin, named))
    return list(items.values())


def item_of(what: Any, part: Part) -> Item:
    """One of two things that the user says belong together."""
    if isinstance(what, str | os.PathLike):
        source = source_of(what)
        path = PurePosixPath(source.path.absolute().parent.name, source.stem)
        return Item(source, Origin(source.name, path, source.suffix, part))
    is_table = any(hasattr(what, name) for name in ("columns", "to_frame"))
    origin = Origin(f"`{part}`", PurePosixPath(part), part=part)
    return Item(what if is_table else np.asarray(what), origin)


def gather(items: list[Item], home: Home, options: Options) -> tuple[Haul, dict[Origin, Artifact]]:
    """Read the files side by side: the foreign ones, and oofkit's own."""
    haul, artifacts = Haul(), {}
    paths = {item.origin.path for item in items}
    with track("Reading", len(items)) as advance:

        def read_one(item: Item) -> Haul | Artifact:
            found = _read(item, home, options, _may_be_data(item.origin, paths))
            advance(1)
            return found

        for item, found in zip(items, threads.each(read_one, items), strict=True):
            if isinstance(found, Artifact):
                artifacts[item.origin] = found
            else:
                haul.extend(found)
    return haul, artifacts


def _read(item: Item, home: Home, options: Options, may_be_data: bool) -> Haul | Artifact:
    origin = item.origin
    if reason := "" if item.named else _passed_over(origin):
        return Haul(skipped={origin: reason})
    haul = Haul()
    if origin.suffix in (".parquet", ".pq") and origin.part is None:
        with haul.refusing(origin):
            if artifact := read_artifact(item.what, home, options.other_folds):
                return artifact
    return haul if haul.refused else read(item.what, origin, home, options, may_be_data)


def _passed_over(origin: Origin) -> str:
    if origin.suffix not in _SUFFIXES or words(origin.path.name) in (("readme",), ("license",)):
        return "not a table"
    if "local" in origin.path.parts[1:-1]:
        return "private to its store"
    if origin.suffix == ".parquet" and origin.path.name == "folds":
        return "a store's folds"
    if origin.suffix == ".parquet" and "@" in origin.path.name:
        return "superseded"
    return ""


def _may_be_data(origin: Origin, paths: set[PurePosixPath]) -> bool:
    """Whether this is one of a ``train`` and a ``test`` that lie side by side."""
    both = {origin.path.with_name(name) for name in ("train", "test")} if origin.path.name else ()
    return origin.part is None and origin.path in both and paths.issuperset(both)
