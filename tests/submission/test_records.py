import json
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from oofkit import OofkitError
from oofkit.store import Member
from tests import synthetic
from tests.submission.stores import competition, dataset


@pytest.fixture
def data():
    return dataset()


@pytest.fixture
def comp(data):
    return competition(data, members=2)


def add_ensemble(comp, data, seed=7, name="ensemble"):
    entries = [entry for entry in comp.store.scan().current if not entry.meta.is_ensemble]
    members = tuple(Member(name=entry.name, hash=entry.meta.hash) for entry in entries)
    return comp.store.save(name, synthetic.member(data, 0.5, seed, members=members))


def test_the_default_is_the_latest_ensemble(comp, data):
    with pytest.raises(OofkitError, match=r"no ensemble yet.*name one of the 2 models \(m0, m1\)"):
        comp.submission()
    add_ensemble(comp, data, 7, "z")
    add_ensemble(comp, data, 8, "a")
    assert comp.submission().name == "a"


def test_a_stale_ensemble_still_builds(comp, data):
    add_ensemble(comp, data)
    before = comp.submission().path.read_bytes()
    comp.store.remove("m0")
    again = comp.submission(path="again.csv")
    assert again.path.read_bytes() == before
    assert "stale" in again.notes[-1]


def test_a_submission_can_be_built_again_after_its_name_is_taken(comp, data):
    add_ensemble(comp, data, 7)
    first = comp.submission(path="first.csv")
    add_ensemble(comp, data, 8)
    assert comp.submission().path.read_bytes() != first.path.read_bytes()
    for model in first, comp.submissions().submissions[0].label:
        assert comp.submission(model).path.read_bytes() == first.path.read_bytes()


def test_a_noted_score_stays_with_the_model_that_was_submitted(comp, data):
    submitted = add_ensemble(comp, data, 7)
    comp.submission()
    add_ensemble(comp, data, 8)
    (record,) = comp.note("Ensemble", lb=0.75).submissions
    assert (record.hash, record.leaderboard) == (submitted.meta.hash, 0.75)
    oof = comp.store.read(submitted).oof
    assert record.score == pytest.approx(roc_auc_score(data.folds.y, oof))
    comp.submission(record.label)
    assert [record.leaderboard for record in comp.submissions().submissions] == [0.75]


def test_notes_by_file_by_default_and_on_a_model_never_submitted(comp):
    with pytest.raises(OofkitError, match="No submission has been written yet"):
        comp.note(lb=0.5)
    comp.note("m1", lb=0.1)
    files = [comp.submission("m0", name).path for name in ("a.csv", "b.csv")]
    comp.average(files)
    comp.note("./a.csv", lb=0.2)
    noted = {r.name: (r.leaderboard, r.score is None) for r in comp.note(lb=0.3).submissions}
    assert noted == {"m1": (0.1, False), "m0": (0.2, False), "average.csv": (0.3, True)}
    with pytest.raises(OofkitError, match="finite number, not nan"):
        comp.note(lb=float("nan"))
    with pytest.raises(OofkitError, match="Unknown model 'm9'"):
        comp.note("m9", lb=0.5)


def test_a_damaged_record_hides_no_other(comp):
    comp.submission("m0")
    (comp.store.local / "submissions" / "broken.json").write_text("{")
    assert [record.name for record in comp.submissions().submissions] == ["m0"]


def test_a_store_that_cannot_keep_the_record_still_gives_the_file(comp, capsys):
    comp.store.local.write_text("not a folder")
    assert comp.submission("m0").path.exists()
    assert "there is no record of it" in capsys.readouterr().err


def test_a_damaged_model_leaves_the_last_file_whole(comp):
    before = comp.submission("m0").path.read_bytes()
    path = comp.store.find("m1").path
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    with pytest.raises(OofkitError, match=r"m1\.parquet is damaged"):
        comp.submission("m1")
    assert Path("submission.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("path", "message"),
    [("artifacts", "is a folder"), ("artifacts/folds.parquet", "does not write folds.parquet")],
)
def test_the_store_is_never_overwritten(comp, path, message):
    with pytest.raises(OofkitError, match=message):
        comp.submission("m0", path)


def test_the_commands(comp, data, cli):
    comp.store.save("$(rm x); `y`", synthetic.member(data, seed=5))
    lines = cli("submission", "$(rm x); `y`", "-o", "my sub.csv").stdout.splitlines()
    assert lines[-5].startswith("  kaggle competitions submit -c COMPETITION -f ")
    assert '-m "__rm x__ _y_@' in lines[-5]
    assert "-0.25" in cli("note", "--lb", "-0.25").stdout
    listed = json.loads(cli("submission", "--list", "--json").stdout)["submissions"]
    assert [(row["file"], row["leaderboard"]) for row in listed] == [("my sub.csv", -0.25)]
    assert cli("submission", "nope").returncode == 1


def test_submitting_imports_no_heavy_library(comp):
    code = (
        "import sys, oofkit; oofkit.load().submission('m0');"
        "print({'xgboost', 'lightgbm', 'sklearn', 'scipy', 'numba', 'duckdb'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
