"""Which preset to suggest when the members are too much alike."""

import re
from collections.abc import Sequence

import numpy as np

from oofkit.arrays import Floats
from oofkit.store import Entry

_ENOUGH = 3
_ALIKE = 0.98  # the correlation from which two members count as one
_SAMPLE_CELLS = 4000
# Kinds of model in the order that they tend to help, each with its preset and its usual names.
_KINDS = {
    "lgbm": "lgb|lightgbm|xgb|gbdt|boost|^cat|^ada",
    "mlp": "mlp|net|^nn|keras|torch|tabm",
    "linear": "linear|logistic|logreg|ridge|lasso|^lr",
    "et": "forest|extra_?trees|^rf|^et",
    "svm": "svm|svc|svr|kernel",
    "knn": "knn|neighbo",
}


def suggest(entries: Sequence[Entry], oof: Floats) -> str | None:
    """A preset of a kind that is not among the members, if fewer than three of them differ."""
    if _distinct(oof) >= _ENOUGH:
        return None
    words = [word.casefold() for entry in entries for word in (entry.name, entry.meta.estimator)]
    missing = (p for p, names in _KINDS.items() if not any(re.search(names, w) for w in words))
    return next(missing, None)


def _distinct(oof: Floats) -> int:
    sample = oof[:, :: max(oof[0].size // _SAMPLE_CELLS, 1)].astype(np.float64)
    flat = (sample - sample.mean(axis=1, keepdims=True)).reshape(len(oof), -1)
    flat /= np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-300)
    found = 0
    while len(flat) and found < _ENOUGH:
        flat, found = flat[1:][flat[1:] @ flat[0] < _ALIKE], found + 1
    return found
