"""Which files make a model, what it is called, and what happens to the rest of a folder."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.sharing.team import Team, save

NAMES = [
    ("oof_{}.csv", "test_{}.csv"),
    ("oof_{}.npy", "pred_{}.npy"),
    ("{}_oof.csv", "{}_submission.csv"),
    ("train_{}.csv", "test_{}.csv.gz"),
    ("{}_all_fold.csv", "{}_test.csv"),
    ("{}_oof_train.npy", "{}_oof_test.npy"),
    ("OOF-preds-{}.csv", "TestPreds-{}.csv"),
    ("{}/oof.npy", "{}/submission.csv"),
    ("oof/{}.csv", "test/{}.csv"),
    ("oof_{}.csv", "{}.csv"),
]


def save_model(team, seed, oof, test):
    parts = zip(team.model(seed), team.frames(seed), (oof, test), strict=True)
    save([array if path.endswith("npy") else frame for array, frame, path in parts], oof, test)


@pytest.mark.parametrize(("oof", "test"), NAMES)
def test_files_are_paired_and_named_by_what_their_names_share(oof, test):
    team = Team()
    names = ["LGB_v1", "LGB_v10", "树"]
    for seed, name in enumerate(names):
        save_model(team, seed, f"in/{oof.format(name)}", f"in/{test.format(name)}")
    assert sorted(team.comp.add("in").names) == names
    assert all(team.holds(name, seed) for seed, name in enumerate(names))


def test_names_that_differ_only_in_a_telling_word_stay_apart():
    team = Team()
    for seed, name in enumerate(["lgb", "lgb_cv"]):
        save(team.frames(seed), f"in/oof_{name}.csv", f"in/test_{name}.csv")
    team.comp.add("in")
    assert team.holds("lgb", 0) and team.holds("lgb_cv", 1)


def test_scores_in_names_do_not_keep_a_pair_apart():
    team = Team()
    save(team.frames(1), "in/oof_lgb_0.912.csv", "in/sub_lgb_0.905.csv")
    save(team.frames(2), "in/oof_xgb_0.905.csv", "in/sub_xgb_0.912.csv")
    team.comp.add("in")
    assert team.holds("lgb_0.912", 1) and team.holds("xgb_0.905", 2)


def test_files_of_different_models_are_not_paired_for_lack_of_others():
    team = Team()
    save(team.frames(), "in/oof_lgb.csv", "in/test_xgb.csv")
    message = team.refusal("in")
    assert "oof_lgb.csv has no test predictions" in message
    assert "oofkit average" in message


def test_a_wide_oof_file_meets_a_submission_for_each_column():
    team = Team()
    (oof_a, test_a), (oof_b, test_b) = team.frames(1), team.frames(2)
    wide = oof_a.assign(oof_b=oof_b.pred).rename(columns={"pred": "oof_a"})
    save([wide, test_a], "in/oof.csv", "in/sub_a.csv")
    save([wide, test_b], "in/oof.csv", "in/sub_b.csv")
    assert team.comp.add("in").names == ["a", "b"]
    assert team.holds("a", 1) and team.holds("b", 2)


def test_columns_of_the_same_name_in_two_files_get_their_files_names():
    team = Team()
    for file, seeds in {"x": (1, 2), "z": (3, 4)}.items():
        first, second = team.frames(seeds[0], ["lgb"]), team.frames(seeds[1], ["xgb"])
        both = [a.merge(b) for a, b in zip(first, second, strict=True)]
        save([both[0], both[1][["xgb", "lgb", "id"]]], f"in/oof_{file}.csv", f"in/test_{file}.csv")
    assert team.comp.add("in").names == ["x_lgb", "x_xgb", "z_lgb", "z_xgb"]
    assert team.holds("x_xgb", 2) and team.holds("z_lgb", 3)


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_an_npz_library_goes_in_with_its_names_and_folds(kind):
    team = Team(kind)
    oof, test = (np.squeeze(part) for part in zip(team.model(1), team.model(2), strict=True))
    np.savez(
        "lib.npz", names=["p", "q"], oof=oof, test=test, y=team.folds.y, fold=team.folds.fold[0]
    )
    added = team.comp.add("lib.npz")
    assert [(model.name, model.folds) for model in added.added] == [(n, "verified") for n in "pq"]
    assert team.holds("p", 1) and team.holds("q", 2)


def test_the_ids_in_an_npz_file_are_used():
    team = Team()
    oof, test = team.model()
    np.savez("net.npz", oof=oof[::-1], test=test, id=np.arange(300)[::-1], test_id=range(300, 400))
    team.comp.add("net.npz")
    assert team.holds("net")


def test_the_good_models_of_a_zip_go_in_and_the_rest_are_named(cli):
    team = Team()
    oof, test = team.frames(1)
    save(team.frames())
    save([oof[1:], test], "in/oof_short.csv", "in/test_short.csv")
    save([team.data.X.assign(y=team.folds.y), team.data.X_test], "in/train.csv", "in/test.csv")
    test.to_csv("in/sample_submission.csv", index=False)
    Path("in/notes.md").write_text("Hello")
    Path("in/oof_b.pkl").write_bytes(pickle.dumps([0.5]))
    shutil.make_archive("bundle", "zip", "in")
    run = cli("add", "bundle.zip", "--json")
    result = json.loads(run.stdout)
    assert (run.returncode, [model["name"] for model in result["added"]]) == (0, ["a"])
    assert sorted(result["refused"]) == ["oof_b.pkl", "oof_short.csv"]
    assert "numpy.save" in result["refused"]["oof_b.pkl"]
    assert [finding["code"] for finding in result["findings"]] == ["missing-rows"]
    assert result["skipped"] == {
        "notes.md": "not a table",
        "sample_submission.csv": "a sample submission",
        "test.csv": "the competition's data",
        "train.csv": "the competition's data",
        "test_short.csv": "its partner oof_short.csv was refused",
    }
    assert "Already in the store: a." in cli("add", "in").stdout


class Trap:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_a_pickle_inside_an_array_is_never_loaded():
    team = Team()
    np.save("oof.npy", np.array([Trap()] * 300), allow_pickle=True)
    assert "holds a pickle" in team.refusal("a", oof="oof.npy", test=team.model()[1])
    assert not Path("ran").exists()


def test_names_in_an_archive_never_lead_outside_the_store(tmp_path):
    team = Team(folder="deep/er")
    hostile = ["../../../x", "/abs/x", "..\\..\\y", "C:z", "CON", "a\x1b[31m"]
    with zipfile.ZipFile("in.zip", "w") as archive:
        for seed, name in enumerate(hostile):
            for part, frame in zip(("oof", "test"), team.frames(seed), strict=True):
                archive.writestr(f"{name}_{part}.csv", frame.to_csv(index=False))
        first, second = team.frames(10, ["../../p"]), team.frames(11, ["/q"])
        for part, a, b in zip(("oof", "test"), first, second, strict=True):
            archive.writestr(f"wide_{part}.csv", a.merge(b).to_csv(index=False))
    before = set(tmp_path.rglob("*"))
    added = team.comp.add("in.zip")
    assert len(added.added) >= 6 and "\x1b" not in repr(added)
    new = {path.parent for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    assert new == {team.store.models.resolve()}


@pytest.mark.parametrize(
    ("paths", "options", "message"),
    [
        (["nowhere"], {}, "There is no file or folder nowhere"),
        (["in"], {"name": "../up"}, "not a safe file name"),
        (["in"], {"kind": "probabilty"}, "Did you mean 'probability'?"),
        (["in"], {"colums": "p"}, "Did you mean 'columns'?"),
        (["in"], {"folds": "flod"}, "no file or column of folds 'flod'"),
        (["a"], {"oof": "in/oof_a.csv"}, "comp.add(NAME, oof=..., test=...)"),
        (["empty"], {}, "Found no predictions"),
    ],
)
def test_wrong_requests_get_their_message(paths, options, message):
    team = Team()
    save(team.frames())
    Path("empty").mkdir()
    assert message in team.refusal(*paths, **options)
