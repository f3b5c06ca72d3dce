import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import oofkit
from oofkit import OofkitError
from tests import synthetic
from tests.example import example, write_data

TEST = "data/test.csv"


@pytest.fixture
def comp():
    return example()


def three_levels(comp):
    comp.train("lgbm", LGBMClassifier(num_leaves=4), early_stopping=5, seeds=2, stack_on="tree")
    comp.train("xgb", XGBClassifier(n_estimators=5), margin="linear", refit=True)
    comp.combine(["lgbm", "xgb"], method=LogisticRegression(), passthrough=["age"], name="stack")
    comp.combine(["linear", "tree"], method="rank", name="ranks")
    return comp.combine(["stack", "ranks", "lgbm"], method="linear")


def assert_same_files(first, second):
    pd.testing.assert_frame_equal(pd.read_csv(first), pd.read_csv(second), rtol=1e-6)


def test_the_test_file_gives_the_submission_through_every_level(comp):
    comp.submission(three_levels(comp))
    oofkit.load().predict(TEST, path="again.csv")
    assert_same_files("submission.csv", "again.csv")


@pytest.mark.slow
def test_so_it_does_in_a_new_process_without_the_training_data(comp):
    comp.submission(three_levels(comp))
    shutil.move(TEST, "hidden.csv")
    shutil.rmtree("data")
    command = [sys.executable, "-m", "oofkit", "predict", "hidden.csv", "-o", "again.csv"]
    subprocess.run(command, check=True)
    assert Path("again.csv").read_bytes() == Path("submission.csv").read_bytes()


@pytest.mark.parametrize("kind", ["multiclass", "ordinal", "multilabel", "multitarget"])
def test_every_task_is_reproduced(kind):
    data = synthetic.dataset(kind)
    task, y = data.folds.task, data.folds.y.reshape(300, -1)
    train = data.X.assign(**dict(zip(task.targets, y.T, strict=True))).reset_index(names="id")
    test = data.X_test.assign(id=range(300, 400))
    options = {"target": list(task.targets), "task": kind, "metric": data.folds.metric}
    comp = oofkit.init((train, test), **options)
    booster = LGBMClassifier if task.is_classification else LGBMRegressor
    comp.train_many({"linear": "linear", "lgbm": booster(n_estimators=9)})
    comp.submission(comp.combine())
    comp.predict(test, path="again.csv")
    assert_same_files("submission.csv", "again.csv")


def test_a_row_gets_the_same_prediction_among_other_rows_and_columns(comp):
    comp.train("lgbm", LGBMClassifier(n_estimators=20))
    comp.submission(comp.combine(method="mean"))
    table = pd.read_csv(TEST)
    rows = table[table.city != "Lima"].iloc[::-3, ::-1].assign(stray=1)
    odd = table[:1].assign(id=9999, city="Ürümqi", joined=None)
    pd.concat([rows, odd]).to_csv("hidden.csv", index=False)
    comp.predict("hidden.csv", path="out.csv")
    out, whole = (pd.read_csv(f, index_col="id")["target"] for f in ("out.csv", "submission.csv"))
    assert out.index.tolist() == [*rows["id"], 9999]
    np.testing.assert_allclose(out[:-1], whole[rows["id"]], rtol=1e-6)


def test_a_member_that_was_retrained_since_predicts_as_it_was(comp):
    comp.submission(comp.combine(method="mean"))
    X, X_test = comp.data.X[["age"]], comp.data.X_test[["age"]]
    comp.train("tree", DecisionTreeClassifier(max_depth=1), X=X, X_test=X_test)
    comp.predict(TEST, path="again.csv")
    assert_same_files("submission.csv", "again.csv")


def test_own_features_are_asked_for_even_under_the_tables_names(comp):
    X, X_test = (frame[["age"]] / 50 for frame in (comp.data.X, comp.data.X_test))
    trained = comp.train("own", Ridge(), X=X, X_test=X_test)
    with pytest.raises(OofkitError, match="own took features of your own"):
        comp.predict(TEST, "own")
    for given in X_test, {"own": X_test}:
        np.testing.assert_array_equal(
            comp.predict(TEST, "own", X=given).values, trained.artifact.test
        )


def test_members_without_a_saved_model_are_named(comp, cli):
    comp.train("light", LGBMClassifier(n_estimators=9), keep_models=False)
    A, B = comp.matrices("linear")
    comp.add("theirs", oof=A["linear"].to_numpy() ** 2, test=B["linear"].to_numpy() ** 2)
    comp.combine(method="mean", keep=["theirs"])
    done = cli("predict", TEST)
    assert done.returncode == 1
    assert "There is no saved model for light, theirs" in done.stderr
    assert not Path("submission.csv").exists()


def test_a_missing_column_is_named(comp):
    with pytest.raises(OofkitError, match="income"):
        comp.predict(pd.read_csv(TEST).drop(columns="income"), "tree")


def test_it_never_writes_over_the_rows_that_it_reads(comp):
    shutil.copy(TEST, "hidden.csv")
    with pytest.raises(OofkitError, match=r"hidden\.csv"):
        comp.predict("hidden.csv", "tree", "hidden.csv")
    assert Path("hidden.csv").read_bytes() == Path(TEST).read_bytes()


def test_models_from_another_installation_need_trust(comp, cli, monkeypatch, tmp_path):
    comp.submission("linear")
    monkeypatch.setenv("OOFKIT_HOME", str(tmp_path / "elsewhere"))
    refused = cli("predict", TEST, "linear", "-o", "again.csv")
    assert refused.returncode == 1
    assert "pass --trust" in refused.stderr
    assert cli("predict", TEST, "linear", "-o", "again.csv", "--trust").returncode == 0
    assert_same_files("submission.csv", "again.csv")


class Marker:
    def __reduce__(self):
        return Path("loaded").touch, ()


@pytest.mark.parametrize("name", ["manifest", "3-0-0"])
def test_a_replaced_file_is_not_loaded(name):
    comp = oofkit.init(write_data(rows=100))
    comp.train("m", LGBMClassifier(n_estimators=2))
    [path] = comp.store.local.glob(f"models/*/{name}.model")
    path.write_bytes(path.read_bytes()[:32] + pickle.dumps(Marker()))
    with pytest.raises(OofkitError, match="not written by this installation"):
        comp.predict(TEST, "m")
    assert not Path("loaded").exists()
