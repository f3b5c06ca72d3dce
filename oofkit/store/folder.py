"""The store: a folder of files that any number of processes may use at once, without a lock."""

import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from oofkit import files, limits
from oofkit.errors import OofkitError, few, unknown
from oofkit.folds import Folds
from oofkit.store.artifact import Artifact, Meta
from oofkit.store.fingerprints import Fingerprints, fingerprints
from oofkit.store.folds_file import FoldsHeader, read_folds, read_folds_header, write_folds
from oofkit.store.model_file import check_belongs, read_meta, read_model, write_model
from oofkit.store.names import check_name, name_key, safe_name

# While a model is replaced, its name is free for an instant. Readers wait that out.
_PAUSES = (0.0, 0.01, 0.05, 0.2)


@dataclass(frozen=True)
class Entry:
    """A model in the store, known by its metadata alone."""

    path: Path
    meta: Meta

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def superseded(self) -> bool:
        """Whether this is an earlier model of its name, kept as ``NAME@HASH8``."""
        return "@" in self.name


@dataclass(frozen=True)
class Listing:
    """The usable models by name, and the reason against each other Parquet file, by its stem."""

    entries: Sequence[Entry]
    unusable: dict[str, str]

    @property
    def current(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.superseded]

    @cached_property
    def by_hash(self) -> dict[str, Entry]:
        def standing(entry: Entry) -> tuple[bool, bool]:
            # An ensemble of one has the hash of its member, which is the one to be found.
            members = (member.hash for member in entry.meta.members)
            return entry.meta.hash not in members, not entry.superseded

        best_first = sorted(self.entries, key=standing, reverse=True)
        return {entry.meta.hash: entry for entry in reversed(best_first)}

    def is_stale(self, ensemble: Entry) -> bool:
        """Whether a member of an ensemble has since been retrained or removed."""
        members = (self.by_hash.get(member.hash) for member in ensemble.meta.members)
        return any(member is None or member.superseded for member in members)


