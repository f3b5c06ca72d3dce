"""Competitions that have only a store, with any layout."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

import oofkit
from tests import synthetic


def dataset(kind="binary", rows=300, test_rows=100, scheme="kfold", **changes):
    data = synthetic.dataset(kind, rows, test_rows, scheme)
    return replace(data, folds=replace(data.folds, **changes))


def competition(data, members=1):
    synthetic.store(Path(), data, members)
    return oofkit.load()


def cells(path="submission.csv", **options):
    """A file as it is spelled."""
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)
