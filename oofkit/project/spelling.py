"""The names of classes: their order, the sample's columns for them, and its way to write them."""

import re
from collections.abc import Callable, Sequence

from oofkit.tables import column_key

_NO_YES = (
    ("0", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("absence", "presence"),
    ("absent", "present"),
    ("否", "是"),
    ("non", "oui"),
    ("nein", "ja"),
    ("falsch", "wahr"),
    ("no", "si"),
    ("no", "sí"),
    ("não", "sim"),
)
_CASES: tuple[Callable[[str], str], ...] = (str.capitalize, str.upper, str.lower)
_NEGATION = re.compile(r"(not?|non|un)[\W_]*(.+)")


def no_and_yes(words: Sequence[str]) -> tuple[str, str] | None:
    """The known pair that all the words come from, whatever their case."""
    seen = {word.lower() for word in words}
    return next((pair for pair in _NO_YES if seen <= set(pair)), None)


def negative_first(classes: Sequence[str]) -> tuple[str, ...] | None:
    """Two classes with the positive one last, where their words say which that is.

    >>> negative_first(["Fraud", "Not Fraud"]), negative_first(["cat", "dog"])
    (('Not Fraud', 'Fraud'), None)
    """
    if pair := no_and_yes(classes):
        return tuple(sorted(classes, key=lambda name: pair.index(name.lower())))
    for no, yes in classes, classes[::-1]:
        if (negated := _NEGATION.fullmatch(no.lower())) and negated[2] == yes.lower():
            return no, yes
    return None


def named_by(
    columns: Sequence[str], names: Sequence[str], affixes: bool = True
) -> list[str | None]:
    """The class or target that each column is for: its own name, or that with a common affix.

    >>> named_by(["Status_C", "Status_CL"], ["CL", "C"]), named_by(["p1", "p0"], ["0.0", "1.0"])
    (['C', 'CL'], ['1.0', '0.0'])
    """
    by_key = {_key(name): name for name in names}
    first = columns[0] if affixes else ""
    prefixes = [
        first[:n] for n in range(1, len(first)) if all(c.startswith(first[:n]) for c in columns)
    ]
    suffixes = [
        first[n:] for n in range(1, len(first)) if all(c.endswith(first[n:]) for c in columns)
    ]
    readings = [
        list(columns),
        *([column.removeprefix(prefix) for column in columns] for prefix in prefixes),
        *([column.removesuffix(suffix) for column in columns] for suffix in suffixes),
    ]
    exact = set(names)
    found = [[c if c in exact else by_key.get(_key(c)) for c in reading] for reading in readings]
    return max(found, key=lambda matches: len(set(matches) - {None}))


def class_spelling(cells: Sequence[str], classes: Sequence[str]) -> tuple[str, ...] | None:
    """Every class as a sample with these cells would write it, or None if they are no labels.

    >>> class_spelling(["FALSE"], ["0", "1"]), class_spelling(["3"], ["3.0", "4.0"])
    (('FALSE', 'TRUE'), ('3', '4'))
    """
    plain = tuple(re.sub(r"^(-?\d+)\.0+$", r"\1", name) for name in classes)
    styles = [tuple(classes), plain, tuple(f"{name}.0" for name in plain)]
    if len(classes) == 2 and cells and (pair := no_and_yes(cells)):
        is_yes_no = negative_first(plain) is not None
        styles += [pair[:: 1 if negative_first(plain) == plain else -1]] if is_yes_no else []
    styles += [tuple(map(case, style)) for style in styles for case in _CASES]
    fitting = (style for style in styles if set(cells) <= set(style))
    return next((style for style in fitting if len(set(style)) == len(classes)), None)


def _key(name: str) -> str:
    return column_key(re.sub(r"^(-?\d+)\.0+$", r"\1", name))
