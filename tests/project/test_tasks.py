from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oofkit
from oofkit import OofkitError, limits
from oofkit.competition.opening import start
from tests.project.tables import TRAIN, begin, frames, submitted, write

AMOUNTS = np.linspace(1, 9, TRAIN).round(2)


@pytest.mark.parametrize(
    ("y", "sample", "metric", "task", "classes", "form"),
    [
        ((0, 1), 0.5, None, "binary", ("0", "1"), "probabilities"),
        ((0, 1), 0, "auc", "binary", ("0", "1"), "probabilities"),
        ((0, 1), 0.5, "f1", "binary", ("0", "1"), "labels"),
        ((0, 1), 0, "rmse", "binary", ("0", "1"), "probabilities"),
        ((True, False), False, None, "binary", ("False", "True"), "labels"),
        (("yes", "No", "Yes"), 0.5, "auc", "binary", ("No", "Yes"), "probabilities"),
        (("Fraud", "Not Fraud"), 0, "auc", "binary", ("Not Fraud", "Fraud"), "probabilities"),
        (("None",) * 59 + ("Fraud",), 0, "auc", "binary", ("Fraud", "None"), "probabilities"),
        (("NA", "None", "Low"), "NA", None, "multiclass", ("Low", "NA", "None"), "labels"),
        ((10, 2, 1), 1, "accuracy", "multiclass", ("1", "2", "10"), "labels"),
        (("1", "1.0", "2", "3"), 1, "accuracy", "multiclass", ("1", "2", "3"), "labels"),
        (("01", "02", "10"), "01", "accuracy", "multiclass", ("01", "02", "10"), "labels"),
        (("1", "2", "3+"), "1", None, "multiclass", ("1", "2", "3+"), "labels"),
        ((3, 4, 8), 4, "qwk", "ordinal", ("3", "4", "8"), "labels"),
        ((3, 4, 8), 4, "mae", "regression", (), "values"),
        ((3, 4, 8), 4.5, None, "regression", (), "values"),
        (AMOUNTS, 0, None, "regression", (), "values"),
        (("a", "b", "c"), "a b", None, "multiclass", ("a", "b", "c"), "top-k"),
    ],
)
def test_the_task_follows_target_metric_and_sample(y, sample, metric, task, classes, form):
    train, test, sample = frames(y, sample)
    comp, summary = begin(train, test, sample, metric=metric)
    assert (summary.task, summary.classes, summary.layout.form) == (task, classes, form)
    assert submitted(comp).shape == sample.shape
    if task in ("regression", "ordinal"):
        np.testing.assert_array_equal(comp.folds.y, train.y)
    else:
        assert len(set(zip(comp.folds.y, train.y, strict=True))) == train.y.nunique()


@pytest.mark.parametrize(
    ("y", "sample", "written"),
    [
        ((True, False), "false", {"false", "true"}),
        ((True, False), 0, {"0", "1"}),
        ((0, 1), "FALSE", {"FALSE", "TRUE"}),
        (("Yes", "No"), "No", {"No", "Yes"}),
        (("Yes", "No"), 1, {"0", "1"}),
        (("是", "否"), "否", {"是", "否"}),
        ((0.0, 1.0), 0, {"0", "1"}),
        (("cat", "dog", "eel"), "Cat", {"Cat", "Dog", "Eel"}),
    ],
)
def test_labels_are_written_as_the_sample_spells_them(y, sample, written):
    comp, _ = begin(*frames(y, sample), metric="balanced_accuracy")
    layout = comp.folds.layout
    assert set(layout.spelling or comp.folds.task.classes) == written
    assert set(submitted(comp)["y"]) <= written


@pytest.mark.parametrize("names", [["c", "a", "b"], ["y_c", "y_a", "y_b"], ["C_p", "A_p", "B_p"]])
def test_class_columns_are_matched_by_name(names):
    train, test, sample = frames(("a", "b", "c"))
    train["note"] = "only in train"
    _, summary = begin(train, test, sample[["id"]].assign(**dict.fromkeys(names, 0.3)))
    assert (summary.target, summary.layout.outputs) == (("y",), ("c", "a", "b"))
    assert (summary.features, summary.train_only) == (["x", "city"], ["note"])


def test_a_class_that_train_lacks_is_named_and_can_be_listed():
    train, test, sample = frames(("a", "b", "c"))
    sample = sample[["id"]].assign(a=0, b=0, c=0, d=0)
    with pytest.raises(OofkitError, match=r"asks for d, but .* 3 classes .* --classes"):
        begin(train, test, sample)
    assert list(submitted(begin(train, test, sample, classes="a,b,c,d")[0])) == list(sample)