class Store:
    """``folds.parquet``, ``models/`` and ``local/`` under one folder. Reading never writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folds_path = path / "folds.parquet"
        self.models = path / "models"
        self.local = path / "local"

    @cached_property
    def header(self) -> FoldsHeader:
        """The task, default metric and sizes, without the cost of reading the rows."""
        return read_folds_header(self._existing_folds())

    @cached_property
    def folds(self) -> Folds:
        return read_folds(self._existing_folds())

    def set_folds(self, folds: Folds) -> None:
        """Write the folds file, unless that would orphan the models that are here."""
        ours = fingerprints(folds)
        orphans = [path.stem for path in self._paths() if self._depends(path, ours, folds)]
        if orphans:
            raise OofkitError(
                f"{self.path} has models that depend on its present folds ({few(orphans)}), and "
                "these folds or labels differ. Keep both with `--store OTHER_FOLDER`, or "
                "`oofkit remove` the models first."
            )
        with files.replacing(self.folds_path) as draft:
            write_folds(draft, folds)
        if not (self.path / ".gitignore").exists():
            files.write_text(self.path / ".gitignore", "*\n!.gitignore\n")
        vars(self).pop("header", None)
        self.folds = folds

    def scan(self) -> Listing:
        """Every model's metadata. One bad file never hides the others."""
        entries, unusable = [], {}
        ours = Fingerprints(self.header.data_fingerprint, self.header.folds_fingerprint)
        for path in self._paths():
            try:
                entries.append(self._entry(path, ours))
            except OofkitError as error:
                unusable[path.stem] = str(error)
            except FileNotFoundError:
                continue  # removed since the folder was listed
        return Listing(entries, unusable)

    def find(self, name: str) -> Entry:
        """The model of that name, whatever the letter case."""
        ours = Fingerprints(self.header.data_fingerprint, self.header.folds_fingerprint)
        for _ in _patiently():
            with suppress(FileNotFoundError):
                if path := self._path_of(name):
                    return self._entry(path, ours)
        raise self._no_such(name)

    def read(self, entry: Entry) -> Artifact:
        """A model's verified predictions, even if it has been superseded since it was listed."""
        kept = _superseded_path(entry.path, entry.meta.hash)
        for _ in _patiently():
            for path in entry.path, kept:
                with suppress(FileNotFoundError):
                    artifact = read_model(path, self.folds)
                    if artifact.meta.hash == entry.meta.hash:
                        return artifact
        raise OofkitError(f"{entry.name} was removed while in use. Run the command again.")

    def save(self, name: str, artifact: Artifact) -> Entry:
        """Store a model under ``name``. A different model that has the name is kept, superseded."""
        path = self._path_of(check_name(name)) or self.models / f"{name}.parquet"
        with files.draft_of(path) as draft:
            self._write(draft, artifact)
            displaced = []
            while not files.claim(draft, path):
                displaced += _move_aside(path)
            for old in displaced:
                _supersede(old, artifact.meta.hash)
        return Entry(path, artifact.meta)

    def adopt(self, name: str, artifact: Artifact) -> Entry:
        """Store someone else's model beside ours: if ``name`` is taken, it gets one of its own."""
        with files.draft_of(self.models / f"{check_name(name)}.parquet") as draft:
            self._write(draft, artifact)
            for candidate in _names_for(name, artifact.meta):
                path = self._path_of(candidate) or self.models / f"{candidate}.parquet"
                if files.claim(draft, path) or _hash_of(path) == artifact.meta.hash:
                    break
        return Entry(path, artifact.meta)

    def remove(self, name: str) -> Path:
        """Delete one file, usable or not."""
        path = self._path_of(name)
        if path is None:
            raise self._no_such(name)
        path.unlink(missing_ok=True)
        return path

    def _write(self, draft: Path, artifact: Artifact) -> None:
        now = read_folds_header(self._existing_folds())  # `init` may have run since we began
        ours = Fingerprints(now.data_fingerprint, now.folds_fingerprint)
        check_belongs(artifact.meta, ours, now.task, "This model")
        write_model(draft, artifact)
        files.flush(draft)

    def _entry(self, path: Path, ours: Fingerprints) -> Entry:
        meta = read_meta(path)
        check_belongs(meta, ours, self.header.task, path.name)
        return Entry(path, meta)

    def _depends(self, path: Path, new: Fingerprints, folds: Folds) -> bool:
        """Whether a model would be of no use under new folds, and is not so already."""
        try:
            meta = read_meta(path)
        except (OofkitError, FileNotFoundError):
            return False
        try:
            check_belongs(meta, new, folds.task, path.name)
        except OofkitError:
            with suppress(OofkitError):
                return meta.folds_fingerprint == self.header.folds_fingerprint
            return True
        return False

    def _names(self) -> list[str]:
        # Plain strings, since this is asked for each model of a thousand that are added.
        found = os.listdir(self.models) if self.models.is_dir() else []  # noqa: PTH208
        # Hidden files are drafts, or the shadows that macOS puts in archives.
        return [f.removesuffix(".parquet") for f in found if f.endswith(".parquet") and f[0] != "."]

    def _paths(self) -> list[Path]:
        return [self.models / f"{name}.parquet" for name in sorted(self._names(), key=name_key)]

    def _path_of(self, name: str) -> Path | None:
        key = name_key(name)
        matches = sorted((n != name, n) for n in self._names() if name_key(n) == key)
        return self.models / f"{matches[0][1]}.parquet" if matches else None

    def _no_such(self, name: str) -> OofkitError:
        names = sorted(self._names())
        if not names:
            return OofkitError("There are no models yet. Make one with `oofkit train lgbm`.")
        return unknown("model", name, names)

    def _existing_folds(self) -> Path:
        if not self.folds_path.is_file():
            raise OofkitError(
                f"There is no {self.folds_path}. Start with `oofkit init DATA`, or get a "
                "teammate's folds with `oofkit pull URL`."
            )
        return self.folds_path


def _patiently() -> Iterator[None]:
    for pause in _PAUSES:
        time.sleep(pause)
        yield


def _superseded_path(path: Path, label: str) -> Path:
    return path.with_name(f"{path.stem.partition('@')[0]}@{label[:8]}.parquet")


def _move_aside(path: Path) -> list[Path]:
    """Free a name. Renaming takes whichever file has it by now, so a race loses nothing."""
    try:
        return [path.rename(_superseded_path(path, secrets.token_hex(4)))]
    except FileNotFoundError:
        return []


def _supersede(old: Path, new_hash: str) -> None:
    old_hash = _hash_of(old)
    if old_hash == new_hash:
        old.unlink(missing_ok=True)
    elif old_hash:
        old.replace(_superseded_path(old, old_hash))


def _hash_of(path: Path) -> str | None:
    try:
        return read_meta(path).hash
    except (OofkitError, FileNotFoundError):
        return None


def _names_for(name: str, meta: Meta) -> Iterator[str]:
    yield name
    stem = name.encode()[: limits.NAME_BYTES - 20].decode(errors="ignore")
    if meta.author:
        yield safe_name(f"{stem}-{meta.author}")
    yield f"{stem}-{meta.hash[:8]}"
    yield from (f"{stem}-{meta.hash[:8]}-{n}" for n in count(2))
