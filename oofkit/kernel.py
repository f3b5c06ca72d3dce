"""Compiling numerical loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom for sums to use vector instructions, while NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: F) -> F:
    """Compile a loop whose arithmetic must be done exactly as written."""
    return _compile(function, fastmath=False)


def vector_kernel(function: F) -> F:
    """Compile a loop whose sums and products may be reordered."""
    return _compile(function, fastmath=_REORDER)


def _compile(function: F, fastmath: bool | set[str]) -> F:
    # Kernels release the GIL and run on ordinary threads. Numba's own thread pool would cost
    # seconds of compiling, and is not safe beside the OpenMP pools of the boosting libraries.
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(F, numba.njit(**options)(function))
