import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

import oofkit
from oofkit import OofkitError
from tests import synthetic
from tests.example import write_data


def competition(kind="regression", members=3, **options):
    data = synthetic.dataset(kind, **options)
    synthetic.store(Path(), data, members)
    return oofkit.load(), data


def test_models_are_ranked_by_the_metric_asked_for(cli):
    comp, data = competition()
    comp.combine()
    listed = json.loads(cli("list", "--metric", "mae", "--json").stdout)["models"]
    assert [model["name"] for model in listed] == ["ensemble", "m0", "m2", "m1"]
    assert [model["score"] for model in listed] == sorted(model["score"] for model in listed)
    oof = comp.store.read(comp.store.find("ensemble")).oof
    assert listed[0]["score"] == pytest.approx(mean_absolute_error(data.folds.y, oof))
    assert comp.leaderboard()["members"].tolist() == [3, 0, 0, 0]


def test_earlier_versions_and_stray_files_are_told_apart(cli):
    comp, data = competition()
    comp.store.save("m0", synthetic.member(data, seed=9))
    Path("artifacts/models/stray.parquet").write_text("not Parquet")
    shown = cli("list").stdout
    assert "1 earlier version" in shown
    assert "stray.parquet is damaged" in shown
    assert ("m0@" in shown, "m0@" in cli("list", "--all").stdout) == (False, True)


def test_an_empty_store_says_what_to_do(cli):
    comp, _ = competition(members=0)
    assert "oofkit train" in cli("list").stdout
    assert comp.leaderboard().empty


def test_the_next_step_is_to_combine_until_an_ensemble_is_up_to_date():
    comp, data = competition()
    steps = [comp.list(), comp.combine() and comp.list()]
    comp.store.save("new", synthetic.member(data, seed=9))
    steps.append(comp.list())
    assert [repr(step).split()[-1] for step in steps] == ["combine", "submission", "combine"]


def test_removing_takes_saved_models_along_and_names_what_goes_stale(cli):
    comp, _ = competition()
    comp.combine()
    saved = [comp.store.local / "models" / comp.store.find(name).meta.hash for name in ("m0", "m1")]
    for folder in saved:
        folder.mkdir(parents=True)
    assert "Now stale: ensemble." in cli("remove", "M0").stdout
    assert [folder.exists() for folder in saved] == [False, True]
    with pytest.raises(OofkitError, match="Unknown model 'm9'"):
        comp.remove("m1", "m9")
    assert comp.remove("m*").removed == ["m1", "m2"]


def test_matrices_have_a_column_for_each_class_and_only_validated_rows():
    comp, data = competition("multiclass", 2, scheme="holdout")
    A, B = comp.matrices()
    assert list(A) == list(B) == ["m0_a", "m0_b", "m0_c", "m1_a", "m1_b", "m1_c"]
    assert A.index.tolist() == np.flatnonzero(data.folds.validated).tolist()
    member = comp.store.read(comp.store.find("m1"))
    np.testing.assert_array_equal(A.iloc[:, 3:], member.oof[data.folds.validated])
    np.testing.assert_array_equal(B.iloc[:, 3:], member.test)


def test_matrices_follow_the_users_own_row_order():
    first = oofkit.init(write_data(), metric="auc")
    first.train("linear")
    before, _ = first.matrices()
    shuffled = pd.read_csv("data/train.csv").sample(frac=1, random_state=0)
    shuffled.to_csv("data/train.csv", index=False)
    pd.testing.assert_frame_equal(oofkit.load().matrices()[0], before.loc[shuffled["id"]])
