"""Files on the disk and inside archives. Nothing is ever unpacked onto the disk."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import pyarrow as pa

from oofkit import limits
from oofkit.errors import OofkitError, unknown

_CHUNK = 2**22
_HARMLESS_BYTES = 2**26  # up to here, it does not matter how well a file compresses


@dataclass(frozen=True)
class Source:
    """A file: ``path`` itself, or what ``members`` name inside it, one zip within the other."""

    path: Path
    members: tuple[str, ...] = ()

    def __str__(self) -> str:
        """The path as if zips were folders, which :func:`source_of` takes back."""
        return "/".join([str(self.path), *self.members])

    @property
    def name(self) -> str:
        return (
            self.members[-1].replace("\\", "/").split("/")[-1] if self.members else self.path.name
        )

    @property
    def stem(self) -> str:
        """``train`` for ``train.csv`` and for ``train.csv.gz``."""
        return self._unpacked.stem

    @property
    def suffix(self) -> str:
        """``.csv`` for ``train.CSV`` and for ``train.csv.gz``."""
        return self._unpacked.suffix.lower()

    @property
    def _unpacked(self) -> PurePosixPath:
        return PurePosixPath(self.name[:-3] if self._is_gzip else self.name)

    @property
    def _is_gzip(self) -> bool:
        return self.name.lower().endswith(".gz")

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        """The unpacked bytes, as a file that can seek."""
        with _explained(self):
            file = self._unpack() if self.members or self._is_gzip else pa.OSFile(str(self.path))
        with file:
            yield file

    def _unpack(self) -> pa.NativeFile:
        sink = pa.BufferOutputStream()
        with self._packed() as packed:
            stream = gzip.GzipFile(fileobj=packed) if self._is_gzip else packed
            while chunk := stream.read(_CHUNK):
                sink.write(chunk)
                _check_expansion(self, sink.tell())
        return pa.BufferReader(sink.getvalue())

    @contextmanager
    def _packed(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file = cast(IO[bytes], stack.enter_context(self.path.open("rb")))
            for member in self.members:
                archive = stack.enter_context(ZipFile(file))
                info = archive.getinfo(member)
                # Python cannot bound the memory that the other methods take.
                if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or info.flag_bits & 1:
                    raise OofkitError(
                        f"{self} has a password or an unusual compression. Unpack it first."
                    )
                _check_expansion(self, info.file_size)
                file = stack.enter_context(archive.open(info))
            yield file


def list_files(path: str | os.PathLike[str]) -> list[Source]:
    """Every file in a folder or zip, and in the zips among them, sorted. A file lists itself.

    Hidden files are left out. A zip inside that cannot be opened is listed as it is, and refused
    when read.
    """
    path = Path(path)
    if not path.is_dir():
        source = _locate(path)
        return members_of(source) if source.suffix == ".zip" else [source]
    return [found for file in _walk(path) for found in _expanded(Source(file), OofkitError)]


def source_of(path: str | os.PathLike[str] | Source) -> Source:
    """The one file that a path means. It may lead into a zip, or be a zip of one file."""
    source = path if isinstance(path, Source) else _locate(Path(path))
    if source.path.is_dir():
        raise OofkitError(f"{source} is a folder. Name one file in it.")
    if source.suffix != ".zip":
        return source
    inside = members_of(source)
    if len(inside) != 1:
        example = f", as in {inside[0]}" if inside else ""
        raise OofkitError(f"{source} holds {len(inside)} files. Name one of them{example}.")
    return inside[0]


def _locate(path: Path) -> Source:
    if path.exists():
        return Source(path)
    archive = next((parent for parent in path.parents if parent.is_file()), None)
    if archive is None or archive.suffix.lower() != ".zip":
        raise OofkitError(f"There is no file or folder {path}. Check the path.")
    inside = {Path(str(source)): source for source in members_of(Source(archive))}
    if path not in inside:
        raise unknown("file", str(path), map(str, inside))
    return inside[path]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_hidden(name))
        yield from (path for path in paths if path.is_file())


def _expanded(source: Source, put_off: type[OofkitError]) -> list[Source]:
    try:
        return members_of(source) if source.suffix == ".zip" else [source]
    except put_off:
        return [source]


def members_of(archive: Source) -> list[Source]:
    """The files in a zip, and in the zips within it."""
    if len(archive.members) >= limits.ARCHIVE_DEPTH:
        raise OofkitError(
            f"{archive.path} has zips within zips more than {limits.ARCHIVE_DEPTH} deep. "
            "Unpack it first."
        )
    with _explained(archive), archive._packed() as file, ZipFile(file) as listing:
        infos = [info for info in listing.infolist() if not info.filename.endswith("/")]
    _check_expansion(archive, sum(info.file_size for info in infos))
    found: list[Source] = []
    for name in sorted({info.filename for info in infos}):
        if not any(map(_is_hidden, name.split("/"))):
            found += _expanded(Source(archive.path, (*archive.members, name)), _DamagedError)
        if max(len(found), len(infos)) > limits.ARCHIVE_FILES:
            raise OofkitError(
                f"{archive.path} holds more than {limits.ARCHIVE_FILES:,} files. Unpack the "
                "tables from it first."
            )
    return found


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != ".")


def _check_expansion(source: Source, size: int) -> None:
    by_ratio = max(_HARMLESS_BYTES, limits.ARCHIVE_RATIO * source.path.stat().st_size)
    if size > min(by_ratio, limits.ARCHIVE_BYTES):
        raise OofkitError(
            f"{source.path} expands past the limit of {limits.ARCHIVE_RATIO} times its size or "
            f"{limits.ARCHIVE_BYTES // 2**30} GiB. If you trust it, unpack it first."
        )


class _DamagedError(OofkitError):
    """An archive that cannot be unpacked."""


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise OofkitError(f"There is no file {source}. Check the path.") from error
    except PermissionError as error:
        raise _DamagedError(f"Cannot read {source}: permission is denied.") from error
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError) as error:
        raise _DamagedError(
            f"{source} is damaged or cut short ({error}). Download or copy it again."
        ) from error
