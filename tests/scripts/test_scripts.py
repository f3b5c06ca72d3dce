import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import oofkit
from tests.example import write_data

SCRIPTS = Path(__file__).parents[2] / "scripts"
MODELS = ["gbdt", "lightgbm", "linear", "random_forest", "svm", "xgboost"]


def start(task):
    """The example, with gaps, and with labels that age decides in part."""
    path = write_data(rows=200) / "train.csv"
    path.with_name("sample_submission.csv").unlink()
    train = pd.read_csv(path)
    train.loc[::9, ["income", "city"]] = None
    if task == "regression":
        train["target"] = 1000.5 * train.age + 9000 * train.target
    elif task == "multiclass":
        train["target"] = pd.cut(train.age, 3, labels=["young", "middle", "old"]).astype(str)
    metric = {"binary": "auc", "regression": "r2", "multiclass": "accuracy"}[task]
    train.to_csv(path, index=False)
    return oofkit.init("data", metric=metric)


def run(name):
    return runpy.run_path(str(SCRIPTS / f"{name}.py"), run_name="__main__")


@pytest.mark.parametrize(
    "task",
    ["binary", *(pytest.param(t, marks=pytest.mark.slow) for t in ("regression", "multiclass"))],
)
def test_together_they_make_a_submission(task):
    comp = start(task)
    for script in sorted(SCRIPTS.glob("train_*.py")):
        run(script.stem)
    run("combine")
    run("make_submission")
    scores = comp.leaderboard()["score"]
    assert sorted(scores.index) == ["ensemble", *MODELS]
    assert scores.min() > 0.7
    assert pd.read_csv("submission.csv")["id"].tolist() == list(range(200, 400))


@pytest.mark.slow
def test_one_runs_alone_as_a_program():
    start("binary")
    done = subprocess.run([sys.executable, SCRIPTS / "train_xgboost.py"], capture_output=True)
    assert done.stdout.startswith(b"xgboost: auc 0."), done.stderr


@pytest.mark.slow
def test_tuning_stores_only_the_best_trial(monkeypatch):
    pytest.importorskip("optuna")
    comp = start("binary")
    monkeypatch.setattr(sys, "argv", ["tune_optuna.py", "4"])
    trials = [trial.value for trial in run("tune_optuna")["study"].trials]
    assert len(set(trials)) == 4
    assert comp.leaderboard()["score"].to_dict() == {"tuned": pytest.approx(max(trials))}
