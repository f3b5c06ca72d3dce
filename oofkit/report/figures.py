"""Differences of scores as text."""

import math
from collections.abc import Callable, Iterable


def alike(values: Iterable[float | None], sign: str = "") -> Callable[[float | None], str]:
    """A format for numbers that stand together: the largest gets three digits, and all as many
    decimals. With the ``sign`` ``"+"``, positive ones show it.

    >>> column = [0.001234, -0.0000456, None]
    >>> [alike(column, "+")(value) for value in column], alike([1234.5])(1234.5)
    (['+0.00123', '-0.00005', ''], '1234')
    """
    largest = max((abs(v) for v in values if v is not None and math.isfinite(v)), default=0) or 1
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    spec = f"{sign}z.{decimals}f" if 1e-7 <= largest < 1e12 else f"{sign}.2e"
    return lambda value: "" if value is None else format(value, spec)
