"""Model names, which are also file names on every system."""

import re
import unicodedata

from oofkit import limits
from oofkit.errors import OofkitError

# `@` marks a superseded file. The rest cannot be in a file name on some system.
_FORBIDDEN = re.compile('[<>:"/\\\\|?*@\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def check_name(name: str) -> str:
    """The name, if a model may have it."""
    if not isinstance(name, str):
        raise OofkitError(f"A model's name comes first and is text, not {type(name).__name__}.")
    if name != safe_name(name):
        raise OofkitError(
            f"{name!r} cannot name a model, because it is not a safe file name on every system. "
            f"Use letters, digits, '-' and '_', as in {safe_name(name)!r}."
        )
    return name


def safe_name(text: str) -> str:
    """The nearest name that a model may have.

    >>> safe_name("../lgbm: v2"), safe_name("CON"), safe_name("树模型")
    ('_lgbm_ v2', '_CON', '树模型')
    """
    name = _FORBIDDEN.sub("_", text).lstrip(". -")
    name = f"_{name}" if _DEVICE.match(name) else name
    return name.encode()[: limits.NAME_BYTES].decode(errors="ignore").rstrip(". ") or "model"


def name_key(name: str) -> str:
    """What names are compared by: some file systems ignore case and how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()
