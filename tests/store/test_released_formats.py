"""Stores that earlier releases wrote, from made-up data. Never write these fixtures again.

Beside each store are the submission and the scores that its own release gave.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import oofkit

STORES = sorted((Path(__file__).parents[1] / "fixtures").glob("v*/*"))


@pytest.fixture(params=STORES, ids=lambda path: f"{path.parent.name}-{path.name}")
def comp(request):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    return oofkit.load()


def test_there_are_stores_to_open():
    assert len(STORES) >= 4


def test_it_gives_the_same_submission_and_scores(comp):
    comp.submission()
    assert Path("submission.csv").read_bytes() == Path("expected.csv").read_bytes()
    scores = pd.read_csv("scores.csv", index_col="name").score
    assert comp.leaderboard().score.to_dict() == pytest.approx(scores.to_dict())


def test_nothing_in_it_is_lost(comp):
    files = {path.stem for path in Path("artifacts/models").glob("*.parquet")}
    assert all(comp.store.read(comp.store.find(name)).test.size for name in files)
    assert set(comp.leaderboard(all=True).index) == files
    assert "0.5" in repr(comp.submissions())


def test_work_goes_on_in_it(comp):
    comp.train("new", "kernel")
    assert set(comp.combine().weights) == {"knn", "linear", "new"}
