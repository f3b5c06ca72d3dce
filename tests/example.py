"""The competition that docstring examples use."""

from pathlib import Path

import numpy as np
import pandas as pd


def write_data(folder=Path("data"), rows=600, test_rows=200):
    """A binary competition with the columns id, age, income, city, joined and target."""
    rng = np.random.default_rng(0)
    size = rows + test_rows
    table = pd.DataFrame(
        {
            "id": np.arange(size),
            "age": rng.integers(18, 80, size),
            "income": rng.lognormal(10, 0.5, size).round(),
            "city": rng.choice(["Lima", "Oslo", "Pune", "Xi'an"], size),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, size), "D"),
        }
    )
    odds = (table.age - 50) / 12 + 2 * (np.log(table.income) - 10) + (table.city == "Oslo")
    table["target"] = (odds + rng.logistic(size=size) > 0).astype(int)
    folder.mkdir(parents=True, exist_ok=True)
    table[:rows].to_csv(folder / "train.csv", index=False)
    table[rows:].drop(columns="target").to_csv(folder / "test.csv", index=False)
    sample = table[rows:][["id"]].assign(target=0.5)
    sample.to_csv(folder / "sample_submission.csv", index=False)
    return folder


def example():
    """That competition in the current folder, with the models ``linear`` and ``tree``."""
    from sklearn.tree import DecisionTreeClassifier

    import oofkit

    comp = oofkit.init(write_data(), metric="auc")
    comp.train("linear")
    X, X_test = (frame[["age", "income"]] for frame in (comp.data.X, comp.data.X_test))
    comp.train("tree", DecisionTreeClassifier(max_depth=4, random_state=0), X=X, X_test=X_test)
    return comp
