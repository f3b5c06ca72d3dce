"""Writing a file so that it appears whole or not at all."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oofkit.errors import OofkitError

_FIXES = {
    errno.ENOSPC: "The disk is full. Free some space and run the same command again.",
    errno.EDQUOT: "The disk quota is used up. Free some space and run the same command again.",
    errno.EROFS: "The folder is read-only. Choose one that you can write to.",
    errno.EACCES: "Permission is denied. Choose a folder that you can write to.",
    errno.EPERM: "Permission is denied. Choose a folder that you can write to.",
    errno.EISDIR: "That is a folder. Give the name of a file.",
}


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden file beside ``path`` to write and then move into place. It is never left behind."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        fix = _FIXES.get(error.errno or 0, f"{error.strerror or error}.")
        raise OofkitError(f"Cannot write {path}. {fix}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write the file that this yields; it then becomes ``path`` in one step."""
    with draft_of(path) as draft:
        yield draft
        flush(draft)
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def flush(path: Path) -> None:
    """Put the bytes on the disk, so that a power cut cannot leave an empty file under the name."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def claim(draft: Path, path: Path) -> bool:
    """Give a finished draft the name ``path``, unless another file has it."""
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # mounted drives often have no hard links, and so no one-step way to do this
        if path.exists():
            return False
        draft.replace(path)
    return True


def home() -> Path:
    """The folder for what belongs to this user, and never travels with a competition."""
    return Path(os.environ.get("OOFKIT_HOME") or Path.home() / ".oofkit")