@pytest.mark.parametrize(
    ("values", "metric", "task"),
    [
        (np.eye(3, dtype=int), "auc", "multilabel"),
        (np.eye(3, dtype=int), "logloss", "multiclass"),
        (np.tri(3, dtype=int), "logloss", "multilabel"),
        (np.tri(3) * [[1.5], [2], [3]], None, "multitarget"),
    ],
)
def test_several_targets(values, metric, task):
    train, test, sample = frames()
    train = train.drop(columns="y")
    train[["p", "q", "r"]] = np.resize(values, (TRAIN, 3))
    comp, summary = begin(train, test, sample[["id"]].assign(r=0, p=0, q=0), metric=metric)
    assert (summary.task, summary.layout.outputs) == (task, ("r", "p", "q"))
    y = oofkit.load().data.folds.y
    np.testing.assert_array_equal(y if y.ndim == 2 else np.eye(3)[y], train[["p", "q", "r"]])
    assert list(submitted(comp)) == ["id", "r", "p", "q"]


@pytest.mark.parametrize("value", [0.5, None])
@pytest.mark.parametrize("ids", [range(90), [f"a{n}" for n in range(90)]])
def test_a_sample_without_a_header(ids, value):
    train, test, sample = frames(sample=value, id=ids)
    write(train, test)
    sample.to_csv("data/sample_submission.csv", header=False, index=False)
    written = submitted(oofkit.init("data", metric="auc"))
    assert written.shape == sample.shape
    assert written[0].tolist() == [str(n) for n in sample.id]


def test_a_sample_with_empty_values_and_another_name_for_the_target():
    train, test, sample = frames(AMOUNTS, None)
    comp, summary = begin(train, test, sample.rename(columns={"y": "Expected"}))
    assert summary.target == ("y",)
    assert list(submitted(comp)) == ["id", "Expected"]


def test_a_chinese_header():
    names = {"id": "编号", "x": "年龄", "city": "城市", "y": "是否违约"}
    _, summary = begin(*(t.rename(columns=names) for t in frames()))
    assert (summary.id, summary.features) == ("编号", ["年龄", "城市"])
    assert list(submitted(oofkit.load())) == ["编号", "是否违约"]


@pytest.mark.parametrize("placeholder", [None, "?", 0])
def test_a_target_that_test_has_too_is_no_feature(placeholder):
    train, test, sample = frames()
    _, summary = begin(train, test.assign(y=placeholder), sample)
    assert (summary.target, summary.features) == (("y",), ["x", "city"])


@pytest.mark.parametrize("key", ["id", "ID", "row", None])
def test_labels_in_a_file_of_their_own(key):
    train, test, sample = frames(AMOUNTS)
    labels = train[["id", "y"]][::-1].rename(columns={"id": key}) if key else train[["y"]]
    oofkit.init(write(train.drop(columns="y"), test, sample, train_labels=labels))
    np.testing.assert_array_equal(oofkit.load().data.folds.y, train.y)


def test_labels_without_an_id_are_joined_by_the_columns_that_they_share():
    rows = np.arange(90)
    tables = frames(AMOUNTS, store=rows % 9, item=rows % 10)[:2]
    train, test = (table.drop(columns="id") for table in tables)
    write(train.drop(columns="y"), test, labels=train[["store", "item", "y"]][::-1])
    np.testing.assert_array_equal(oofkit.init("data").folds.y, train.y)
    write(None, labels=train[["store", "y"]])
    np.testing.assert_array_equal(oofkit.init("data").folds.y, train.y)
    write(None, labels=train[["store", "y"]][::-1])
    with pytest.raises(
        OofkitError, match=r"'store' shows that labels\.csv is not in the row order"
    ):
        oofkit.init("data")


def test_features_and_labels_may_be_arrays():
    X, y = np.random.default_rng(0).random((30, 3)), np.arange(20) % 2
    comp = oofkit.init(train=X[:20], test=X[20:], labels=y)
    np.testing.assert_array_equal(comp.data.X, X[:20])
    np.testing.assert_array_equal(comp.folds.y, y)


def test_a_target_may_differ_from_a_feature_by_its_case_alone():
    summary = begin(*frames(Y=np.arange(90) % 7)[:2])[1]
    assert (summary.target, summary.features) == (("y",), ["x", "city", "Y"])


