"""A digest of all that decides a result: values, parameters, library versions and a user's code.

Pickles cannot serve: they name a function without its body, and differ for equal frames.
"""

import dis
import hashlib
import importlib
import sys
import sysconfig
import types
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy
import sklearn
from scipy import sparse

from oofkit.folds import Folds
from oofkit.training.matrix import is_polars

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...))
_UNREAD = {"__dict__", "__weakref__", "__doc__", "__module__", "__slotnames__", "_abc_impl"}
_UNREAD |= {"__annotations__", "__dataclass_fields__", "__dataclass_params__", "__firstlineno__"}
_UNREAD |= {"__orig_bases__", "__parameters__"}
_VERSIONS = [library.__version__ for library in (np, pd, scipy, sklearn)]


def digest(*values: Any) -> str | None:
    """None where something cannot be read, and so cannot be known to be unchanged."""
    reader = _Reader()
    try:
        reader.add((_own_code(), _VERSIONS, values))
    except Exception:
        return None
    return reader.hash.hexdigest()[:32]


def row_order(folds: Folds) -> list[Any]:
    """What the fingerprints leave out, and arrays of predictions depend on."""
    orders = (folds.train_order, folds.test_order)
    return [None if isinstance(order, slice) else order for order in orders]


class _Reader:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._open: dict[int, int] = {}  # what is being read, so that cycles end
        self._code: dict[int, tuple[int, Any]] = {}  # functions and classes are read only once

    def add(self, value: Any) -> None:
        if type(value) in _PLAIN:
            self._text(repr(value))
        elif id(value) in self._open:
            self._text(f"cycle {self._open[id(value)]}")
        elif id(value) in self._code:
            self._text(f"again {self._code[id(value)][0]}")
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biufcSU":
            self._text(f"{value.dtype.str}{value.shape}")
            self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        else:
            if isinstance(value, types.FunctionType | type):
                self._code[id(value)] = (len(self._code), value)
            self._open[id(value)] = len(self._open)
            self._text(f"<{type(value).__name__}")
            for piece in _pieces(value):
                self.add(piece)
            self._text(">")
            del self._open[id(value)]

    def _text(self, text: str) -> None:
        self.hash.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))


def _pieces(value: Any) -> Any:
    """What a value consists of."""
    if type(value) in (list, tuple):
        return value
    if type(value) in (dict, types.MappingProxyType):
        return value.items()
    if type(value) in (set, frozenset):
        return sorted(_sure(digest(item)) for item in value)
    if isinstance(value, types.FunctionType | type | types.ModuleType | types.CodeType):
        return _of_code(value)
    if isinstance(value, property | staticmethod | classmethod | cached_property):
        return [getattr(value, name, None) for name in ("fget", "fset", "__func__", "func")]
    if hasattr(type(value), "__call__") and (inner := getattr(value, "__wrapped__", None)):  # noqa: B004
        return type(value), inner  # compiled or cached, and pickled by name alone
    return _of_table(value) or _of_object(value)


def _of_table(value: Any) -> list[Any] | None:
    if isinstance(value, pd.DataFrame):
        return [list(value.columns), value.index, *(column for _, column in value.items())]
    if isinstance(value, pd.RangeIndex):
        return [range(value.start, value.stop, value.step)]
    if isinstance(value, pd.Series | pd.Index):
        return _of_column(value)
    if isinstance(value, np.ndarray):
        return [value.shape, pd.Series(value.ravel())]
    if sparse.issparse(value):
        rows = value.tocsr()
        return [rows.shape, rows.data, rows.indices, rows.indptr]
    if is_polars(value) or isinstance(value, pa.Array):
        return [value.to_pandas()] if hasattr(value, "to_pandas") else None
    return None


def _of_column(column: Any) -> list[Any]:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return [dtype.ordered, dtype.categories, column.array.codes]
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        values = column.to_numpy()
        return [str(dtype), values.view(np.int64) if dtype.kind in "mM" else values]
    if pd.api.types.infer_dtype(column) != "string":
        return [str(dtype), column.tolist()]
    text = pa.array(column, pa.large_string(), from_pandas=True)
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    missing, text = np.asarray(column.isna()), pa.concat_arrays([text.fill_null("")])
    offsets = np.frombuffer(text.buffers()[1], np.int64, len(text) + 1)
    return [str(dtype), missing, offsets, np.frombuffer(text.buffers()[2], np.uint8, offsets[-1])]


def _of_object(value: Any) -> list[Any]:
    if isinstance(value, np.ufunc):
        return [value.__name__]
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced, _library(value.__module__)]
    return [type(value), *(list(x) if isinstance(x, Iterator) else x for x in reduced)]


def _of_code(value: Any) -> list[Any]:
    if isinstance(value, types.CodeType):
        names = (value.co_names, value.co_varnames, value.co_freevars)
        return [value.co_code, value.co_consts, value.co_exceptiontable, names]
    if isinstance(value, types.ModuleType):
        own = {name: item for name, item in vars(value).items() if not name.startswith("__")}
        return [value.__name__, _library(value.__name__) or own]
    if isinstance(value, type):
        if library := _library(value.__module__):
            return [value.__module__, value.__qualname__, library]
        own = {name: item for name, item in sorted(vars(value).items()) if name not in _UNREAD}
        return [value.__qualname__, value.__bases__, own]
    return _of_function(value)


def _of_function(function: types.FunctionType) -> list[Any]:
    held = [[cell.cell_contents] for cell in function.__closure__ or ()]
    given = [function.__qualname__, held, function.__defaults__, function.__kwdefaults__]
    if library := _library(function.__globals__.get("__name__", "")):
        return [*given, function.__module__, library]
    used: dict[str, Any] = {}
    for step in _instructions(function.__code__):
        name = step.argval
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
            used[name] = function.__globals__[name]
        elif step.opname == "IMPORT_NAME":
            used[f"import {name}"] = importlib.import_module(name)
    return [*given, function.__code__, used, vars(function)]


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _library(module: str | None) -> str | None:
    """The name and version of the installed library that has a module. None for a user's own."""
    top = (module or "").partition(".")[0]
    found = sys.modules.get(top)
    if top == "oofkit" or (top in sys.stdlib_module_names and _is_standard(found)):
        return top
    file = getattr(found, "__file__", None) or ""
    version = getattr(found, "__version__", None)
    if top == "__main__" or not ("site-packages" in file or "dist-packages" in file):
        return None
    return f"{top} {version or Path(file).stat().st_mtime_ns}"


def _is_standard(module: Any) -> bool:
    file = getattr(module, "__file__", None)
    return file is None or file.startswith(_standard_folder())


@cache
def _standard_folder() -> str:
    return sysconfig.get_config_var("installed_base") or sys.base_prefix


@cache
def _own_code() -> bytes:
    package, sources = Path(__file__).parents[1], hashlib.sha256()
    for folder in "training", "features", "presets", "metrics":
        for path in sorted((package / folder).rglob("*.py")):
            sources.update(path.read_bytes())
    return sources.digest()


def _sure(found: str | None) -> str:
    if found is None:
        raise TypeError("an item of a set cannot be read")
    return found
