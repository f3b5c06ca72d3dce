import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from xgboost import XGBClassifier

import oofkit
from oofkit import OofkitError
from tests.example import write_data

SMALL = LGBMClassifier(n_estimators=30, num_leaves=4)


@pytest.fixture
def comp():
    return oofkit.init(write_data(rows=300), metric="auc")


def test_a_score_is_that_of_train_and_writes_nothing(comp):
    before = set(Path().rglob("*"))
    score = comp.score(SMALL, early_stopping=5)
    assert set(Path().rglob("*")) == before
    trained = comp.train("m", SMALL, early_stopping=5)
    assert score == trained.score
    assert score == pytest.approx(roc_auc_score(comp.folds.y, trained.artifact.oof), abs=0.02)


def test_features_edited_in_place_retrain(comp):
    first = comp.train("m", SMALL)
    comp.data.X["age"] = 0
    assert comp.train("m", SMALL).score < first.score - 0.1


def test_importances_are_shares_of_the_gain_and_stay_local(comp):
    X = comp.data.X[["age", "income"]].set_axis(["first secret", "second secret"], axis=1)
    trained = comp.train("m", SMALL, X=X, X_test=X[:200])
    own = [
        LGBMClassifier(n_estimators=30, num_leaves=4, importance_type="gain", verbose=-1)
        .fit(X.iloc[split.train], comp.folds.y[split.train])
        .feature_importances_
        for split in comp.folds.splits
    ]
    expected = np.mean([gains / gains.sum() for gains in own], axis=0)
    np.testing.assert_allclose(comp.importances("m")[X.columns], expected, rtol=1e-4)
    assert b"secret" not in trained.entry.path.read_bytes()
    with pytest.raises(OofkitError, match="line has no importances"):
        comp.importances(comp.train("line", LogisticRegression(), X=X / 1e4, X_test=X[:200]))


def test_no_seed_is_in_the_shared_file(comp):
    model = LGBMClassifier(n_estimators=3, random_state=731942, bagging_seed=731943)
    trained = comp.train("m", model, seeds=[731944, 731945])
    assert trained.entry.meta.params["n_estimators"] == 3
    assert b"73194" not in trained.entry.path.read_bytes()


def test_a_folds_pseudo_labels_come_from_the_fit_that_never_saw_it(comp):
    X, X_test = comp.data.X[["age"]], comp.data.X_test[["age"]]
    comp.train("m", LogisticRegression(), X=X, X_test=X_test)
    blocks = comp.pseudo_labels("m", confidence=0.8, X_test=X_test)
    for block, split in zip(blocks, comp.folds.splits, strict=True):
        own = LogisticRegression().fit(X.iloc[split.train], comp.folds.y[split.train])
        sure = X_test[own.predict_proba(X_test).max(axis=1) >= 0.8]
        assert 0 < len(sure) < len(X_test)
        pd.testing.assert_frame_equal(block.X, sure)
        np.testing.assert_array_equal(block.y, own.predict(sure))


def test_the_command_trains_fold_by_fold(comp, cli, monkeypatch):
    monkeypatch.setenv("OOFKIT_THREADS", "1")  # their number changes the last digits
    for fold in range(5):
        [model] = json.loads(cli("train", "linear", "--fold", fold, "--json").stdout)["models"]
        assert model.get("missing", []) == list(range(fold + 1, 5))
    assert comp.train("linear", force=True).hash == model["hash"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["lgmb"], "Did you mean 'lgbm'"),
        (["linear", "--name", "../up"], "../up"),
        (["linear", "--fold", 7], "There is no fold 7"),
        (["linear", "--fold", 0, "--cluster", "never used"], "takes no --fold"),
    ],
)
def test_the_command_refuses_bad_input(comp, cli, args, message):
    done = cli("train", *args)
    assert done.returncode == 1
    assert message in done.stderr
    assert not comp.list().models


@pytest.mark.slow
def test_five_models_give_the_two_tables_of_the_second_level():
    X, y = make_classification(12_500, 6, n_informative=4, class_sep=2, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y).reset_index(names="id")
    comp = oofkit.init((table[:10_000], table[10_000:].drop(columns="y")), metric="auc")
    models = {
        "xgb": XGBClassifier(n_estimators=20),
        "logistic": LogisticRegression(),
        "forest": RandomForestClassifier(5),
        "gbdt": GradientBoostingClassifier(n_estimators=10),
        "svm": SVC(),
    }
    comp.train_many(models)
    A, B = comp.matrices()
    assert (A.shape, B.shape) == ((10_000, 5), (2_500, 5))
    for name in models:
        assert min(roc_auc_score(y[:10_000], A[name]), roc_auc_score(y[10_000:], B[name])) > 0.8
