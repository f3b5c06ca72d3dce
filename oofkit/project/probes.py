"""Measurements on the features that show whether cross-validation can be believed."""

import numpy as np
import pandas as pd

from oofkit import metrics
from oofkit.arrays import Array, Floats, Ints
from oofkit.dataset import Dataset
from oofkit.folds import Folds
from oofkit.tables.kinds import Column
from oofkit.task import Task

_ROWS = 20_000  # enough for the shares that are reported, at any size of table


def column_of(data: Dataset, name: str) -> Column:
    """A feature's train rows and test rows, end to end."""
    parts = data.X[name], data.X_test[name]
    if isinstance(parts[0].dtype, pd.CategoricalDtype):
        return Column("category", np.concatenate([part.cat.codes for part in parts]))
    values = np.concatenate(parts)
    return Column("date" if values.dtype.kind == "M" else "number", values)


def seen_in_training(folds: Folds, keys: Array) -> float:
    """The share of validated rows whose key is also among the rows that their fold trains on."""
    codes, distinct = pd.factorize(keys)
    seen = 0
    for k in range(folds.n_folds):
        train, valid = folds.roles(0, k)
        is_known = np.zeros(len(distinct) + 1, bool)
        is_known[codes[train]] = True
        is_known[-1] = False  # a missing key is like no other
        seen += int(is_known[codes[valid]].sum())
    return seen / int(folds.validated.sum())


def twins(data: Dataset) -> tuple[float, float]:
    """The shares of validated rows, and of test rows, that equal a row their model trained on."""
    train, test = (pd.util.hash_pandas_object(X, index=False) for X in (data.X, data.X_test))
    return seen_in_training(data.folds, train.to_numpy()), float(test.isin(train).mean())


def told_apart(
    data: Dataset, names: list[str], groups: Array | None
) -> tuple[float, float, list[str]]:
    """A model's AUC at telling test from train, its standard error, and the columns it uses.

    It is scored on other ``groups`` than it was fitted on, or it could learn each by heart.
    """
    import lightgbm

    rows = min(len(data.X), len(data.X_test), _ROWS // 2)
    picks = [(X, _some(len(X), rows)) for X in (data.X, data.X_test)]
    X = np.concatenate(
        [np.column_stack([_numbers(X[n].iloc[at]) for n in names]) for X, at in picks]
    )
    units = np.concatenate([picks[0][1], len(data.X) + picks[1][1]])
    units = pd.factorize(units if groups is None else groups[units])[0]
    is_test, fits = np.repeat([0, 1], rows), units % 2 == 0
    settings = {"objective": "binary", "num_leaves": 8, "learning_rate": 0.2, "max_bin": 63}
    model = lightgbm.train(
        {**settings, "num_threads": 1, "verbose": -1, "force_col_wise": True},
        lightgbm.Dataset(X[fits], is_test[fits]),
        num_boost_round=40,
    )
    auc = metrics.get("auc", Task("binary", ("test",), ("0", "1")))
    score = auc.score(is_test[~fits], np.asarray(model.predict(X[~fits], num_threads=1)))
    gain = model.feature_importance("gain")
    telling = [names[at] for at in np.argsort(-gain)[:3] if gain[at] > gain.max() / 4]
    return score, (1.5 * (units.max() + 1)) ** -0.5, telling


def explained(data: Dataset) -> dict[str, float]:
    """For each feature alone, how much of a target the next row in its order predicts, up to 1."""
    rows = _some(len(data.X), _ROWS)
    y = data.folds.y[rows].reshape(len(rows), -1)
    are_classes = data.folds.task.is_classification
    if not are_classes:
        y = pd.DataFrame(y).rank().to_numpy()
    chance = _discord(y, are_classes)
    varied = chance > 10 / len(rows)
    shares = {}
    for name in data.X if varied.any() else ():
        order = np.argsort(_numbers(data.X[name].iloc[rows]), kind="stable")
        shares[name] = float(np.max(1 - _discord(y[order], are_classes)[varied] / chance[varied]))
    return shares


def _discord(y: Array, are_classes: bool) -> Floats:
    """How much neighbouring rows differ, for each target."""
    steps = np.diff(y.astype(np.float64), axis=0)
    discord: Floats = np.mean(steps != 0 if are_classes else steps**2, axis=0)
    return discord


def _some(rows: int, most: int) -> Ints:
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)


def _numbers(column: pd.Series) -> Floats:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes
    values: Floats = column.to_numpy().astype(np.float64)
    return values