def test_labels_that_lack_a_row_are_refused_and_a_list_of_classes_is_passed_over():
    train, test, sample = frames()
    write(train.drop(columns="y"), test, sample, labels=train[["id", "y"]][1:])
    with pytest.raises(OofkitError, match=r"labels.csv lacks 1 id \(100\)"):
        oofkit.init("data")
    write(train, labels=pd.DataFrame({"code": [0, 1], "name": ["no", "yes"]}))
    assert "labels" not in start("data")[1].files


@pytest.mark.parametrize("rows_from", ["sample_submission", "test_lgbm"])
def test_the_labels_alone_are_enough_to_combine(rows_from):
    train, _, sample = frames()
    comp = oofkit.init(write(None, labels=train[["id", "y"]], **{rows_from: sample}))
    np.testing.assert_array_equal(oofkit.load().dataset.folds.y, train.y)
    assert submitted(comp)["id"].tolist() == [str(n) for n in sample.id]
    with pytest.raises(OofkitError, match="no features to train on"):
        _ = comp.data


def test_labels_without_a_header_keep_their_first_row():
    np.savetxt("y.csv", AMOUNTS)
    np.savetxt("pred.csv", AMOUNTS[:7])
    folds = oofkit.init(train="y.csv", test="pred.csv").folds
    assert (folds.y.tolist(), folds.n_test) == (AMOUNTS.tolist(), 7)


def test_tables_without_a_header_are_refused():
    write(*frames())
    frames()[0].to_csv("data/train.csv", header=False, index=False)
    with pytest.raises(OofkitError, match=r"train.csv starts with data"):
        oofkit.init("data")


def test_other_readings_are_remarked_on_with_the_option():
    assert "give --classes dog,cat" in begin(*frames(("cat", "dog")))[1].remarks[0]
    assert begin(*frames(("cat", "dog")), classes="dog,cat")[1].layout.outputs == ("cat",)
    assert "--task ordinal" in begin(*frames((1, 2, 3), 1), path="other")[1].remarks[0]


def test_ordinal_words_take_their_order_from_the_option():
    train, test, sample = frames(("low", "mid", "high"), "low")
    with pytest.raises(OofkitError, match="from low to high with --classes"):
        begin(train, test, sample, metric="qwk")
    begin(train, test, sample, metric="qwk", classes=["low", "mid", "high"])
    expected = train.y.map({"low": 0, "mid": 1, "high": 2})
    np.testing.assert_array_equal(oofkit.load().data.folds.y, expected)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ((0, 1), ["--target", "Yy"], "Unknown column 'Yy'. Did you mean 'y'?"),
        ((0, 1), ["--metric", "acu"], "Unknown metric 'acu'. Did you mean 'auc'?"),
        ((0, 1), ["--task", "binry"], "Unknown task 'binry'. Did you mean 'binary'?"),
        ((0, 1), ["--task", "multilabel"], "A multilabel task cannot have 1 target"),
        ((0, 1), ["--classes", "0,2"], "does not for '1'"),
        ((0, 1), ["--weight", "x"], "the weight 'x' is missing, negative or infinite in"),
        ((0, 1, 2), ["--task", "binary"], "has 3 classes (0, 1, 2), so the task is not binary"),
        ((1,), [], "has one value in every row"),
        ((0, 1, None), [], "the target 'y' is missing or infinite in 20 rows"),
        (("a", "b", None), [], "the target 'y' is missing in 20 rows"),
        (("Yes", "No", "NA"), [], "the target 'y' is missing in 20 rows"),
        ((*AMOUNTS[1:], np.inf), [], "missing or infinite in 1 row"),
        ((*AMOUNTS[1:], "about 3"), [], "has text in 1 row, such as 'about 3'"),
        (AMOUNTS, ["--metric", "auc"], "and auc is for classes"),
        (-AMOUNTS, ["--metric", "rmsle"], "rmsle needs a target above -1"),
    ],
)
def test_bad_targets_get_one_message_and_nothing_is_written(cli, y, options, message):
    result = cli("init", write(*frames(y)), *options)
    assert result.returncode == 1
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_a_missing_or_doubtful_target_names_the_option():
    train, test, sample = frames()
    with pytest.raises(OofkitError, match=r"The target is missing: .* none is named 'y'.*--target"):
        begin(train.drop(columns="y"), test, sample)
    with pytest.raises(OofkitError, match=r"only train.csv has: won, lost. Name it with --target"):
        begin(train.rename(columns={"y": "won"}).assign(lost=1), test, sample)


def test_too_many_classes_are_refused():
    size = limits.CLASSES + 1
    train = pd.DataFrame({"id": range(size), "y": [f"c{n}" for n in range(size)]})
    with pytest.raises(OofkitError, match="the limit is 10,000 classes"):
        oofkit.init((train, train[["id"]][:5]))
