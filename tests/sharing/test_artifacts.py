"""A teammate's own model files."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oofkit.metrics import Score
from tests import synthetic
from tests.sharing.team import Team


def their_file(data, name="net", seed=50, **meta):
    store = synthetic.store(Path("them"), data)
    return store.save(name, synthetic.member(data, seed=seed, **meta)).path


def rewrite(path, change):
    metadata = pq.read_metadata(path).metadata
    pq.write_table(change(pq.read_table(path)).replace_schema_metadata(metadata), path)


def test_an_artifact_keeps_its_identity_and_is_scored_anew():
    team = Team()
    path = their_file(team.data, author="ana", estimator="Net", score=Score("auc", 0.9999))
    (model,) = team.comp.add(path, tag="theirs").added
    meta = team.store.find("net").meta
    assert (meta.author, meta.estimator, meta.tags) == ("ana", "Net", ("theirs",))
    assert model.folds == "verified" and 0.7 < model.score < 0.9
    assert team.comp.add(path).present == {"net": "net"}


def test_shuffling_the_rows_of_an_artifact_changes_nothing():
    team = Team()
    path = their_file(team.data)
    rewrite(path, lambda table: table.take(np.random.default_rng(0).permutation(len(table))))
    team.comp.add(path)
    assert team.holds("net")


def test_a_different_model_of_the_same_name_comes_in_beside_ours():
    team = Team(members=1)
    assert team.comp.add(their_file(team.data, "M0", author="ana")).names == ["M0-ana"]
    assert [entry.name for entry in team.store.scan().current] == ["m0", "M0-ana"]


def test_a_whole_store_in_a_zip_gives_its_current_models():
    team = Team()
    their_file(team.data, seed=1)
    their_file(team.data, seed=2)
    Path("them/artifacts/local").mkdir()
    np.save("them/artifacts/local/oof_checkpoint.npy", team.model()[0])
    added = team.comp.add(shutil.make_archive("all", "zip", "them"))
    assert (added.names, added.refused) == (["net"], {})
    assert team.holds("net", 2)


def test_an_author_never_leads_outside_the_store():
    team = Team(members=1)
    (name,) = team.comp.add(their_file(team.data, "m0", author="/../../../x")).names
    assert "/" not in name and (team.store.models / f"{name}.parquet").exists()


def test_an_artifact_of_other_folds_is_refused_unless_asked_for():
    team = Team()
    other = replace(team.folds, fold=np.roll(team.folds.fold, 1))
    path = their_file(replace(team.data, folds=other), author="ana")
    message = team.refusal(path)
    assert "made on other folds" in message and "--other-folds" in message
    (model,) = team.comp.add(path, other_folds=True).added
    assert model.folds == "different" and team.store.find("net").meta.author == "ana"
    assert team.holds("net")


def test_an_artifact_of_other_data_is_refused_even_when_asked_for():
    path = their_file(synthetic.dataset(seed=1))
    assert "made on other data" in Team().refusal(path, other_folds=True)


def edited(path):
    rewrite(path, lambda t: t.set_column(3, "pred", pa.array(t["pred"].to_numpy()[::-1])))


def flipped(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (edited, "net.parquet is damaged (its predictions were changed"),
        (flipped, "net.parquet is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "net.parquet is damaged"),
        (lambda path: rewrite(path, lambda table: table[1:]), "it has 399 rows, not 400"),
    ],
)
def test_a_damaged_artifact_is_refused(spoil, message, cli):
    team = Team()
    spoil(path := their_file(team.data))
    assert message in team.refusal(path)
    run = cli("add", path)
    assert run.returncode == 1 and message in run.stderr and "Traceback" not in run.stderr


def test_a_newer_format_asks_for_an_upgrade():
    team = Team()
    assert "Upgrade oofkit" in team.refusal(their_file(team.data, format=2))


def test_check_names_a_damaged_file_and_vets_the_rest(cli):
    team = Team(members=4)
    oof, test = team.model()
    team.comp.add("upside_down", oof=1 - oof, test=1 - test)
    flipped(team.store.find("m1").path)
    checked = team.comp.check()
    assert list(checked.unusable) == ["m1"]
    assert checked.excluded["upside_down"].startswith("wrong-class: ")
    assert checked.unknown_folds == ["upside_down"]
    shown = cli("check").stdout
    assert "docs/findings.md#wrong-class" in shown and "m1.parquet is damaged" in shown


def test_add_says_what_cannot_be_checked_among_few_models():
    team = Team()
    spots = [team.comp.add(their_file(team.data, f"n{n}", n)).blind_spots for n in range(3)]
    assert "one model" in spots[0] and "two models" in spots[1] and not spots[2]
