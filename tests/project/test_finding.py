import gzip
import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import oofkit
from oofkit import OofkitError
from oofkit.competition.opening import start
from oofkit.project.finding import find_tables
from tests.project.tables import begin, frames, write


def found(*names):
    for name in names:
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).touch()
    tables = find_tables(Path("data"))
    return {role: tables.shown(tables.one(role)) for role in tables.best}


@pytest.mark.parametrize(
    ("train", "test", "sample", "others"),
    [
        ("Train.csv", "Test.csv", "SampleSubmission.csv", ["VariableDefinitions.csv"]),
        ("train.csv", "test.csv", "gender_submission.csv", ["train_lgb.csv", "test_lgb.csv"]),
        ("train.csv", "test.csv", "sample_submission.csv", ["submission.csv", "train_sample.csv"]),
        ("used_car_train_20200313.csv", "used_car_testB_20200421.csv", "car_sample_submit.csv", []),
        ("Train_v2.csv", "Test_v2.csv", "SubmissionFormat_v2.csv", ["latest.csv", "contest.csv"]),
        ("训练集.csv", "测试集.csv", "提交样例.csv", ["字段说明.txt"]),
        ("train/data.csv", "test/data.csv", "samplesubmission.csv", ["train/a.png"]),
        ("train.csv", "test.parquet", "sample.tsv", ["old/train.csv", "train.parquet"]),
        ("X_train.csv.gz", "X_test.csv.gz", "sample_sub.csv", ["y_test.csv", ".train.csv"]),
    ],
)
def test_tables_are_known_by_their_names(train, test, sample, others):
    assert found(train, test, sample, *others) == {"train": train, "test": test, "sample": sample}


@pytest.mark.parametrize(
    ("train", "labels"),
    [("training_set_features.csv", "training_set_labels.csv"), ("X_train.csv", "y_train.csv")],
)
def test_labels_are_known_by_their_names(train, labels):
    assert found(train, labels) == {"train": train, "labels": labels}


@pytest.mark.parametrize(
    ("names", "option"),
    [
        (["train.csv", "train_v2.csv"], "--train"),
        (["testA.csv", "testB.csv"], "--test"),
        (["a/train.csv", "b/train.csv"], "--train"),
    ],
)
def test_two_readings_name_the_option(names, option):
    with pytest.raises(OofkitError, match=f"{', '.join(names)}. Choose one with {option}"):
        found(*names)


def test_an_option_names_a_file_in_the_data_folder():
    train, test, sample = frames()
    write(train, None, sample, testA=test[:5], testB=test)
    assert start("data", test="testB.csv")[1].n_test == len(test)


def test_a_zip_of_zips_and_gzip_gives_the_folder_s_result():
    plain, _ = begin(*frames())
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.write("data/train.csv", "train.csv")
    with zipfile.ZipFile("comp.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("é/train.csv.zip", inner.getvalue())
        archive.writestr("é/test.csv.gz", gzip.compress(Path("data/test.csv").read_bytes()))
        archive.writestr("__MACOSX/é/._test.csv", "junk")
        archive.write("data/sample_submission.csv", "../../sample_submission.csv")
    oofkit.init("comp.zip", path="packed")
    packed = oofkit.load("packed")
    assert packed.store.header == plain.store.header
    pd.testing.assert_frame_equal(packed.data.X_test, plain.data.X_test)
    assert {path.name for path in packed.files} == {"comp.zip"}


def test_our_own_files_are_not_taken_for_data():
    train, test, _ = frames()
    write(train, test, folder=".", submission=test[:3])
    oofkit.init(".")
    write(train, folder="artifacts")
    assert set(start(".")[1].files) == {"train", "test"}


def test_missing_tables_are_named():
    write(None, other=frames()[0])
    with pytest.raises(OofkitError, match=r"named like a train table \(it has other.csv\)"):
        oofkit.init("data")
    with pytest.raises(OofkitError, match=r"what the test rows are. Name them with --test"):
        oofkit.init("data/other.csv")
    with pytest.raises(OofkitError, match="There is no file or folder"):
        oofkit.init("nowhere")
    assert not Path("artifacts").exists()
