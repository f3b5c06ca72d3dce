"""Small competitions as frames, and the files that they make."""

from pathlib import Path

import numpy as np
import pandas as pd

from oofkit.competition.opening import start

TRAIN, TEST = 60, 30


def frames(y=(0, 1), sample=0.5, **columns):
    """Train, test and sample with the columns id, x, city and y, and any others in both."""
    rng, size = np.random.default_rng(0), TRAIN + TEST
    table = pd.DataFrame(
        {
            "id": np.arange(size) + 100,
            "x": rng.normal(size=size).round(3),
            "city": rng.choice(["Bogotá", "Zürich", "北京"], size),
            **columns,
        }
    )
    train = table[:TRAIN].assign(y=rng.permutation(np.resize(np.array(y), TRAIN)))
    test = table[TRAIN:].reset_index(drop=True)
    return train, test, test[["id"]].assign(y=sample)


def write(train, test=None, sample=None, folder="data", **others):
    Path(folder).mkdir(parents=True, exist_ok=True)
    tables = {"train": train, "test": test, "sample_submission": sample, **others}
    for name, table in tables.items():
        if table is not None:
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
    return folder


def begin(*tables, **options):
    """The competition that these tables make as CSV files, and what init decided."""
    return start(write(*tables), **options)


def submitted(comp):
    """The submission of a model that knows nothing, with every cell as text."""
    from oofkit.store import Artifact

    folds, rng = comp.store.folds, np.random.default_rng(0)
    task = folds.task
    values = rng.random((folds.n_train + folds.n_test, task.width))
    if task.kind == "multiclass":
        values /= values.sum(axis=1, keepdims=True)
    kind = "probability" if task.is_classification else "value"
    comp.store.save("m", Artifact.of(folds, *np.split(values, [folds.n_train]), kind))
    comp.submission("m", "out.csv")
    header = 0 if folds.layout.has_header else None
    return pd.read_csv("out.csv", dtype=str, keep_default_na=False, header=header)
