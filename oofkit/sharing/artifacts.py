"""Reading a teammate's model file, wherever it lies."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from oofkit.errors import OofkitError
from oofkit.sharing.building import build
from oofkit.sharing.options import Home, Options
from oofkit.sharing.pairing import pair_up
from oofkit.sharing.reading import Origin, read
from oofkit.store import Artifact
from oofkit.store.model_file import OtherFoldsError, read_meta, read_model
from oofkit.store.names import safe_name
from oofkit.store.parquet import NotOursError, damaged
from oofkit.tables import Source

_CARRIED = ("author", "created", "tags", "estimator", "params", "seconds", "test_from")


def read_artifact(source: Source, home: Home, other_folds: bool) -> Artifact | None:
    """The verified model in a Parquet file, or None where oofkit did not write the file."""
    with _on_disk(source) as path:
        try:
            return read_model(path, home.folds, thorough=True)
        except NotOursError:
            return None
        except FileNotFoundError as error:
            raise OofkitError(f"{source.name} was removed while it was being read.") from error
        except OtherFoldsError as error:
            if not other_folds:
                raise OofkitError(f"{error} To take it as it is, give --other-folds.") from error
            return _on_our_folds(path, home)


def _on_our_folds(path: Path, home: Home) -> Artifact:
    """The same predictions under our fingerprint, marked for good as made on other folds."""
    meta = read_meta(path)
    options = Options(id="id", columns=meta.columns, kind=meta.kind)
    haul = read(Source(path), Origin(path.name, PurePosixPath("model")), home, options, False)
    for error in haul.refused.values():
        raise error
    pairs, _ = pair_up(haul.halves, "model")
    if len(pairs) != 1:
        raise damaged(path, "its rows were changed")
    artifact = build(pairs[0], home.folds, "different", options)
    # The hash covers the validated rows, so it is comparable where we validate them all.
    if home.folds.validated.all() and artifact.meta.hash != meta.hash:
        raise damaged(path, "its predictions were changed after it was written")
    return artifact.with_meta(**{name: getattr(meta, name) for name in _CARRIED})


@contextmanager
def _on_disk(source: Source) -> Iterator[Path]:
    if not source.members and source.path.suffix.lower() != ".gz":
        yield source.path
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{safe_name(source.stem)}.parquet")
        with source.open() as file:
            path.write_bytes(file.read_buffer())
        yield path
