"""Pickles that prove who wrote them, since loading a stranger's would run their code."""

import hmac
import pickle
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from oofkit import files
from oofkit.errors import OofkitError

_KEY_BYTES = _SEAL_BYTES = 32
_FALLBACK = secrets.token_bytes(_KEY_BYTES)


def write(path: Path, value: object) -> None:
    import cloudpickle

    write_bytes(path, cloudpickle.dumps(value))


def read(path: Path, trust: bool = False) -> Any:
    """What this installation wrote, or with ``trust`` what anyone did."""
    payload = read_bytes(path, trust)
    try:
        return pickle.loads(payload)
    except Exception as error:
        raise OofkitError(
            f"{path} cannot be loaded ({error!r}). It needs the libraries and the code of your "
            "own that it was trained with. Install those, or train it again."
        ) from error


def write_bytes(path: Path, payload: bytes) -> None:
    # Not flushed to the disk: the seal shows up a file that a power cut has spoilt.
    with files.draft_of(path) as draft:
        with draft.open("wb") as file:
            file.write(_seal(payload))
            file.write(payload)
        draft.replace(path)


def read_bytes(path: Path, trust: bool = False) -> bytes:
    with path.open("rb") as file:
        seal, payload = file.read(_SEAL_BYTES), file.read()
    if not trust and not hmac.compare_digest(seal, _seal(payload)):
        raise OofkitError(
            f"{path} was not written by this installation of oofkit, or is damaged. Loading a "
            "saved model runs the code in it. If you know where it came from, pass --trust "
            "(trust=True)."
        )
    return payload


def _seal(payload: bytes) -> bytes:
    try:
        key = _key(files.home() / "key")
    except RuntimeError:  # a user who has no home
        key = _FALLBACK
    return hmac.digest(key, payload, "sha256")


@cache
def _key(path: Path) -> bytes:
    """This installation's secret. Where it cannot be kept, it lasts as long as the process."""
    with suppress(OofkitError, OSError):
        if not path.exists():
            with files.draft_of(path) as draft:
                draft.touch(mode=0o600)
                draft.write_bytes(secrets.token_bytes(_KEY_BYTES))
                files.flush(draft)
                files.claim(draft, path)
        if len(kept := path.read_bytes()) == _KEY_BYTES:
            return kept
    return _FALLBACK
