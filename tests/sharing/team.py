"""A small competition, and predictions for it as a stranger might save them."""

from dataclasses import replace
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from oofkit import OofkitError
from oofkit.competition import load
from tests import synthetic


class Team:
    def __init__(self, kind="binary", members=0, folder=".", ids=None, **sizes):
        data = synthetic.dataset(kind, **sizes)
        if ids is not None:
            every = pa.array([ids(n) for n in range(data.folds.n_train + data.folds.n_test)])
            train, test = every[: data.folds.n_train], every[data.folds.n_train :]
            data = replace(data, folds=replace(data.folds, train_ids=train, test_ids=test))
        self.data, self.folds = data, data.folds
        synthetic.store(Path(folder), data, members)
        self.comp = load(folder)
        self.store = self.comp.store

    def model(self, seed=50):
        artifact = synthetic.member(self.data, seed=seed)
        return artifact.oof, artifact.test

    def frames(self, seed=50, names=("pred",)):
        """One model's OOF and test tables, with ids."""
        ids = self.folds.train_ids, self.folds.test_ids
        return [
            pd.DataFrame({"id": id.to_pylist(), **dict(zip(names, values.T, strict=True))})
            for id, values in zip(ids, self.model(seed), strict=True)
        ]

    def holds(self, name, seed=50):
        """Whether the store has that model's predictions, row for row, under the name."""
        stored = self.store.read(self.store.find(name))
        pairs = zip((stored.oof, stored.test), self.model(seed), strict=True)
        return all(np.allclose(a, b, rtol=0, atol=1e-12, equal_nan=True) for a, b in pairs)

    def files(self):
        return {path: path.read_bytes() for path in self.store.path.rglob("*") if path.is_file()}

    def refusal(self, *paths, **options):
        """The message of an `add` that must fail and leave the store as it was."""
        before = self.files()
        with pytest.raises(OofkitError) as caught:
            self.comp.add(*paths, **options)
        assert self.files() == before
        return str(caught.value)


def save(frames, oof="in/oof_a.csv", test="in/test_a.csv", **options):
    for frame, path in zip(frames, map(Path, (oof, test)), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".npy":
            np.save(path, frame)
        elif path.suffix == ".parquet":
            frame.to_parquet(path)
        else:
            frame.to_csv(path, **{"index": False} | options)


def shuffled(frame, seed=0):
    return frame.sample(frac=1, random_state=seed)


def storage(url):
    return fsspec.core.url_to_fs(url, skip_instance_cache=True, use_listings_cache=False)


def remote_files(url):
    fs, root = storage(url)
    return {path.removeprefix(f"{root}/"): path for path in sorted(fs.find(root))}


def hashes(store):
    """Of the models that read in full."""
    return {store.read(entry).meta.hash for entry in store.scan().current}
