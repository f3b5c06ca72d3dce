"""The pandas and scikit-learn code that a user would write in place of each command.

It is for the table of ``init.write_data``, and runs in a folder beside ``data`` and ``public``.
It reads CSV with the pyarrow engine, which is pandas' fastest, and makes only the usual checks.
"""

import shutil
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from init import pandas_init
from matplotlib.figure import Figure
from scipy.special import logit
from sklearn.base import clone
from sklearn.calibration import calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

DATA, PUBLIC, MODELS = Path("../data"), Path("../public"), Path("models")
NUMBERS = [*(f"x{n}" for n in range(6)), "n0", "n1"]
read_csv = partial(pd.read_csv, engine="pyarrow")


def on_numbers():
    """The estimator that both sides train in the step "train, own estimator"."""
    return make_pipeline(make_column_transformer((StandardScaler(), NUMBERS)), LogisticRegression())


def on_everything():
    columns = make_column_transformer(
        (StandardScaler(), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), ["city", "shop", "day"]),
    )
    return make_pipeline(columns, LogisticRegression())


def init():
    MODELS.mkdir()
    pandas_init(DATA, Path(), "pyarrow")


def check_data():
    train, test = (read_csv(DATA / f"{name}.csv") for name in ("train", "test"))
    print(train.duplicated(list(test.columns.drop("id"))).sum(), train[NUMBERS].corrwith(train.y))
    print({name: test[name].isin(train[name].unique()).mean() for name in ("city", "shop", "day")})
    size = min(len(test), 20_000)
    both = pd.concat([table[NUMBERS].sample(size, random_state=0) for table in (train, test)])
    model, is_test = HistGradientBoostingClassifier(), np.repeat([0, 1], size)
    print(cross_val_score(model, both, is_test, cv=3, scoring="roc_auc"))


def train(name, estimator):
    X, X_test = (read_csv(DATA / f"{part}.csv") for part in ("train", "test"))
    joblib.dump(_fold_loop(name, estimator, X, X_test), f"{name}.joblib")


def predict(name):
    table = read_csv(DATA / "test.csv")
    pred = np.mean([m.predict_proba(table)[:, 1] for m in joblib.load(f"{name}.joblib")], axis=0)
    table[["id"]].assign(y=pred).to_csv("new.csv", index=False)


def add():
    folds, sample = pd.read_parquet("folds.parquet"), read_csv(DATA / "sample_submission.csv")
    for path in PUBLIC.glob("oof_*.csv"):
        name = path.stem.removeprefix("oof_")
        oof = read_csv(path).set_index("id").y.reindex(folds.id)
        test = read_csv(PUBLIC / f"test_{name}.csv").set_index("id").y.reindex(sample.id)
        assert oof.notna().all() and test.notna().all()
        _save(name, folds, oof, test)


def list_models():
    print(pd.Series({path.stem: float(path.read_text()) for path in MODELS.glob("*.txt")}))


def check():
    A, B, y = _table("oof"), _table("test"), pd.read_parquet("folds.parquet").y
    print(A.isna().sum(), B.isna().sum(), A.mean() - B.mean(), A.std() / B.std())
    print(A.corr(), {name: roc_auc_score(y, A[name]) for name in A})


def combine():
    _fold_loop("ensemble", LogisticRegression(), logit(_table("oof")), logit(_table("test")))


def compare(a, b):
    folds, A = pd.read_parquet("folds.parquet"), _table("oof", [a, b])
    print(_by_fold(folds, A.assign(blend=A.mean(axis=1))), A.corr())


def report():
    folds, A, B = pd.read_parquet("folds.parquet"), _table("oof"), _table("test", ["ensemble"])
    figure, scores = Figure(figsize=(12, 8)), _by_fold(folds, A)
    best = list(scores.drop(columns="ensemble").mean().sort_values(ascending=False).index)
    Z, y = logit(A[best][:200_000]), folds.y[:200_000]

    def stacked(table):
        return cross_val_score(LogisticRegression(), table, y, scoring="roc_auc").mean()

    axes = figure.subplots(3, 2).ravel()
    axes[0].imshow(A.sub(folds.y, axis=0).corr())
    axes[1].plot(*roc_curve(folds.y, A.ensemble)[:2])
    axes[2].plot(*calibration_curve(folds.y, A.ensemble, n_bins=15))
    axes[3].hist([A.ensemble, B.ensemble], 30, density=True)
    axes[4].plot([stacked(Z[best[: size + 1]]) for size in range(len(best))])
    axes[5].bar(best, [stacked(Z.drop(columns=name)) for name in best])
    figure.savefig("report.png")
    Path("report.html").write_text(scores.to_html() + '<img src="report.png">')


def submission():
    sample = read_csv(DATA / "sample_submission.csv")
    sample.assign(y=_table("test", ["ensemble"]).ensemble).to_csv("submission.csv", index=False)


def check_submission():
    sample, ours = read_csv(DATA / "sample_submission.csv"), read_csv("submission.csv")
    assert ours.columns.equals(sample.columns) and ours.id.equals(sample.id)
    assert ours.y.between(0, 1).all()


def average(files):
    (sum(read_csv(file).set_index("id") for file in files) / len(files)).to_csv("average.csv")


def note():
    with Path("leaderboard.csv").open("a") as file:
        print("ensemble,0.9", file=file)


def push():
    shutil.copytree(MODELS, "shared")
    shutil.copy("folds.parquet", "shared")


def pull():
    shutil.copytree("shared", "copy")


def remove(name):
    for path in MODELS.glob(f"{name}.*"):
        path.unlink()


def _fold_loop(name, estimator, X, X_test):
    folds, oof, test, models = pd.read_parquet("folds.parquet"), np.zeros(len(X)), 0, []
    for k in range(5):
        held = (folds.fold == k).to_numpy()
        models.append(clone(estimator).fit(X[~held], folds.y[~held]))
        oof[held] = models[-1].predict_proba(X[held])[:, 1]
        test += models[-1].predict_proba(X_test)[:, 1] / 5
    _save(name, folds, oof, test)
    return models


def _save(name, folds, oof, test):
    for part, pred in ("oof", oof), ("test", test):
        pd.DataFrame({name: np.asarray(pred)}).to_parquet(MODELS / f"{name}.{part}")
    (MODELS / f"{name}.txt").write_text(str(roc_auc_score(folds.y, oof)))


def _table(part, names=None):
    paths = [MODELS / f"{name}.{part}" for name in names] if names else MODELS.glob(f"*.{part}")
    return pd.concat(map(pd.read_parquet, sorted(paths)), axis=1)


def _by_fold(folds, A):
    return A.groupby(folds.fold).agg(lambda pred: roc_auc_score(folds.y[pred.index], pred))
