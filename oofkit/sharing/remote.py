"""A store's copy on shared storage, reached through fsspec.

A model lies there as ``models/NAME.HASH16.parquet``. So a listing tells what is missing, and two
different models never compete for a name, even on storage that has no locks or atomic renames.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from oofkit import files
from oofkit.errors import OofkitError
from oofkit.store.names import safe_name

FOLDS = "folds.parquet"
HASH_DIGITS = 16
_HASHED = re.compile(rf"(.*)\.([0-9a-f]{{{HASH_DIGITS}}})", re.DOTALL)
_OBJECT_STORES = frozenset(["s3", "gs"])  # where an upload appears whole or not at all


class RefusedError(OofkitError):
    """A fault in one file, as against one in the connection or on our disk."""


@dataclass(frozen=True)
class RemoteFile:
    """``key`` is the path below the remote's root. It is never used as a path on our side."""

    key: str
    size: int

    @property
    def name(self) -> str:
        """What to call the model in our store."""
        hashed = _HASHED.fullmatch(self._stem)
        return safe_name(hashed[1] if hashed else self._stem)

    @property
    def hash(self) -> str | None:
        """The start of the model's hash, unless the file was copied there by hand."""
        hashed = _HASHED.fullmatch(self._stem)
        return hashed[2] if hashed else None

    @property
    def _stem(self) -> str:
        return self.key.removeprefix("models/").removesuffix(".parquet")


def key_of(name: str, hash: str) -> str:
    return f"models/{name}.{hash[:HASH_DIGITS]}.parquet"


def without_hash(stem: str, hash: str) -> str:
    return stem.removesuffix(f".{hash[:HASH_DIGITS]}")


class Remote:
    """A folder, a bucket or whatever else fsspec can list, read and write."""

    def __init__(self, url: str) -> None:
        import fsspec

        self.url = re.sub(r"(?<=://)[^/@]*@", "", url)  # passwords stay out of messages
        with self._explained():
            self._fs, root = fsspec.core.url_to_fs(url, skip_instance_cache=True)
        self._root = root.rstrip("/")
        protocol = self._fs.protocol
        self._protocols = {protocol} if isinstance(protocol, str) else set(protocol)

    def folds(self) -> RemoteFile | None:
        return next((file for file in self._list("") if file.key == FOLDS), None)

    def models(self) -> list[RemoteFile]:
        """Hidden files are uploads under way, and ``@`` marks a superseded model."""
        listed = self._list("models/")
        return [f for f in listed if re.fullmatch(r"models/[^.@][^@]*\.parquet", f.key, re.DOTALL)]

    def download(self, file: RemoteFile, path: Path) -> None:
        with self._explained():
            try:
                self._fs.get_file(f"{self._root}/{file.key}", str(path))
            except (FileNotFoundError, PermissionError) as error:
                raise RefusedError(
                    f"{file.key} at {self.url} was just deleted, or you may not read it. Check "
                    "its permissions."
                ) from error

    def upload(self, path: Path, key: str, *, replace: bool = False) -> None:
        """Make a file appear whole. Unless ``replace``, one that is there already stays."""
        target = f"{self._root}/{key}"
        with self._explained():
            if not self._protocols.isdisjoint(_OBJECT_STORES):
                with suppress(FileExistsError):
                    self._fs.put_file(str(path), target, mode="overwrite" if replace else "create")
            elif "file" in self._protocols:
                self._copy(path, Path(target), replace)
            else:
                self._put_and_rename(path, target, replace)

    def _copy(self, path: Path, target: Path, replace: bool) -> None:
        with files.draft_of(target) as draft:
            self._fs.put_file(str(path), str(draft))
            files.flush(draft)
            if replace:
                draft.replace(target)
            else:
                files.claim(draft, target)

    def _put_and_rename(self, path: Path, target: str, replace: bool) -> None:
        folder = target.rpartition("/")[0]
        draft = f"{folder}/.{secrets.token_hex(8)}.tmp"
        self._fs.makedirs(folder, exist_ok=True)
        self._fs.put_file(str(path), draft)
        if replace or not self._fs.exists(target):
            self._fs.mv(draft, target)
        else:
            self._fs.rm_file(draft)

    def _list(self, folder: str) -> list[RemoteFile]:
        """The plain files right inside a folder, as they are now."""
        with self._explained():
            self._fs.invalidate_cache()
            try:
                found = self._listing(f"{self._root}/{folder}".rstrip("/"))
            except FileNotFoundError:
                return []
        return [RemoteFile(folder + name, size) for name, size in sorted(found.items())]

    def _listing(self, folder: str) -> dict[str, int]:
        if "file" not in self._protocols:
            infos = [info for info in self._fs.ls(folder, detail=True) if info["type"] == "file"]
            return {info["name"].rpartition("/")[2]: int(info["size"] or 0) for info in infos}
        # fsspec gives up on a whole folder when a teammate's draft vanishes while it is listed.
        sizes: dict[str, int] = {}
        for path in Path(folder).iterdir():
            with suppress(FileNotFoundError):
                sizes |= {path.name: path.stat().st_size} if path.is_file() else {}
        return sizes

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OofkitError:
            raise
        except ImportError as error:
            raise OofkitError(
                f"{self.url} needs another package: {error}. For S3, run "
                '`pip install "oofkit[s3]"`.'
            ) from error
        except Exception as error:  # each kind of storage raises errors of its own
            raise OofkitError(
                f"Cannot use {self.url}: {str(error).rstrip('.') or type(error).__name__}. Check "
                "the address, the connection, your credentials and the free space, and run the "
                "command again: it goes on where it stopped."
            ) from error
