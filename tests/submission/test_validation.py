import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from oofkit.layout import Layout
from tests.submission.stores import cells, competition, dataset


def problems(comp, change, **options):
    comp.submission()
    change(cells()).to_csv("mine.csv", **{"index": False} | options)
    return [(p.code, p.is_fault, p.text) for p in comp.check_submission("mine.csv").problems]


def with_cell(column, value, row=2):
    return lambda table: table.assign(**{column: table[column].mask(table.index == row, value)})


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (with_cell("y", ""), "'y' is empty in 1 row (row 3)."),
        (
            with_cell("y", "inf"),
            "'y' is not a plain, finite number in 1 row (row 3), such as 'inf'.",
        ),
        (
            with_cell("y", "0,5"),
            "'y' is not a plain, finite number in 1 row (row 3), such as '0,5'.",
        ),
        (with_cell("y", "1.5"), "'y' is outside 0 to 1 in 1 row (row 3), such as '1.5'."),
        (with_cell("id", "300"), "It lacks 1 id (302) and repeats 1 id (300)."),
        (with_cell("id", "302.0"), "It lacks 1 id (302) and has 1 unknown id (302.0)."),
        (lambda t: t.rename(columns={"y": "pred"}), "The sample calls the column 'pred' 'y'."),
        (lambda t: t.rename(columns={"id": "ID"}), "The sample calls the column 'ID' 'id'."),
        (lambda t: t[["y"]], "It lacks 1 column: id."),
        (lambda t: t.reset_index(names=""), "no column 'Unnamed: 0'. Save it with index=False."),
    ],
)
def test_each_fault_is_named(change, text):
    ((_, is_fault, said),) = problems(competition(dataset(metric="logloss")), change)
    assert is_fault
    assert said.endswith(text)


@pytest.mark.parametrize(
    ("options", "code"),
    [({"sep": ";"}, "dialect"), ({"sep": "\t"}, "dialect"), ({"header": False}, "header")],
)
def test_what_oofkit_reads_and_a_grader_does_not(options, code):
    found = problems(competition(dataset()), lambda table: table, **options)
    assert (code, True) in [problem[:2] for problem in found]


@pytest.mark.parametrize(
    "options", [{"lineterminator": "\r\n"}, {"encoding": "utf-8-sig"}, {"quoting": 1}]
)
def test_what_graders_accept(options):
    assert problems(competition(dataset()), lambda table: table, **options) == []


@pytest.mark.parametrize(
    ("kind", "change", "code"),
    [
        ("binary", lambda t: t[::-1], "row-order"),
        ("binary", lambda t: t[["y", "id"]], "column-order"),
        ("binary", lambda t: t.assign(y=0.5), "constant"),
        ("binary", lambda t: t.assign(y=t.y.astype(float).round()), "hard-labels"),
        ("binary", with_cell("y", "7"), "range"),  # AUC reads only the order
        ("multiclass", with_cell("a", "1"), "sums"),
    ],
)
def test_remarks_leave_a_file_valid(kind, change, code):
    assert [found[:2] for found in problems(competition(dataset(kind)), change)] == [(code, False)]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("a d", "has a label other than a, b, c"),
        ("a b c", "has more than 2 labels"),
        ("b b", "repeats a label"),
    ],
)
def test_top_k(cell, text):
    layout = Layout(("id", "y"), "id", ("y",), "top-k", k=2)
    comp = competition(dataset("multiclass", metric="map@2", layout=layout))
    assert [said for *_, said in problems(comp, with_cell("y", cell))] == [
        f"'y' {text} in 1 row (row 3), such as {cell!r}."
    ]


def test_labels_must_be_spelled_as_in_the_sample():
    ((*_, said),) = problems(competition(dataset("ordinal")), with_cell("y", "4.5"))
    assert said == "'y' has a label other than 3, 4, 5, 6 in 1 row (row 3), such as '4.5'."


def test_every_fault_is_listed_at_once():
    comp = competition(dataset("multiclass"))
    Path("bad.csv").write_text("ID,a,b,note\n300,0.5,,x\n300,-1,high,y\n999,0.2,0.3,z\n")
    result = comp.check_submission("bad.csv")
    codes = {problem["code"] for problem in json.loads(json.dumps(result.to_dict()))["problems"]}
    assert codes >= {"header", "rows", "ids", "empty", "numbers", "range"}
    assert not result.ok
    assert repr(result).startswith("bad.csv is not a valid submission. It has")


def test_a_file_with_only_a_header():
    comp = competition(dataset())
    pd.DataFrame(columns=["id", "y"]).to_csv("empty.csv", index=False)
    assert comp.check_submission("empty.csv").problems[0].text == "It has 0 rows, not 100."


def test_rows_that_several_columns_name():
    layout = Layout(("city", "y", "week"), "{city}|{week}", ("y",), "values")
    train_ids, test_ids = (pa.array([f"{city}|{n:02}" for n in range(30)]) for city in "ab")
    data = dataset("regression", 30, 30, layout=layout, train_ids=train_ids, test_ids=test_ids)
    comp = competition(data)
    written = cells(comp.submission().path)
    assert written[["city", "week"]].to_numpy().tolist() == [["b", f"{n:02}"] for n in range(30)]
    assert comp.check_submission("submission.csv").problems == []
    written.loc[0, "week"], written.loc[1, "city"] = "0", ""
    written.to_csv("edited.csv", index=False)
    assert [problem.text for problem in comp.check_submission("edited.csv").problems] == [
        "'city' is empty in 1 row (row 2).",
        "It lacks 2 ids (b|00, b|01) and has 1 unknown id (b|0).",
    ]
