import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oofkit
from oofkit import OofkitError
from oofkit.competition.opening import NoCompetitionError, start
from tests.project.tables import TEST, begin, frames, submitted, write

METRIC = """
open("ran", "w").close()
def closeness(y, pred):
    return -abs(y - pred).mean()
"""


def snapshot(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def edit(old, new, file="oofkit.toml"):
    text = Path(file).read_text(encoding="utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), encoding="utf-8")


def test_init_prints_what_it_decided(cli):
    write(*frames())
    shown = cli("init", "data", "--metric", "ROC_AUC", "--seed", 12345).stdout
    assert "  target      y\n  task        binary: 0, 1\n  metric      auc\n" in shown
    assert shown.endswith("oofkit train lgbm\n")
    assert json.loads(cli("init", "--json").stdout)["features"] == ["x", "city"]
    assert "12345" not in Path("oofkit.toml").read_text(encoding="utf-8")


def test_init_again_and_reading_change_nothing(monkeypatch):
    tables = frames(w=1.0)
    begin(*tables, metric="f1", group="city", weight="w", side="x", folds=2, seed=1)
    before = snapshot(Path.cwd())
    oofkit.init("data")
    oofkit.init("data", metric="f1", folds=2, seed=1)
    root = Path.cwd()
    monkeypatch.chdir("data")
    assert oofkit.init().root == root
    assert oofkit.load().data.X.shape == (60, 3)
    assert snapshot(root) == before


def test_nothing_is_written_beside_the_data():
    before = snapshot(write(*frames(), folder="input/comp"))
    comp = oofkit.init(Path("input/comp").absolute(), path="working")
    assert snapshot("input") == before
    assert comp.store.path == Path("working/artifacts").absolute()


def test_the_folder_can_move_with_its_data():
    oofkit.init(write(*frames(), folder="a/data"), path="a")
    Path("a").rename("b")
    assert len(oofkit.load("b").data.X_test) == TEST


def test_moved_data_is_named_and_keeps_its_settings():
    submitted(begin(*frames(), metric="f1", folds=3)[0])
    Path("data").rename("moved")
    with pytest.raises(OofkitError, match=r"no longer at .*train.csv.*`oofkit init DATA`"):
        _ = oofkit.load().data
    assert len(oofkit.load(data="moved").data.X_test) == TEST
    summary = start("moved")[1]
    assert (summary.metric, summary.n_folds) == ("f1", 3)


def test_another_competition_starts_afresh():
    begin(*frames(), metric="f1", group="city")
    tables = (t.rename(columns={"y": "price"}) for t in frames(np.arange(60) / 7))
    summary = start(write(*tables, folder="other"))[1]
    assert (summary.target, summary.metric, summary.scheme) == (("price",), "rmse", "kfold")


def test_frames_give_the_files_result_and_can_be_given_again():
    tables = frames(when=pd.date_range("2024-01-01", periods=90)[np.arange(90) % 9], flag=True)
    files = begin(*tables, path="files")[0]
    comp = oofkit.init(tables, path="frames")
    assert comp.store.header == files.store.header
    pd.testing.assert_frame_equal(comp.data.X, files.data.X)
    with pytest.raises(OofkitError, match=r"only its folds are here.*load\(data="):
        _ = oofkit.load("frames").data
    again = oofkit.load("frames", data={"train": tables[0][::-1], "test": tables[1]})
    np.testing.assert_array_equal(again.folds.y, tables[0].y[::-1])


@pytest.mark.parametrize("options", [{"seed": 1}, {"group": "city"}, {"weight": "w"}])
def test_what_models_depend_on_is_never_replaced(options):
    submitted(begin(*frames(w=np.arange(90)))[0])
    before = snapshot()
    with pytest.raises(OofkitError, match="--store OTHER_FOLDER"):
        oofkit.init("data", **options)
    assert snapshot() == before
    assert oofkit.init("data", store="other", **options).store.folds_path.is_file()


def test_a_new_metric_keeps_the_folds_and_with_models_the_task():
    before = begin(*frames((1, 2, 3), 1), folds=3)[0].folds
    comp = oofkit.init(metric="qwk")
    assert comp.folds.task.kind == "ordinal"
    np.testing.assert_array_equal(comp.folds.fold, before.fold)
    submitted(comp)
    assert oofkit.init(metric="mae").folds.task.kind == "ordinal"


def test_a_further_store_leaves_the_first_as_it_was():
    train, test, _ = frames()
    first = oofkit.init(write(train.assign(z=train.x * 2), test), target="y")
    settings, header = Path("oofkit.toml").read_bytes(), first.store.header
    oofkit.init(target="z", group="city", store="other")
    oofkit.init(store="other")
    assert Path("oofkit.toml").read_bytes() == settings
    assert oofkit.init().store.header == header
    other = oofkit.load(store="other").data.folds
    assert other.scheme == "group"
    np.testing.assert_array_equal(other.y, train.x * 2)
    np.testing.assert_array_equal(oofkit.load().data.folds.y, train.y)


def test_a_group_takes_over_from_an_earlier_time():
    begin(*frames(), time="x")
    assert oofkit.init(group="city").folds.scheme == "stratified-group"


def test_the_settings_can_be_edited():
    begin(*frames(), metric="auc")
    edit('metric = "auc"', 'metric = "brier"\ngroup = "city"  # mine')
    assert oofkit.load().metric.name == "brier"
    assert oofkit.load(metric="logloss").metric.name == "logloss"
    assert start()[1].scheme == "stratified-group"
    assert "# mine" in Path("oofkit.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("metrc = 'auc'", "oofkit.toml: Unknown setting 'metrc'. Did you mean 'metric'"),
        ("metric = 3", "metric is 3"),
        ("metric = auc", "oofkit.toml cannot be read"),
    ],
)
def test_faults_in_the_settings_are_named(new, message):
    begin(*frames(), metric="auc")
    edit('metric = "auc"', new)
    with pytest.raises(OofkitError, match=message):
        _ = oofkit.load().metric


@pytest.mark.parametrize("name", ['a "b"\\', "a, b", "none\x7f", "[x]\ny = 1"])
def test_any_column_name_survives_in_the_settings(name):
    begin(*(t.rename(columns={"y": name}) for t in frames()))
    assert oofkit.load().data.folds.task.targets == (name,)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(y=np.where(t.id == 107, 1 - t.y, t.y)), r"differs in 1 row \(id 107\)"),
        (lambda t: t[1:], r"the folds file has 1 unknown id \(100\)"),
        (lambda t: t.assign(y=t.y * 2), "has other values"),
        (lambda t: t.assign(w=2), "The weights in 'w' have changed"),
    ],
)
def test_data_edited_after_init_is_refused(change, message):
    train, test, sample = frames(w=1)
    begin(train, test, sample, weight="w")
    write(change(train))
    with pytest.raises(OofkitError, match=f"{message}.*run `oofkit init` again"):
        _ = oofkit.load().data
    assert len(oofkit.init().data.X) == len(change(train))


