"""From a competition's files to its submission, through ``init`` and ``record``."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oofkit
from oofkit import OofkitError
from tests.example import write_data
from tests.submission.stores import cells

IDS = {
    "padded": lambda n: f"{n:03}",
    "pair": lambda n: f"{n:04}_01",
    "exponent": lambda n: f"{n}E3",
    "long": lambda n: str(10**19 + n),
    "missing-like": lambda n: {70: "NA", 71: "null", 72: "nan", 3: "None"}.get(n, f"N{n}"),
    "time": lambda n: str(pd.Timestamp("2011-01-20") + pd.Timedelta(hours=n)),
}


def submitted(train, test, sample, header=True, **options):
    """The submission of a model that predicts the feature ``x``."""
    Path("data").mkdir()
    train.to_csv("data/train.csv", index=False)
    test.to_csv("data/test.csv", index=False)
    sample.to_csv("data/sample_submission.csv", index=False, header=header)
    comp = oofkit.init("data", scheme="kfold", **options)
    with comp.record("x") as run:
        for fold in run:
            fold.save(train.x.to_numpy()[fold.valid], test.x.to_numpy())
    path = comp.submission(comp.combine()).path
    assert comp.check_submission(path).problems == []
    return cells(path, header=0 if header else None)


def tables(spell=str, words=("0", "1")):
    """Shuffled train and test rows, whose label follows ``x``, and the test rows reshuffled."""
    rng = np.random.default_rng(0)
    positive = np.arange(80) % 2
    x = 0.1 + 0.7 * positive + 0.1 * rng.random(80)
    table = pd.DataFrame({"id": map(spell, range(80)), "x": x, "y": np.array(words)[positive]})
    train, test = (part.sample(frac=1, random_state=1) for part in (table[:60], table[60:]))
    return train, test.drop(columns="y"), test.sample(frac=1, random_state=2)


@pytest.mark.parametrize("kind", IDS)
def test_ids_keep_their_spelling_their_order_and_their_predictions(kind):
    train, test, wanted = tables(IDS[kind])
    written = submitted(train, test, wanted[["id"]].assign(y=0.5), metric="auc")
    assert written.id.tolist() == wanted.id.tolist()
    np.testing.assert_allclose(written.y.astype(float), wanted.x)


@pytest.mark.parametrize(
    ("in_train", "in_sample"),
    [
        (("False", "True"), ("False", "True")),
        (("False", "True"), ("FALSE", "TRUE")),
        (("No", "Yes"), ("No", "Yes")),
        (("0.0", "1.0"), ("0", "1")),
        (("否", "是"), ("否", "是")),
    ],
)
def test_labels_are_spelled_as_the_sample_spells_them(in_train, in_sample):
    train, test, wanted = tables(words=in_train)
    sample = wanted[["id"]].assign(y=in_sample[0])
    written = submitted(train, test, sample, metric="accuracy")
    assert written.y.tolist() == [in_sample[in_train.index(word)] for word in wanted.y]


def test_a_sample_with_a_header_of_its_own_and_no_values():
    train, test, wanted = tables()
    written = submitted(train, test, pd.DataFrame({"id": wanted.id, "预测 值": ""}), metric="auc")
    assert written.columns.tolist() == ["id", "预测 值"]


def test_a_sample_without_a_header():
    train, test, wanted = tables()
    written = submitted(train, test, wanted[["id"]].assign(y=0.5), header=False, metric="auc")
    assert written[0].tolist() == wanted.id.tolist()


def test_an_id_made_of_two_columns():
    parts = [
        part.assign(shop=part.id.str[-1], day=part.id.str.zfill(3).str[:2]).drop(columns="id")
        for part in tables()
    ]
    sample = pd.DataFrame({"key": parts[2].shop + " X " + parts[2].day, "y": 0.5})
    written = submitted(*parts[:2], sample, id="{shop} X {day}", metric="auc")
    assert written.key.tolist() == sample.key.tolist()
    np.testing.assert_allclose(written.y.astype(float), parts[2].x)


def test_the_data_is_never_overwritten_and_its_folder_names_the_competition():
    comp = oofkit.init(write_data(Path("input/spring-cup")), metric="auc")
    comp.add("age", oof=comp.data.X.age / 100, test=comp.data.X_test.age / 100)
    assert comp.submission().command.startswith("kaggle competitions submit -c spring-cup -f ")
    with pytest.raises(OofkitError, match="writing would destroy it"):
        comp.submission(path="input/spring-cup/sample_submission.csv")
