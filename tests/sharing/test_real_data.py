"""Predictions as their authors published them, with no file edited."""

import numpy as np
import pandas as pd

import oofkit


def test_wide_shuffled_pairs_go_in_and_the_faulty_ones_are_named(real_data):
    folder = real_data / "predictions/mercedes"
    comp = oofkit.init(folder, metric="r2")
    added = comp.add(folder)
    for name in "xgmse_lgy", "keras_MSE2_lg_relu":
        assert "lacks 1 id (1770)" in added.refused[f"train_{name}.csv"]
    assert "has no predictions" in added.refused["test_keras_MSE2_tanh.csv"]
    theirs = pd.read_csv(folder / "train_poisson.csv", index_col="ID")["depth_PCA_3_0"]
    A, _ = comp.matrices()
    np.testing.assert_allclose(A["depth_PCA_3_0"], theirs.loc[A.index.astype(float)])
    combined = comp.combine()
    assert list(combined.excluded) == ["depth_PCA_6_0"] and len(added.added) == 96


def test_a_wide_file_without_ids_meets_its_submissions(real_data):
    folder = real_data / "predictions/av-jobathon"
    comp = oofkit.init(folder, metric="auc")
    assert sorted(comp.add(folder).names) == ["1200", "1300", "1400"]
    A, B = comp.matrices()
    np.testing.assert_allclose(A["1300"], pd.read_csv(folder / "oof.csv")["1300"])
    np.testing.assert_allclose(B["1300"], pd.read_csv(folder / "1300.csv")["Response"])
    assert not comp.combine().excluded


def test_ten_classes_without_ids_or_features_combine_on_their_own_folds(real_data):
    folder = real_data / "predictions/ikki407-digits"
    comp = oofkit.init(folder, metric="logloss", folds_from=folder / "cv_id.npy")
    assert [model.folds for model in comp.add(folder).added] == ["verified"] * 6
    combined = comp.combine()
    guesses = comp.store.read(comp.store.find(combined.name)).test.argmax(axis=1)
    assert not combined.excluded
    assert (guesses == pd.read_csv(folder / "label_test.csv").target).mean() > 0.97


def test_submissions_without_oof_are_sent_to_average(real_data, cli):
    oofkit.init(real_data / "competitions/s3e26-cirrhosis", metric="logloss")
    run = cli("add", real_data / "predictions/s3e26-submissions")
    assert run.returncode == 1 and run.stderr.count("`oofkit average`") == 4
