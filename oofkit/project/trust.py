"""A metric in ``oofkit.toml`` may be code. It runs only if this user has named it to ``init``."""

import hashlib
from pathlib import Path
from shlex import quote

from oofkit import files, metrics
from oofkit.errors import OofkitError


def allow(spec: str, root: Path) -> None:
    if not metrics.is_builtin(spec):
        files.write_text(_permit(spec, root), _in_full(spec, root))


def allowed(spec: str, root: Path) -> str:
    """The metric as :func:`oofkit.metrics.get` takes it, from any folder."""
    if metrics.is_builtin(spec):
        return spec
    if not _permit(spec, root).is_file():
        raise OofkitError(
            f"The metric in oofkit.toml, {spec}, is code that you have not asked oofkit to run. "
            f"Read it, then allow it with `oofkit init --metric {quote(spec)}`, or give another "
            "--metric."
        )
    return _in_full(spec, root)


def _in_full(spec: str, root: Path) -> str:
    file, _, function = spec.rpartition(":")
    return f"{(root / file).resolve()}:{function}"


def _permit(spec: str, root: Path) -> Path:
    """Kept outside the competition's folder, so that a copy of the folder brings none along."""
    key = f"{root.resolve()}\n{_in_full(spec, root)}".encode(errors="surrogateescape")
    return files.home() / "metrics" / hashlib.sha256(key).hexdigest()
