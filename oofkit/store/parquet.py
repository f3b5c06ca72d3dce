"""What the folds file and model files share: checksummed Parquet with a JSON header."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict, ValidationError

from oofkit import limits
from oofkit.errors import OofkitError

FORMAT = 1
_HEADER, _CHECKSUM = b"oofkit", b"oofkit.crc32"


class Header(BaseModel):
    """The part of the metadata that every file has. Keys that are not known are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    format: int = FORMAT
    data_fingerprint: str
    folds_fingerprint: str


H = TypeVar("H", bound=Header)


class NotOursError(OofkitError):
    """A sound Parquet file that has no oofkit metadata."""


def write(path: Path, table: pa.Table, header: Header) -> None:
    text = header.model_dump_json().encode()
    if len(text) > limits.METADATA_BYTES // 2:
        raise OofkitError(
            f"The metadata takes {len(text):,} bytes, which is too much to store. "
            "Shorten the tags or parameters."
        )
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    others = [name for name in table.column_names if name not in floats]
    counted = ["id"] if pa.types.is_integer(table["id"].type) else []
    with pq.ParquetWriter(
        path,
        table.schema,
        # Predictions barely compress, and stored plain they load at the speed of a copy.
        compression={**dict.fromkeys(floats, "none"), **dict.fromkeys(others, "zstd")},
        use_dictionary=[name for name in others if name != "id"],
        column_encoding=dict.fromkeys(counted, "DELTA_BINARY_PACKED"),
        write_statistics=False,
        write_page_checksum=True,
        store_schema=False,
    ) as writer:
        writer.write_table(table, row_group_size=2**24)
        writer.add_key_value_metadata({_HEADER: text, _CHECKSUM: str(zlib.crc32(text))})


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    """The file, with its pages verified as they are read. A vanished file raises as it is."""
    try:
        with (
            pa.OSFile(str(path)) as source,
            pq.ParquetFile(
                source,
                page_checksum_verification=True,
                pre_buffer=False,
                thrift_string_size_limit=limits.METADATA_BYTES,
            ) as file,
        ):
            yield file
    except FileNotFoundError:
        raise
    except PermissionError as error:
        raise OofkitError(f"Cannot read {path}: permission is denied.") from error
    except (OSError, pa.ArrowException, UnicodeError) as error:
        raise damaged(path, str(error).strip().splitlines()[0].split(". ")[0]) from error


def header_of(file: pq.ParquetFile, kind: type[H], path: Path) -> H:
    metadata = file.metadata.metadata or {}
    if _HEADER not in metadata:
        raise NotOursError(
            f"{path.name} has no oofkit metadata: oofkit did not write it, or pandas or polars "
            "saved it again. Use the original file, or bring this one in with `oofkit add`."
        )
    text = metadata[_HEADER]
    content = _parse(text, path)
    if metadata.get(_CHECKSUM) not in (None, str(zlib.crc32(text)).encode()):
        raise damaged(path, "its metadata does not match its checksum")
    expected = kind.model_fields["file"].default
    if content.get("file") != expected:
        raise OofkitError(f"{path.name} is not a {expected} file. Check which file was meant.")
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise damaged(path, f"metadata {where}: {first['msg']}") from error


def _parse(text: bytes, path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(text)
        is_newer = content["format"] > FORMAT
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise damaged(path, "its metadata cannot be read") from error
    if is_newer:
        raise OofkitError(
            f"{path.name} has format version {content['format']}, and this oofkit reads up to "
            f"{FORMAT}. Upgrade oofkit."
        )
    return content


def column(table: pa.Table, name: str) -> pa.Array:
    """One column in one piece."""
    chunks = table[name]
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()


def split_column(first: str, n_train: int, n_test: int) -> pa.Array:
    """The ``split`` column: ``first`` for the train rows, then ``test``."""
    runs = [pa.repeat(pa.scalar(code, pa.int8()), n) for code, n in enumerate((n_train, n_test))]
    return pa.DictionaryArray.from_arrays(pa.concat_arrays(runs), [first, "test"])


def damaged(path: Path, evidence: str) -> OofkitError:
    return OofkitError(
        f"{path.name} is damaged ({evidence.rstrip('.')}). Copy it again from where it came "
        "from, or make it again."
    )
