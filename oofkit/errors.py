"""The one kind of refusal, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class OofkitError(Exception):
    """Input that oofkit refuses. The message names the cause, then the fix."""


def unknown(what: str, given: str, choices: Iterable[str]) -> OofkitError:
    """The error for a name that is not among the choices, with the nearest one.

    >>> print(unknown("metric", "rsme", ["auc", "rmse"]))
    Unknown metric 'rsme'. Did you mean 'rmse'? Choose from: auc, rmse.
    """
    by_key = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(given.casefold(), by_key, n=1)
    guess = f" Did you mean {by_key[near[0]]!r}?" if near else ""
    listed = f" Choose from: {few(by_key.values(), 40)}." if by_key else ""
    return OofkitError(f"Unknown {what} {given!r}.{guess}{listed}")


def few(items: Iterable[object], most: int = 3) -> str:
    """The first few items, for a message.

    >>> few(range(10))
    '0, 1, 2, ...'
    """
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])


def count(number: int, noun: str) -> str:
    """A number with its noun.

    >>> count(1, "row"), count(1200, "row"), count(3, "class")
    ('1 row', '1,200 rows', '3 classes')
    """
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"
