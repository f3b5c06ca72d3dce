"""Vetting arrays without a store."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from oofkit.store import Entry, Matrices
from oofkit.vetting import vet


def findings(folds, members, own=()):
    """Vet ``{name: (oof, test)}``. The names in ``own`` count as trained by oofkit."""
    entries = [
        Entry(Path(f"{name}.parquet"), _meta(folds, parts, name in own))
        for name, parts in members.items()
    ]
    oof = np.array([a[folds.validated] for a, _ in members.values()], np.float32)
    test = np.array([b for _, b in members.values()], np.float32)
    return vet(folds, Matrices(entries, oof, test, {}))


def excluded(folds, members, own=()):
    return {f.member: f.code for f in findings(folds, members, own) if f.excludes}


def _meta(folds, parts, own):
    kind = "value"
    if folds.task.is_classification:
        outside = any(((part < 0) | (part > 1 + 1e-6)).any() for part in parts)
        kind = "score" if outside else "probability"
    estimator = "Estimator" if own else ""
    return SimpleNamespace(kind=kind, estimator=estimator, is_ensemble=False, fold_status="unknown")
