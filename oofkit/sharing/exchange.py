"""``push`` and ``pull``: moving the models that one side lacks, and verifying them."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from oofkit import files, limits
from oofkit.display import Block, Command, Result
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.progress import track
from oofkit.sharing.added import listed
from oofkit.sharing.remote import FOLDS, HASH_DIGITS, RefusedError, Remote, RemoteFile, key_of
from oofkit.store import Artifact, Entry, Store
from oofkit.store.fingerprints import fingerprints
from oofkit.store.folds_file import read_folds
from oofkit.store.model_file import read_model, write_model

T = TypeVar("T")
_TRANSFERS = 4  # they wait on the network, not on a core


@dataclass(frozen=True, repr=False)
class Exchanged(Result):
    """The outcome of ``push`` or ``pull``.

    ``moved`` names the models that were sent or taken, and ``present`` counts those that both
    sides had. ``folds`` says whether the folds file was moved too. ``refused`` has the reason
    against each file that was not.
    """

    direction: Literal["push", "pull"]
    url: str
    folds: bool
    moved: list[str]
    present: int
    refused: dict[str, str]

    @property
    def ok(self) -> bool:
        return not self.refused

    def blocks(self) -> list[Block]:
        verb, side = ("Sent", "to") if self.direction == "push" else ("Took", "from")
        what = ("the folds and " if self.folds else "") + count(len(self.moved), "model")
        names = f": {few(self.moved, 20)}" if self.moved else ""
        both = f" Both sides already had {count(self.present, 'model')}." if self.present else ""
        blocks: list[Block] = [f"{verb} {what} {side} {self.url}{names}.{both}"]
        blocks += listed("Refused", self.refused)
        if self.direction == "push":
            return [*blocks, "Teammates get them with:", Command(f"oofkit pull {self.url}")]
        return [*blocks, "Next:", Command("oofkit combine")]


def push(store: Store, url: str) -> Exchanged:
    """Send the folds and the current models that the remote lacks."""
    folds, remote = store.folds, Remote(url)
    is_first = remote.folds() is None
    if is_first:
        remote.upload(store.folds_path, FOLDS)
    _check_same(store, _their_folds(remote), remote)  # a teammate may have been first after all
    listing = store.scan()
    theirs = {file.hash: file for file in remote.models()}

    def send(entry: Entry) -> str | None:
        file = theirs.get(entry.meta.hash[:HASH_DIGITS])
        if file is not None and _is_whole(remote, file, entry, folds):
            return None
        with _scratch(entry.name) as path:
            with _refusing():
                artifact = store.read(entry)
            with files.replacing(path) as draft:
                write_model(draft, artifact)  # not a copy: retraining may replace the file
            key = file.key if file else key_of(entry.name, entry.meta.hash)
            remote.upload(path, key, replace=file is not None)
        return entry.name

    unique = [entry for entry in listing.by_hash.values() if not entry.superseded]
    moved, present, refused = _transfer("Sending", send, {entry.name: entry for entry in unique})
    return Exchanged("push", remote.url, is_first, moved, present, listing.unusable | refused)


def pull(store: Store, url: str) -> Exchanged:
    """Take the models that the store lacks, and the folds if it has none."""
    remote = Remote(url)
    theirs = _their_folds(remote)
    is_first = not store.folds_path.exists()
    if is_first:
        store.set_folds(theirs)
    _check_same(store, theirs, remote)
    folds = store.folds
    ours = {hash[:HASH_DIGITS]: "" for hash in store.scan().by_hash}

    def take(file: RemoteFile) -> str | None:
        if file.hash in ours:
            return None
        artifact = _fetched(remote, file, folds)
        if ours.setdefault(artifact.meta.hash[:HASH_DIGITS], file.key) != file.key:
            return None
        return store.adopt(file.name, artifact).name

    moved, present, refused = _transfer("Taking", take, {f.key: f for f in remote.models()})
    return Exchanged("pull", remote.url, is_first, moved, present, refused)


def _transfer(
    label: str, move: Callable[[T], str | None], work: dict[str, T]
) -> tuple[list[str], int, dict[str, str]]:
    """The names of what moved, how many had no need to, and the reasons against the rest."""
    refused: dict[str, str] = {}
    with track(label, len(work)) as advance, ThreadPoolExecutor(_TRANSFERS) as pool:

        def attempt(name: str) -> str | None:
            try:
                return move(work[name])
            except RefusedError as error:
                refused[name] = str(error)
                return None
            finally:
                advance(1)

        moved = sorted(filter(None, pool.map(attempt, work)))
    return moved, len(work) - len(moved) - len(refused), dict(sorted(refused.items()))


def _is_whole(remote: Remote, file: RemoteFile, entry: Entry, folds: Folds) -> bool:
    """Another size may be another writer's metadata, or an upload that was cut short."""
    try:
        same_size = entry.path.stat().st_size == file.size
        return same_size or bool(_fetched(remote, file, folds))
    except FileNotFoundError:  # retrained or removed since it was listed
        return True
    except RefusedError:
        return False


def _fetched(remote: Remote, file: RemoteFile, folds: Folds) -> Artifact:
    if file.size > _largest_model(folds):
        raise RefusedError(f"It has {file.size:,} bytes, far more than a model of these rows.")
    with _scratch(file.name) as path:
        remote.download(file, path)
        with _refusing(f" Delete {file.key} from {remote.url} and have it pushed again."):
            artifact = read_model(path, folds, thorough=True)
    if not artifact.meta.hash.startswith(file.hash or ""):
        raise RefusedError("It holds another model than its name says. Delete it there.")
    return artifact


def _largest_model(folds: Folds) -> int:
    cells = (folds.n_train + folds.n_test) * (folds.task.width + 3)
    return int(2 * (8 * cells + folds.train_ids.nbytes + folds.test_ids.nbytes)) + (
        limits.METADATA_BYTES
    )


def _their_folds(remote: Remote) -> Folds:
    file = remote.folds()
    if file is None:
        raise OofkitError(
            f"There is no {FOLDS} at {remote.url}. Check the address, or have a teammate run "
            "`oofkit push` first."
        )
    with _scratch("folds") as path:
        remote.download(file, path)
        try:
            return read_folds(path)
        except OofkitError as error:
            raise OofkitError(f"At {remote.url}: {error}") from error


def _check_same(store: Store, theirs: Folds, remote: Remote) -> None:
    here, there = fingerprints(store.folds), fingerprints(theirs)
    if here.data != there.data or store.folds.task != theirs.task:
        raise OofkitError(
            f"{remote.url} is for other data or another task than {store.path}. Give each "
            "competition a remote folder of its own."
        )
    if here.folds != there.folds:
        raise OofkitError(
            f"{remote.url} is on other folds than {store.path}, and a team needs the same ones. "
            f"Get the team's in a second store with `oofkit pull {remote.url} --store team`, or "
            "use another remote folder for yours."
        )


@contextmanager
def _scratch(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, f"{name}.parquet")


@contextmanager
def _refusing(if_damaged: str = "") -> Iterator[None]:
    try:
        yield
    except OofkitError as error:
        cause, is_damaged, _ = str(error).partition(". Copy it again")
        raise RefusedError(
            f"{cause}.{if_damaged}" if is_damaged and if_damaged else error
        ) from error