def test_new_features_and_another_row_order_are_no_change():
    train, test, sample = frames()
    before = begin(train, test, sample)[0].folds
    write(train[::-1].assign(z=1), test[::-1].assign(z=2))
    np.testing.assert_array_equal(oofkit.load().folds.fold, before.fold[:, ::-1])
    data = oofkit.load().data
    assert (data.X.x.tolist(), list(data.X)) == (train.x[::-1].tolist(), ["x", "city", "z"])
    assert data.folds.test_ids.to_pylist() == test.id[::-1].tolist()


@pytest.mark.parametrize("folder", ["alone/artifacts", "alone"])
def test_a_folds_file_alone_is_a_competition(folder):
    begin(*frames(), metric="brier", path="ann")
    Path(folder).mkdir(parents=True)
    shutil.copy("ann/artifacts/folds.parquet", folder)
    comp = oofkit.load("alone")
    assert (comp.metric.name, comp.id, comp.files) == ("brier", "id", [])
    assert len(submitted(comp)) == TEST


def test_no_competition_says_how_to_start_one():
    with pytest.raises(NoCompetitionError, match="Start one with `oofkit init DATA`"):
        oofkit.load()


def test_code_in_someone_else_s_settings_never_runs_by_itself(monkeypatch):
    Path("ann").mkdir()
    Path("ann/metric.py").write_text(METRIC)
    oofkit.init(write(*frames(), folder="ann/data"), path="ann", metric="ann/metric.py:closeness")
    assert oofkit.load("ann").metric.name == "closeness"
    assert oofkit.load("ann").store.header.metric == "auc"
    shutil.copytree("ann", "copy")
    monkeypatch.chdir("copy")
    for use in lambda: oofkit.load().metric, oofkit.init:
        with pytest.raises(OofkitError, match=r"oofkit init --metric metric.py:closeness"):
            use()
    assert not Path("ran").exists()
    oofkit.init(metric="metric.py:closeness")
    assert oofkit.load().metric.name == "closeness"


def test_new_rows_get_the_types_and_codes_of_the_old():
    train, test, sample = frames(n=np.arange(90), zip=["A1", "12"] * 45)
    comp = begin(train, test, sample)[0]
    new = pd.DataFrame(
        {"zip": 12, "n": [1, None], "City": ["Aarau", "Zürich"], "x": 1, "id": [7, 8]}
    )
    rows = comp.read_rows(new, comp.data.X.iloc[:0])
    assert (rows.ids.to_pylist(), list(rows.X)) == ([7, 8], list(comp.data.X))
    assert (rows.X.city.tolist(), rows.X.city.cat.codes.tolist()) == (["Aarau", "Zürich"], [3, 1])
    assert (rows.X.zip.tolist(), rows.X.x.dtype, rows.X.n.dtype) == (["12", "12"], float, float)
    with pytest.raises(OofkitError, match="lacks 1 column that the models use: x"):
        comp.read_rows(new.drop(columns="x"))
