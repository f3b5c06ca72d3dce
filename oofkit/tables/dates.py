"""Dates as people spell them: ``2024-03-01``, ``1.3.2024``, ``Mar 1, 2024 2:30 PM``."""

from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Array, Floats
from oofkit.tables.numbers import Reading, is_missing, tidy

DateOrder: TypeAlias = Literal["dmy", "mdy"]
DATES = np.dtype("datetime64[us]")

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<y>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?:(?:t|,? +|:| at )(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<east>[+-])(?P<zh>\d\d):?(?P<zm>\d\d)?)?)?"
)
_CERTAIN = (
    r"(?P<y>\d{4}) ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>\d\d?)日?",
    r"(?P<y>(?:19|20)\d\d)[-/年](?P<m>\d\d?)月?(?P<d>)",
    r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})",
    r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)",  # padded, unlike the version 1.2.10
    rf"{_DAY}[- /]?{_MONTH},?[- /]?{_YEAR}",
    rf"{_MONTH}[- /]{_DAY},?[- /]{_YEAR}",
    rf"{_MONTH}[- /](?P<y>\d{{4}})(?P<d>)",
)
_EITHER = rf"(?P<d>\d\d?)[-/](?P<m>\d\d?)[-/]{_YEAR}"


def plain_dates(text: pa.ChunkedArray) -> Array | None:
    """The fast way, for ISO 8601 without a zone."""
    with suppress(pa.ArrowInvalid):
        text[:100].cast(pa.timestamp("us"))
        dates: Array = text.cast(pa.timestamp("us")).to_numpy()
        return dates
    return None


def read_dates(text: pa.Array, order: DateOrder | None = None) -> Reading:
    """Text as moments in UTC. ``order`` settles ``01/02/2024`` where no other cell does.

    >>> read_dates(pa.array(["1/2/2024", "25/2/24 2:30 PM"])).values.astype("M8[m]").astype(str)
    array(['2024-02-01T00:00', '2024-02-25T14:30'], dtype='<U35')
    """
    tidied = pc.utf8_lower(tidy(text))
    missing = is_missing(tidied)
    values = np.full(len(text), "NaT", DATES)
    for pattern in _CERTAIN:
        rest = np.flatnonzero(np.isnat(values) & ~missing)
        values[rest] = _moments(_fields(tidied.take(rest), pattern))
    rest = np.flatnonzero(np.isnat(values) & ~missing)
    fields = _fields(tidied.take(rest), _EITHER)
    dmy, mdy = _moments(fields), _moments({**fields, "d": fields["m"], "m": fields["d"]})
    lead = int(np.isnat(mdy).sum() - np.isnat(dmy).sum())
    values[rest] = dmy if lead > 0 or (lead == 0 and order == "dmy") else mdy
    differing = rest[~np.isnat(dmy) & (dmy != mdy)] if lead == 0 and order is None else rest[:0]
    doubt = text[differing[0]].as_py() if len(differing) else None
    return Reading(values, np.isnat(values) & ~missing, doubt)


def _fields(text: pa.Array, pattern: str) -> dict[str, Floats]:
    """Each part as a number: NaN where the text does not fit, and -1 where it is left out."""
    found = pc.extract_regex(text, f"^{_WEEKDAY}{pattern}{_CLOCK}$")
    if found.null_count == len(found):
        return {field.name: np.full(len(found), np.nan) for field in found.type}
    return {
        field.name: _as_numbers(part)
        for field, part in zip(found.type, found.flatten(), strict=True)
    }


def _as_numbers(part: pa.Array) -> Floats:
    words = {"": -1, "am": 0, "pm": 12, "+": 1, "-": -1} | {m: n for n, m in enumerate(_MONTHS, 1)}
    encoded = part.dictionary_encode(null_encoding="encode")
    cells = ["nan" if cell is None else cell for cell in encoded.dictionary.to_pylist()]
    values = np.array([words[cell[:3]] if cell[:3] in words else float(cell) for cell in cells])
    numbers: Floats = values[encoded.indices.to_numpy()].astype(np.float64)
    return numbers


def _moments(fields: dict[str, Floats]) -> Array:
    part = {name: np.maximum(np.nan_to_num(values), 0) for name, values in fields.items()}
    year = part["y"] + np.select([part["y"] < 69, part["y"] < 100], [2000, 1900], 0)
    month = ((year - 1970) * 12 + part["m"] - 1).astype(np.int64).astype("M8[M]")
    day = month + np.where(fields["d"] < 0, 0, part["d"] - 1).astype(np.int64).astype("m8[D]")
    hour = np.where(fields["half"] < 0, part["hour"], part["hour"] % 12 + part["half"])
    zone = np.nan_to_num(fields["east"]) * (60 * part["zh"] + part["zm"])
    seconds = (60 * hour + part["minute"] - zone) * 60 + part["second"]
    moments: Array = day + np.round(seconds * 1e6).astype(np.int64).astype("m8[us]")
    is_real = (part["m"] >= 1) & (part["m"] <= 12) & (day.astype("M8[M]") == month) & (hour <= 24)
    moments[~is_real] = np.datetime64("NaT", "us")
    return moments
