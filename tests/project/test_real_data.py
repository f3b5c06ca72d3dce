import numpy as np
import pytest

import oofkit
from oofkit.competition.opening import start

EXPECTED = {
    "competitions/titanic": "accuracy PassengerId binary labels stratified",
    "competitions/house-prices": "rmsle Id regression values kfold",
    "competitions/s3e26-cirrhosis": "logloss id multiclass probabilities stratified",
    "competitions/s3e5-wine": "qwk Id ordinal labels stratified",
    "competitions/s3e13-vector-borne": "map@3 id multiclass top-k stratified",
    "competitions/s4e3-steel-plates": "auc id multilabel probabilities stratified",
    "competitions/bike-sharing-demand": "rmsle datetime regression values group",
    "competitions/tps-aug-2022": "auc id binary probabilities stratified-group",
    "scored/adult": "auc id binary probabilities stratified",
    "scored/telco": "logloss id binary probabilities stratified",
    "scored/letter": "logloss id multiclass probabilities stratified",
    "scored/wine": "qwk id ordinal labels stratified",
    "scored/california": "rmse id regression values kfold",
    "scored/diamonds": "mae id regression values kfold",
    "predictions/mercedes": "r2 ID regression values kfold",
    "predictions/av-jobathon": "auc ID binary probabilities stratified",
    "predictions/ikki407-digits": "logloss None multiclass probabilities stratified",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_metric_is_all_that_init_needs(real_data, name):
    metric, *expected = EXPECTED[name].split()
    comp, summary = start(real_data / name, metric=metric)
    assert [str(summary.id), summary.task, summary.layout.form, summary.scheme] == expected
    if name.startswith("scored"):
        y = np.load(real_data / name / "library.npz")["y"]
        np.testing.assert_array_equal(comp.folds.y, y)
    if name.startswith("scored") or "titanic" in name:
        assert comp.check_data().findings == []


def test_bike_sharing_comes_in_whole_unseen_days(real_data):
    comp = oofkit.init(real_data / "competitions/bike-sharing-demand", scheme="kfold")
    finding = comp.check_data().findings[0]
    assert "whole unseen days" in finding.evidence
    assert (finding.option, finding.handled) == ("--group datetime", False)
    assert not {"casual", "registered"} & set(comp.data.X)


def test_na_is_a_category_among_words_and_missing_among_numbers(real_data):
    X = oofkit.init(real_data / "competitions/house-prices").data.X
    assert {"NA", "None"} <= set(X["MasVnrType"])
    assert X["LotFrontage"].isna().sum() == 259
