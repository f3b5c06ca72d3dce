import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, f1_score

from oofkit import OofkitError, metrics
from oofkit.layout import Layout
from oofkit.store import Artifact
from oofkit.submission import csv_file, write
from oofkit.task import Task
from tests import synthetic
from tests.submission.stores import cells, competition, dataset


def written(data, artifact=None, path="submission.csv"):
    metric = metrics.get(data.folds.metric, data.folds.task)
    return write(Path(path), artifact or synthetic.member(data), metric)


@pytest.mark.parametrize(
    "kind", ["binary", "multiclass", "regression", "multilabel", "multitarget"]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numbers_come_back_to_the_last_bit(kind, dtype):
    data = dataset(kind)
    member = synthetic.member(data)
    test = member.test.astype(dtype)
    written(data, Artifact.of(data.folds, member.oof.astype(dtype), test, member.meta.kind))
    table = cells()
    assert tuple(table.columns) == data.folds.layout.header
    assert table.id.tolist() == [str(n) for n in range(300, 400)]
    np.testing.assert_array_equal(table.iloc[:, 1:].to_numpy().astype(dtype), test)


@pytest.mark.parametrize("kind", synthetic.TASKS)
@pytest.mark.parametrize("scheme", ["kfold", "holdout", "time", "group", "repeated"])
def test_every_task_and_scheme_gives_a_valid_file(kind, scheme):
    comp = competition(dataset(kind, scheme=scheme))
    checked = comp.check_submission(comp.submission().path)
    assert (checked.rows, checked.problems) == (100, [])


def test_the_samples_header_and_row_order_are_followed():
    place = np.random.default_rng(0).permutation(100)
    layout = Layout(
        ("P(c)", "row, id", "P(a)", "P(b)"), "row, id", ("c", "a", "b"), "probabilities"
    )
    data = dataset("multiclass", layout=layout, sample_row=place)
    written(data)
    assert Path("submission.csv").read_bytes().startswith(b'P(c),"row, id",P(a),P(b)\n0.')
    table = pd.read_csv("submission.csv").iloc[place]
    assert table["row, id"].tolist() == list(range(300, 400))
    np.testing.assert_allclose(table[["P(a)", "P(b)", "P(c)"]], synthetic.member(data).test)


def test_a_binary_sample_may_ask_for_both_classes():
    data = dataset(layout=Layout(("id", "no", "yes"), "id", ("no", "yes"), "probabilities"))
    written(data)
    table, chance = pd.read_csv("submission.csv"), synthetic.member(data).test[:, 0]
    np.testing.assert_allclose(table.yes, chance)
    np.testing.assert_allclose(table.no, 1 - chance)


def test_ids_survive_exactly():
    ids = ["007", "0013_01", "12E3", "1" * 20, "NA", "2011-01-20 00:00:00", 'a,"b"', "一\n二", "7"]
    train_ids = pa.array([f"t{n}" for n in range(300)])
    written(dataset(test_rows=len(ids), train_ids=train_ids, test_ids=pa.array(ids)))
    assert cells().id.tolist() == ids
    assert "\n007,0." in Path("submission.csv").read_text("utf-8")


def test_without_a_header_or_an_id():
    data = dataset("regression", layout=Layout(("y",), None, ("y",), "values", has_header=False))
    written(data)
    np.testing.assert_array_equal(np.loadtxt("submission.csv"), synthetic.member(data).test[:, 0])


def test_a_fitted_threshold_is_applied_and_labels_are_spelled_as_in_the_sample():
    layout = Layout(("id", "y"), "id", ("y",), "labels", spelling=("False", "True"))
    data = dataset(rows=2000, test_rows=2000, metric="f1", layout=layout)
    member = synthetic.member(data)
    timid = Artifact.of(data.folds, member.oof / 2, member.test / 2, "probability")
    result = written(data, timid)
    (threshold,) = result.score.decision
    said = cells().y
    assert said.tolist() == np.where(timid.test[:, 0] > threshold, "True", "False").tolist()
    assert f1_score(data.X_test.x0 > 0, said == "True") > 0.75  # at 0.5, no row would be True
    assert result.steps[0].startswith("Labels follow the threshold fitted for f1: 0.")


def test_fitted_cut_points_beat_rounding():
    data = dataset("ordinal", rows=2000, test_rows=2000)
    member = synthetic.member(data, noise=0.3)
    shrunk = Artifact.of(data.folds, *(3 + p / 3 for p in (member.oof, member.test)), "value")
    written(data, shrunk)
    truth = 3 + np.digitize(1.5 * data.X_test.x0, [-1.5, 0, 1.5])
    fitted, rounded = (
        cohen_kappa_score(truth, said, weights="quadratic")
        for said in (cells().y.astype(int), shrunk.test[:, 0].round().astype(int))
    )
    assert fitted > rounded + 0.15


@pytest.mark.parametrize("header", [("id", "y"), ("id", "first", "second")])
def test_top_k_in_one_cell_or_in_columns(header):
    layout = Layout(header, "id", ("y",) * (len(header) - 1), "top-k", k=2)
    data = dataset("multiclass", metric="map@2", layout=layout)
    written(data)
    rows = synthetic.member(data).test
    best = [" ".join(sorted("abc", key=lambda c: -row["abc".index(c)])[:2]) for row in rows]
    assert cells().iloc[:, 1:].agg(" ".join, axis=1).tolist() == best


def test_labels_as_one_column_for_each_class():
    layout = Layout(("id", "b", "a", "c"), "id", ("b", "a", "c"), "labels")
    data = dataset("multiclass", metric="accuracy", layout=layout)
    written(data)
    likeliest = synthetic.member(data).test.argmax(axis=1)
    table = pd.read_csv("submission.csv")
    np.testing.assert_array_equal(table[["a", "b", "c"]], np.eye(3)[likeliest])


def test_labels_for_many_targets():
    task = Task("multilabel", ("p", "q"), ("No", "Yes"))
    layout = Layout(("id", "q", "p"), "id", ("q", "p"), "labels")
    data = dataset("multilabel", task=task, metric="f1", layout=layout)
    above = synthetic.member(data).test > written(data).score.decision
    np.testing.assert_array_equal(cells()[["p", "q"]], np.where(above, "Yes", "No"))


def test_margins_become_the_probabilities_of_a_logistic_fit():
    data = dataset(rows=2000, metric="logloss")
    member = synthetic.member(data)
    oof, test = 7 * logit(member.oof), 7 * logit(member.test)
    result = written(data, Artifact.of(data.folds, oof, test, "score"))
    heavy = np.full(len(oof), 1e6)  # beside which the penalty is nothing
    expected = LogisticRegression().fit(oof, data.folds.y, heavy).predict_proba(test)[:, 1]
    np.testing.assert_allclose(pd.read_csv("submission.csv").y, expected, atol=2e-3)
    assert "scores were mapped to probabilities" in result.steps[0]


def test_ranks_become_probabilities_in_the_same_order():
    data = dataset()
    member = synthetic.member(data)
    oof, test = (rankdata(part, axis=0) for part in (member.oof, member.test))
    written(data, Artifact.of(data.folds, oof, test, "rank"))
    chance = pd.read_csv("submission.csv").y
    assert chance.between(0, 1).all()
    np.testing.assert_array_equal(rankdata(chance), test[:, 0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_loss_never_gets_an_exact_0_or_1(dtype):
    data = dataset(metric="logloss")
    member = synthetic.member(data)
    parts = (part.round().astype(dtype) for part in (member.oof, member.test))
    written(data, Artifact.of(data.folds, *parts, "probability"))
    assert cells().y.astype(float).between(0, 1, inclusive="neither").all()


def test_rmsle_gets_no_negative_value():
    data = dataset("regression", metric="rmsle", y=np.arange(300.0))
    test = synthetic.member(data).test[:, 0]
    assert written(data).steps == (f"{(test < 0).sum()} negative values became 0, as rmsle needs.",)
    np.testing.assert_allclose(pd.read_csv("submission.csv").y, test.clip(0))


def test_new_rows_get_the_same_layout():
    data = dataset("ordinal")
    metric, pred = metrics.get("qwk", data.folds.task), np.array([[9.0], [0.0]])
    write(Path("new.csv"), synthetic.member(data), metric, pa.array(["x", "y"]), pred)
    assert Path("new.csv").read_text() == "id,y\nx,6\ny,3\n"


def test_a_long_file_keeps_its_order_and_can_be_compressed(monkeypatch):
    data = dataset("multiclass")
    written(data)
    monkeypatch.setattr(csv_file, "_CELLS_AT_ONCE", 12)
    written(data, path="out/many.csv.gz")
    unpacked = gzip.decompress(Path("out/many.csv.gz").read_bytes())
    assert unpacked == Path("submission.csv").read_bytes()


def test_no_test_rows():
    with pytest.raises(OofkitError, match=r"no test rows.*oofkit predict FILE"):
        written(dataset(test_rows=0))
