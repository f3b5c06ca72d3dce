"""Small made-up competitions for every task, built without ``init``."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit, softmax

from oofkit.dataset import Dataset
from oofkit.folds import NEVER, Folds
from oofkit.layout import Layout
from oofkit.store import Artifact, Store
from oofkit.task import Task

TASKS = {
    "binary": (Task("binary", ("y",), ("no", "yes")), "auc"),
    "multiclass": (Task("multiclass", ("y",), ("a", "b", "c")), "logloss"),
    "ordinal": (Task("ordinal", ("y",), ("3", "4", "5", "6")), "qwk"),
    "regression": (Task("regression", ("y",)), "rmse"),
    "multilabel": (Task("multilabel", ("p", "q"), ("0", "1")), "auc"),
    "multitarget": (Task("multitarget", ("p", "q")), "mcrmse"),
}


def dataset(kind="binary", rows=300, test_rows=100, scheme="kfold", seed=0):
    """Features x0 to x3 and a category, with labels that depend on x0, x1 and x2."""
    rng = np.random.default_rng(seed)
    task, metric = TASKS[kind]
    X = pd.DataFrame(rng.normal(size=(rows + test_rows, 4)), columns=["x0", "x1", "x2", "x3"])
    X["city"] = pd.Categorical(rng.choice(["Bogotá", "Oslo", "Zürich"], len(X)))
    latent = signal(task, X)[:rows] + rng.normal(size=(rows, task.width))
    folds = Folds(
        task=task,
        layout=_layout(task),
        metric=metric,
        scheme=scheme,
        train_ids=pa.array(np.arange(rows)),
        test_ids=pa.array(np.arange(rows, rows + test_rows)),
        y=_labels(task, latent),
        **_scheme(scheme, rows, rng),
    )
    return Dataset(folds, X[:rows], X[rows:].reset_index(drop=True), "id")


def signal(task, X):
    return 1.5 * X[["x0", "x1", "x2"][: task.width]].to_numpy()


def member(data, noise=1.0, seed=0, **meta):
    """An honest model's predictions: the true signal, blurred."""
    task = data.folds.task
    rng = np.random.default_rng([seed, 1])
    parts = [signal(task, X) for X in (data.X, data.X_test)]
    parts = [part + noise * rng.normal(size=part.shape) for part in parts]
    if task.is_classification:
        parts = [softmax(p, axis=1) if task.kind == "multiclass" else expit(p) for p in parts]
    elif task.kind == "ordinal":
        parts = [4.5 + part / 2 for part in parts]
    kind = "probability" if task.is_classification else "value"
    return Artifact.of(data.folds, *parts, kind, **meta)


def store(folder, data, members=0):
    """A store in ``folder/artifacts``, with unscored members m0, m1, ..."""
    result = Store(folder / "artifacts")
    result.set_folds(data.folds)
    for index in range(members):
        result.save(f"m{index}", member(data, noise=0.8 + 0.1 * index, seed=index))
    return result


def _labels(task, latent):
    if task.kind == "multiclass":
        return latent.argmax(axis=1)
    if task.kind == "ordinal":
        return task.levels[np.digitize(latent[:, 0], [-1.5, 0, 1.5])]
    y = (latent > 0).astype(np.int32) if task.is_classification else latent
    return y if task.has_many_targets else y[:, 0]


def _layout(task):
    if task.kind == "binary":
        return Layout(("id", "y"), "id", ("yes",), "probabilities")
    form = "probabilities" if task.is_classification else "labels" if task.classes else "values"
    return Layout(("id", *task.outputs), "id", task.outputs, form)


def _scheme(name, rows, rng):
    if name == "holdout":
        return {"fold": np.where(rng.permutation(rows) < rows * 0.3, 0, NEVER)[None]}
    if name == "time":
        block = np.arange(rows) * 6 // rows
        return {"fold": block[None] - 1, "trains_from": block}
    if name == "group":
        group = rng.integers(0, max(5, rows // 10), rows)
        return {"fold": (group % 5)[None], "group": group}
    repeats = 2 if name == "repeated" else 1
    return {"fold": np.stack([rng.permutation(rows) % 5 for _ in range(repeats)])}
