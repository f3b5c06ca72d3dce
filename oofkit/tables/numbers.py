"""Numbers as people spell them: ``1,234.5``, ``1.234,5``, ``(12)``, ``$3``, ``45%``, ``n/a``."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit.arrays import Floats, Mask

# These mean "missing" among numbers and dates only. Among words, `NA` and `None` are words.
_MISSING = (
    r"(?i)^(|na|n/a|n\.a\.?|nan|nat|null|none|nil|missing|<na>|\\n|\?|\.|-+|#[a-z/0]+[!?]|#n/a)$"
)
_EXPONENT = r"([eE][+-]?\d+)?"
_SPELLINGS = {
    ".": rf"^-?((\d+|[1-9]\d{{0,2}}(,\d\d)*([, ']\d{{3}})+)(\.\d*)?|\.\d+){_EXPONENT}$",
    ",": rf"^-?((\d+|[1-9]\d{{0,2}}([. ']\d{{3}})+)(,\d+)?|,\d+){_EXPONENT}$",
}
_INFINITE = r"(?i)^-?inf(inity)?$"
_REWRITES = (
    ("[\u2212\u2013]", "-"),
    ("\u2019", "'"),
    (r"^\((.+)\)$|^([^-]+)-$", r"-\1\2"),  # as accountants write negative numbers
    (r"^\+", ""),
    (r"^(-?)(?:(?:US|R)?\p{Sc}|USD|EUR|GBP|CHF|Rs\.?) ?", r"\1"),
    (r" ?(?:\p{Sc}|%)$", ""),
)
_WITH_UNIT = r"^(?P<number>-?[\d.,' ]*\d) ?(?P<unit>[\p{L}°][\p{L}°/. ]*[23]?)$"
_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Reading:
    """Text read as numbers or dates. A stray is neither a value nor missing, and reads as missing.

    ``doubt`` is a cell that could be read in two ways, where nothing says which.
    """

    values: np.ndarray
    stray: Mask
    doubt: str | None = None


def is_number(text: str) -> bool:
    """Whether one cell is plainly a number, with either decimal mark."""
    return _NUMBER.fullmatch(text) is not None


def plain_numbers(text: pa.ChunkedArray, dtype: pa.DataType) -> pa.ChunkedArray | None:
    """The fast way, for text that is spelled as programs write it."""
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so let it fail on a few cells.
        if len(text) > 5_000 or dtype == pa.int64():
            text[:100].cast(dtype)
        return text.cast(dtype)
    return None


def read_numbers(text: pa.Array, mark: str | None) -> Reading:
    """Text in any one spelling. The file's decimal ``mark`` settles what ``1,234`` means.

    >>> read_numbers(pa.array(["1.234,5", "(2)", "n/a", "3 €"]), None).values.tolist()
    [1234.5, -2.0, nan, 3.0]
    """
    text = tidy(text)
    missing = is_missing(text)
    for pattern, replacement in _REWRITES:
        text = pc.replace_substring_regex(text, pattern, replacement, max_replacements=1)
    text = _without_unit(text, missing)
    point, comma = (_in_spelling(text, each) for each in ".,")
    lead = int(np.isnan(comma).sum()) - int(np.isnan(point).sum())
    values = point if lead > 0 or (lead == 0 and mark != ",") else comma
    doubt = None
    if lead == 0 and mark is None:
        differing = text.filter(pc.and_(~np.isnan(point), pc.match_substring(text, ",")))
        doubt = differing[0].as_py() if len(differing) else None
    return Reading(values, np.isnan(values) & ~missing, doubt)


def decimal_mark(columns: Sequence[pa.ChunkedArray]) -> str | None:
    """The decimal mark that a file's cells give away, if any does."""
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    for mark, other in ".,", ",.":
        unlike_thousands = rf"(\d+[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}})[{mark}]\d+)"
        pattern = rf"^\s*-?({unlike_thousands}|[\d{other}]+[{other}]\d{{3}}[{mark}]\d+)\s*$"
        if pc.any(pc.match_substring_regex(cells, pattern)).as_py():
            return mark
    return None


def tidy(text: pa.Array) -> pa.Array:
    """Text without padding, with full-width digits and unusual spaces made ordinary."""
    return pc.utf8_trim_whitespace(pc.utf8_normalize(text.fill_null(""), "NFKD"))


def is_missing(tidied: pa.Array) -> Mask:
    return matches(tidied, _MISSING)


def matches(text: pa.Array, pattern: str) -> Mask:
    found: Mask = pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)
    return found


def _without_unit(text: pa.Array, missing: Mask) -> pa.Array:
    """Only a unit that most cells share: ``2B`` among plain numbers is a code."""
    parts = pc.extract_regex(text, _WITH_UNIT)
    number, unit = parts.flatten()
    units = pc.unique(pc.utf8_rtrim(unit.drop_null(), "s"))  # 1 year, 2 years
    if len(units) != 1 or 2 * (len(text) - parts.null_count) <= (~missing).sum():
        return text
    return pc.coalesce(number, text)


def _in_spelling(text: pa.Array, mark: str) -> Floats:
    fits = matches(text, _SPELLINGS[mark]) | matches(text, _INFINITE)
    digits = pc.replace_substring_regex(text.filter(fits), "[, ']" if mark == "." else "[. ']", "")
    values = np.full(len(text), np.nan)
    values[fits] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
    return values
