"""Faults to plant in a model's predictions, made as people really make them.

Each takes a ``Member`` and gives ``(oof, test)``, or None where the task cannot have the fault.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import scored
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor


@dataclass(eq=False)
class Library:
    """Twenty honest models. Predictions are ``(models, rows, width)``."""

    name: str

    def __post_init__(self):
        arrays = np.load(scored.folder(self.name) / "library.npz")
        self.names = [str(name) for name in arrays["names"]]
        self.y, self.y_test, self.fold = arrays["y"], arrays["y_test"], arrays["fold"]
        self.oof, self.test = np.atleast_3d(arrays["oof"], arrays["test"])
        self.width = self.oof.shape[2]
        self.classifies = self.y.dtype.kind == "i"
        self.labels = np.eye(self.width)[self.y] if self.width > 1 else self.y[:, None]

    @cache  # noqa: B019
    def in_sample(self, learner):
        """A model fitted on all train rows, predicting those same rows and the test rows."""
        data = scored.folder(self.name) / "data"
        test = pd.read_csv(data / "test.csv").drop(columns="id")
        table = pd.concat([pd.read_csv(data / "train.csv")[test.columns], test])
        X = pd.get_dummies(table).astype(float)
        X = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
        regressor, classifier, options = LEARNERS[learner]
        model = (classifier if self.classifies else regressor)(**options)
        model.fit(X[: len(self.y)], self.y)
        pred = model.predict_proba(X)[:, -self.width :] if self.classifies else model.predict(X)
        return np.split(pred.reshape(len(X), -1), [len(self.y)])


LEARNERS = {
    "booster": (LGBMRegressor, LGBMClassifier, {"num_leaves": 63, "n_jobs": 1, "verbose": -1}),
    "small booster": (LGBMRegressor, LGBMClassifier, {"num_leaves": 8, "n_jobs": 1, "verbose": -1}),
    "forest": (
        RandomForestRegressor,
        RandomForestClassifier,
        {"n_estimators": 50, "max_features": 0.3, "min_samples_leaf": 2, "random_state": 0},
    ),
    "neighbours": (KNeighborsRegressor, KNeighborsClassifier, {"n_neighbors": 10}),
}


@dataclass
class Member:
    """The model to spoil. ``other`` is the test column of one that is not among the members.

    ``twin`` is the place in the library of one that is.
    """

    library: Library
    oof: np.ndarray
    test: np.ndarray
    other: np.ndarray
    twin: int
    rng: np.random.Generator


def in_oof(change):
    return lambda m: None if (oof := change(m, m.oof)) is None else (oof, m.test)


def in_test(change):
    return lambda m: None if (test := change(m, m.test)) is None else (m.oof, test)


def in_both(change):
    return lambda m: None if (oof := change(m, m.oof)) is None else (oof, change(m, m.test))


def shuffled(m, values):
    return m.rng.permutation(values)


def shifted(m, values):
    return np.roll(values, 1, axis=0)


def half_shifted(m, values):
    """One row was dropped in the middle, and the end was padded."""
    return np.vstack([np.delete(values, len(values) // 2, axis=0), values[-1:]])


def fold_after_fold(m, values):
    return values[np.argsort(m.library.fold, kind="stable")]


def other_class(m, values):
    return 1 - values if m.library.classifies and m.library.width == 1 else None


def classes_as_text(m, values):
    order = sorted(range(m.library.width), key=str)
    return values[:, order] if m.library.width > 1 else None


def two_classes_swapped(m, values):
    return values[:, [1, 0, *range(2, m.library.width)]] if m.library.width > 1 else None


def decided(m, values):
    if m.library.width > 1:
        return np.eye(m.library.width)[values.argmax(axis=1)]
    return values.round() if m.library.classifies else None


def logged(m, values):
    return np.log(values.clip(1e-6)) if m.library.classifies else np.log1p(values.clip(0))


def logits(m, values):
    p = values.clip(1e-6, 1 - 1e-6)
    return np.log(p / (1 - p)) if m.library.classifies else None


def ranked(m, values):
    return rankdata(values, axis=0) / len(values)


def in_one_fold(change):
    def spoil(m, values):
        rows = m.library.fold == m.rng.integers(5)
        return np.where(rows[:, None], change(m, values), values)

    return in_oof(spoil)


def with_label(share):
    return in_oof(lambda m, values: (1 - share) * values + share * m.library.labels)


def with_ids(rows):
    def spoil(m, values):
        frame = pd.DataFrame(values).add_prefix("pred_").rename_axis("id").reset_index()
        return frame.iloc[rows(len(values))]

    return in_oof(spoil)


FAULTS = {
    "OOF shuffled": in_oof(shuffled),
    "OOF shifted by a row": in_oof(shifted),
    "OOF shifted from the middle on": in_oof(half_shifted),
    "OOF joined fold after fold": in_oof(fold_after_fold),
    "test shuffled": in_test(shuffled),
    "test shifted by a row": in_test(shifted),
    "test shifted from the middle on": in_test(half_shifted),
    "rows missing": with_ids(lambda rows: np.arange(3, rows)),
    "rows repeated": with_ids(lambda rows: np.r_[0, np.arange(rows - 1)]),
    "OOF and test swapped": lambda m: (m.test, m.oof),
    "test from another model": lambda m: (m.oof, m.other),
    **{f"in-sample {name}": lambda m, name=name: m.library.in_sample(name) for name in LEARNERS},
    "the label itself": with_label(1.0),
    "30% of the label": with_label(0.3),
    "5% of the label": with_label(0.05),
    "wrong class": in_both(other_class),
    "wrong class in test": in_test(other_class),
    "classes sorted as text": in_both(classes_as_text),
    "two classes swapped in test": in_test(two_classes_swapped),
    "labels": in_both(decided),
    "labels in test": in_test(decided),
    "log scale": in_both(logged),
    "logit scale": in_both(logits),
    "rank scale": in_both(ranked),
    "log scale in test": in_test(logged),
    "logit scale in OOF": in_oof(logits),
    "rank scale in test": in_test(ranked),
    "test summed over folds": in_test(lambda m, values: 5 * values),
    "test divided by too many folds": in_test(lambda m, values: values / 2),
    "one fold empty": in_one_fold(lambda m, values: 0),
    "one fold shuffled": in_one_fold(shuffled),
    "one fold on a log scale": in_one_fold(logged),
    "constant": in_both(lambda m, values: np.full_like(values, m.oof.mean())),
    "duplicate": lambda m: (m.library.oof[m.twin], m.library.test[m.twin]),
    "test never filled": in_test(lambda m, values: np.zeros_like(values)),
}
