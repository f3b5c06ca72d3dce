"""However rows are ordered and labelled, each prediction reaches its own id or is refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oofkit.store import Store
from tests import synthetic
from tests.sharing.team import Team, save, shuffled

AS_SAVED = {
    "shuffled": lambda f: (shuffled(f), {}),
    "no ids": lambda f: (f[["pred"]], {}),
    "no ids or header": lambda f: (f[["pred"]], {"header": False}),
    "no header": lambda f: (shuffled(f), {"header": False}),
    "stray index": lambda f: (shuffled(f), {"index": True}),
    "index and no ids": lambda f: (f[["pred"]], {"index": True}),
    "shuffled index and no ids": lambda f: (shuffled(f)[["pred"]], {"index": True}),
    "ids as an unnamed index": lambda f: (
        shuffled(f).set_index("id").rename_axis(None),
        {"index": True},
    ),
    "float ids": lambda f: (shuffled(f).astype({"id": float}), {}),
    "ids under another name, last": lambda f: (shuffled(f).assign(key=f.id)[["pred", "key"]], {}),
    "upper case": lambda f: (shuffled(f).rename(columns=str.upper), {}),
    "semicolons": lambda f: (f, {"sep": ";", "decimal": ","}),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_rows_reach_their_ids(form):
    team = Team()
    (oof, options), (test, _) = map(AS_SAVED[form], team.frames())
    save([oof, test], **options)
    assert team.comp.add("in").names == ["a"]
    assert team.holds("a")


@pytest.mark.parametrize("spell", ["{:05d}", "{:04d}_01", "{}E3", "9876543210987654{:04d}", "é{}"])
def test_text_ids_match_as_spelled(spell):
    team = Team(ids=spell.format)
    save(map(shuffled, team.frames()))
    team.comp.add("in")
    assert team.holds("a")


def test_ids_that_pandas_stripped_of_their_zeros_still_match():
    team = Team(ids="{:05d}".format)
    save(shuffled(frame).astype({"id": int}) for frame in team.frames())
    team.comp.add("in")
    assert team.holds("a")


def test_arrays_follow_the_order_of_the_users_data_not_the_stores():
    team, rng = Team(), np.random.default_rng(0)
    train, test = rng.permutation(300), rng.permutation(100)
    team.comp.folds = team.folds.reordered(train, test)
    oof, pred = team.model()
    team.comp.add("a", oof=oof[train], test=pred[test].ravel().tolist())
    assert team.holds("a")


@pytest.mark.parametrize("scheme", ["holdout", "time"])
@pytest.mark.parametrize("columns", [["id", "pred"], ["pred"]])
@pytest.mark.parametrize("dropped", [True, False])
def test_rows_that_are_never_validated_may_be_left_out(scheme, columns, dropped):
    team = Team(scheme=scheme)
    oof, test = team.frames()
    save([(oof.dropna() if dropped else oof)[columns], test[columns]], na_rep="nan")
    team.comp.add("in")
    assert team.holds("a")


@pytest.mark.parametrize("with_split", [True, False])
def test_one_file_may_hold_both_parts(with_split):
    team = Team()
    oof, test = team.frames()
    both = shuffled(pd.concat([oof.assign(split="train"), test.assign(split="test")]))
    (both if with_split else both[["id", "pred"]]).to_csv("lgb.csv", index=False)
    assert team.comp.add("lgb.csv").names == ["lgb"]
    assert team.holds("lgb")


def test_an_artifact_that_pandas_saved_again_comes_in_with_its_folds_verified():
    team = Team()
    theirs = synthetic.store(Path("them"), team.data)
    entry = theirs.save("net", synthetic.member(team.data, seed=50))
    shuffled(pd.read_parquet(entry.path)).to_parquet("net.parquet")
    (model,) = team.comp.add("net.parquet").added
    assert (model.name, model.hash, model.folds) == ("net", entry.meta.hash, "verified")
    assert Store(team.store.path).find("net").meta.estimator == ""


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.drop(index=17), "oof_a.csv lacks 1 id (17)"),
        (lambda f: pd.concat([f, f[5:6]]), "repeats 1 id (5)"),
        (lambda f: f.assign(id=f.id.replace(7, 8)), "lacks 1 id (7) and repeats 1 id (8)"),
        (lambda f: f.assign(id=f.id + 1), "lacks 1 id (0) and has 1 unknown id (300)"),
        (lambda f: f.assign(id=f.id.mask(f.id == 3)), "has an empty id in 1 row"),
        (lambda f: f[["pred"]][:-2], "298 rows and no ids, where train has 300 and test 100"),
    ],
)
def test_missing_and_repeated_rows_are_refused_by_id(spoil, message):
    team = Team()
    oof, test = team.frames()
    save([spoil(oof), test])
    assert message in team.refusal("in")


def test_an_id_column_that_only_counts_rows_is_settled_by_an_option():
    team = Team(ids=lambda n: 1000 + 3 * n)
    save(frame.assign(id=range(len(frame))) for frame in team.frames())
    assert "--id none" in team.refusal("in")
    team.comp.add("in", id="none")
    assert team.holds("a")


def test_a_column_of_labels_gives_away_shuffled_rows_that_have_no_ids():
    for kind in "binary", "regression":
        team = Team(kind, folder=kind)
        oof, test = team.frames()
        oof = oof.assign(y=team.folds.y)[["y", "pred"]]
        save([shuffled(oof), test])
        assert "its column 'y' is not our labels in order" in team.refusal("in")
        save([oof.assign(y=np.exp(oof.y)), test])
        team.comp.add("in")
        assert team.holds("a")


def test_swapped_files_are_refused():
    team = Team()
    oof, test = team.model()
    assert "`oof` has the test rows" in team.refusal("a", oof=test, test=oof)
    save(reversed(team.frames()))
    assert "findings.md#swapped" in team.refusal("in")


def test_a_name_must_say_the_part_where_train_and_test_are_as_long():
    team = Team(rows=200, test_rows=200)
    save(team.model(), "in/first.npy", "in/second.npy")
    assert "oofkit add OOF --test TEST" in team.refusal("in")
    team.comp.add("in/first.npy", test="in/second.npy", name="a")
    assert team.holds("a")
