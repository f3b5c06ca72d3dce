import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import oofkit
from oofkit import OofkitError
from tests.submission.stores import cells, competition, dataset


def saved(*texts):
    paths = [f"{name}.csv" for name in "abcd"[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        Path(path).write_text(text, encoding="utf-8")
    return paths


@pytest.fixture
def three():
    """Three files of the same 100 ids, each in an order of its own."""
    values = np.random.default_rng(0).random((3, 100)) ** [[1], [2], [5]]
    tables = [pd.DataFrame({"id": range(300, 400), "y": column}) for column in values]
    tables[1:] = tables[1].sample(frac=1, random_state=0), tables[2][["y", "id"]][::-1]
    return saved(*(table.to_csv(index=False) for table in tables)), values


@pytest.mark.parametrize("inside", [False, True])
def test_values_are_matched_by_id_and_weighted(three, inside):
    files, values = three
    average = competition(dataset()).average if inside else oofkit.average
    result = average(files, weights=[1, 2, 5])
    table = pd.read_csv(result.path)
    assert table.id.tolist() == list(range(300, 400))
    np.testing.assert_allclose(table.y, np.average(values, axis=0, weights=[1, 2, 5]))
    assert "score" not in result.to_dict()


@pytest.mark.parametrize("metric", [None, "auc", "logloss"])
def test_by_rank(three, metric):
    files, values = three
    average = competition(dataset(metric=metric)).average if metric else oofkit.average
    weights = [1, 2**0.5, 5**0.5]
    said = pd.read_csv(average(files, weights=weights, rank=True).path).y
    expected = np.average(rankdata(values, axis=1), axis=0, weights=weights)
    np.testing.assert_array_equal(rankdata(said), rankdata(expected))
    assert said.between(0, 1).all()


def test_class_probabilities_are_scaled_to_sum_to_one():
    files = saved("id,a,b\n1,0.2,0.8\n2,0.5,0.5\n", "b,a,id\n0.505,0.505,1\n0.3,0.7,2\n")
    result = oofkit.average(files)
    np.testing.assert_allclose(pd.read_csv(result.path)[["a", "b"]], [[0.35, 0.65], [0.6, 0.4]])
    assert result.notes == ("The rows of b.csv were scaled to sum to 1.",)


@pytest.mark.parametrize(
    ("columns", "weights", "expected"),
    [
        (["Yes,No", "No,No", "No,Yes"], None, ["No", "No"]),
        (["Yes,No", "No,No", "No,Yes"], [3, 1, 1], ["Yes", "No"]),
        (["1,0", "0.0,1.0", "0,1"], None, ["0", "1"]),
        (["a b,c a", "b c,c b", "b a,a b"], None, ["b a", "c a"]),
        (["New York,San Jose", "San Jose,San Jose", "San Jose,New York"], None, ["San Jose"] * 2),
    ],
)
def test_labels_are_voted_on(columns, weights, expected):
    files = saved(*("id,y\n007,{}\n008,{}\n".format(*column.split(",")) for column in columns))
    result = oofkit.average(files, weights=weights)
    assert cells(result.path).to_dict("list") == {"id": ["007", "008"], "y": expected}
    assert result.method == "vote"


def test_between_ordinal_labels_lies_the_one_between():
    comp = competition(dataset("ordinal", test_rows=2))
    files = saved("id,y\n300,4\n301,3\n", "id,y\n300,6\n301,3\n")
    assert cells(comp.average(files).path).y.tolist() == ["5", "3"]


def test_files_as_people_save_them():
    files = saved("id,y\n1,0.25\n2,0.5\n", "\ufeff;ID ;Y\r\n0;2;1,0\r\n1;1;0,75\r\n")
    assert oofkit.average(files).path.read_text() == "id,y\n1,0.5\n2,0.75\n"


def test_files_without_a_header():
    files = saved("7,0.25\n8,0.5\n", "8,1.0\n7,0.75\n")
    assert oofkit.average(files).path.read_text() == "7,0.5\n8,0.75\n"


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ("id,y\n1,0.5\n3,0.5\n", {}, r"b.csv lacks 1 id \(2\) and has 1 unknown id \(3\)"),
        ("id,y\n1,0.5\n2,\n", {}, "b.csv has missing or infinite predictions in 1 row"),
        ("id,p,q\n1,0.5,1\n2,0.5,1\n", {}, r"b.csv lacks 1 column \(y\)"),
        ("id,y\n1,0.5\n2,0.5\n", {"weights": [1]}, "There are 2 files and 1 weight"),
        ("id,y\n1,0.5\n2,0.5\n", {"weights": [0, 0]}, "must be 0 or more, and not all 0"),
        ("id,y\n1,0.5\n2,0.5\n", {"path": "a.csv"}, "writing would destroy it"),
    ],
)
def test_refusals(other, options, message):
    files = saved("id,y\n1,0.25\n2,0.5\n", other)
    with pytest.raises(OofkitError, match=message):
        oofkit.average(files, **options)
    assert not Path("average.csv").exists()


def test_margins_are_not_averaged_with_probabilities():
    comp = competition(dataset(test_rows=2))
    files = saved("id,y\n300,0.2\n301,0.9\n", "id,y\n300,-3.5\n301,4.5\n")
    with pytest.raises(OofkitError, match=r"b\.csv has values from -3\.5 to 4\.5.*--rank"):
        comp.average(files)


@pytest.mark.parametrize("inside", [False, True])
def test_the_command(cli, three, inside):
    if inside:
        competition(dataset())
    done = cli("average", *three[0], "--weights", "2,1,1", "-o", "mix.csv", "--json")
    assert json.loads(done.stdout)["weights"] == {"a.csv": 0.5, "b.csv": 0.25, "c.csv": 0.25}
    assert len(cells("mix.csv")) == 100
    assert ("oofkit note" in cli("average", *three[0]).stdout) == inside
    assert cli("average", *three[0], "--weights", "a,b").returncode == 2


def test_published_submissions(real_data):
    files = sorted((real_data / "predictions" / "s3e26-submissions").glob("*.csv"))
    tables = [pd.read_csv(file, index_col="id") for file in files]
    expected = sum(table.div(table.sum(axis=1), axis=0) for table in tables) / len(tables)
    said = pd.read_csv(oofkit.average(files).path, index_col="id")
    pd.testing.assert_frame_equal(said, expected)


def test_rows_that_several_columns_name():
    Path("a.csv").write_text("city,week,y\nsan_juan,1,0.5\nsan_juan,02,1.5\niq,1,2.5\n")
    Path("b.csv").write_text("y,week,city\n4.5,1,iq\n1.5,1,san_juan\n3.5,02,san_juan\n")
    with pytest.raises(OofkitError, match=r'several as in --id "\{a\}_\{b\}"'):
        oofkit.average(["a.csv", "b.csv"])
    written = oofkit.average(["a.csv", "b.csv"], id="{city}_{week}").path.read_text()
    assert written == "city,week,y\nsan_juan,1,1\nsan_juan,02,2.5\niq,1,3.5\n"


def test_files_in_another_encoding(cli):
    for name, value in ("a.csv", 0.25), ("b.csv", 0.75):
        Path(name).write_text(f"id,预测\n1,{value}\n2,0.125\n", "gbk")
    assert "--encoding" in cli("average", "a.csv", "b.csv").stderr
    assert cli("average", "a.csv", "b.csv", "--encoding", "gbk").returncode == 0
    assert Path("average.csv").read_text("utf-8") == "id,预测\n1,0.5\n2,0.125\n"
