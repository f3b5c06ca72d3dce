import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.metrics import roc_auc_score

from oofkit import CountEncoder, OofkitError, TargetEncoder
from oofkit.features.frames import inner_folds


def table(seed, rows=200):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "city": rng.choice(np.array(["Bogotá", "Oslo", "北京", None]), rows),
            "size": rng.integers(0, 6, rows),
            "code": pd.Categorical(rng.integers(0, 90, rows)),
        }
    )
    return X, rng.normal(size=rows) + X["size"].to_numpy()


def level(X, key):
    return pd.Series([str([row[name] for name in key]) for row in X.to_dict("records")])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("stat", ["mean", "median", "min", "max"])
@pytest.mark.parametrize("key", [("city",), ("city", "size"), ("city", "size", "code")])
def test_each_row_gets_the_statistic_of_the_other_inner_folds(seed, stat, key):
    X, y = table(seed)
    found = TargetEncoder([key], stats=[stat], smooth=0).fit_transform(X, y).iloc[:, -1]
    levels, fold, y = level(X, key), inner_folds(len(X), 5), pd.Series(y)
    for k in range(5):
        known = y[fold != k].groupby(levels).agg(stat)
        expected = levels[fold == k].map(known).fillna(y.agg(stat))
        np.testing.assert_allclose(found[fold == k], expected, atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_new_rows_are_encoded_as_scikit_learn_does(classes):
    (X, y), (new, _) = table(0), table(1)
    y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y
    ours = TargetEncoder(["size", "code"], smooth=7).fit(X, y).transform(new).iloc[:, 3:]
    theirs = preprocessing.TargetEncoder(smooth=7).fit(X[["size", "code"]], y)
    np.testing.assert_allclose(ours, theirs.transform(new[["size", "code"]]), atol=1e-5)


def test_weights_count_as_repeated_rows_and_an_offset_costs_no_precision():
    X, y = table(0)
    weight = np.random.default_rng(0).integers(1, 4, len(y))
    encoder = TargetEncoder(["size"], stats=["mean", "std"], smooth=0).fit(X, y + 1e9, weight)
    groups = pd.Series(y.repeat(weight)).groupby(X["size"].to_numpy().repeat(weight))
    found = encoder.transform(X)
    np.testing.assert_allclose(found["size_mean"] - 1e9, X["size"].map(groups.mean()), atol=1e-5)
    np.testing.assert_allclose(found["size_std"], X["size"].map(groups.std(ddof=0)), atol=1e-5)


def test_a_column_of_many_levels_does_not_give_the_label_away():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"user": rng.integers(0, 2000, 4000)}), rng.integers(0, 2, 4000)
    encoder = TargetEncoder(["user"])
    assert roc_auc_score(y, encoder.fit_transform(X, y)["user_mean"]) < 0.53
    assert roc_auc_score(y, encoder.transform(X)["user_mean"]) > 0.8


def test_counts_are_of_the_other_training_rows():
    (X, _), (new, _) = table(0), table(1)
    key = ("city", "code")
    encoder, counts = CountEncoder([key]), level(X, key).value_counts()
    assert encoder.fit_transform(X).iloc[:, -1].tolist() == (level(X, key).map(counts) - 1).tolist()
    assert encoder.transform(new).iloc[:, -1].tolist() == [
        counts.get(v, 0) for v in level(new, key)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["cty"]}, "Unknown column 'cty'. Did you mean 'city'"),
        ({"stats": ["meen"]}, "Did you mean 'mean'"),
        ({"cv": 1}, "own labels"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(OofkitError, match=message):
        TargetEncoder(**options).fit(*table(0))
