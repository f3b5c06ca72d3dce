"""``push`` and ``pull`` on a folder, on S3, and on storage that only fsspec knows."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fsspec.implementations.local import LocalFileSystem

import oofkit
from oofkit import OofkitError
from oofkit.competition import load
from oofkit.sharing.remote import Remote
from oofkit.store import Store
from tests import synthetic
from tests.sharing.team import Team, hashes, remote_files, storage


def test_a_first_pull_brings_the_folds_and_later_calls_move_only_what_is_missing(url, monkeypatch):
    ana = Team(members=2, folder="ana")
    (ana.store.local / "models").mkdir(parents=True)
    (ana.store.local / "models" / "seed.parquet").write_text("private")
    assert ana.comp.push(url).moved == ["m0", "m1"]
    assert [name.split(".")[0] for name in remote_files(url)] == ["folds", "models/m0", "models/m1"]
    first = oofkit.pull(url, "ben/artifacts")
    assert (first.folds, first.moved) == (True, ["m0", "m1"])

    ana.store.save("new [1]", synthetic.member(ana.data, seed=7))
    moved = []

    def watched(real):
        def method(*args, **options):
            moved.append(str(args[1:]))
            return real(*args, **options)

        return method

    for name in "upload", "download":
        monkeypatch.setattr(Remote, name, watched(getattr(Remote, name)))
    assert ana.comp.push(url).moved == load("ben").pull(url).moved == ["new [1]"]
    assert sum("models/" in call for call in moved) == 2
    assert hashes(load("ben").store) == hashes(ana.store)


@pytest.mark.parametrize(
    "url", ["folder", pytest.param("s3", marks=pytest.mark.slow)], indirect=True
)
def test_different_models_of_one_name_are_all_kept_when_pushed_at_once(url):
    teams = [Team(folder=f"t{n}") for n in range(4)]
    for n, team in enumerate(teams):
        team.store.save("lgbm", synthetic.member(team.data, seed=n, author=f"t{n}"))
    own = [team.store.find("lgbm").meta.hash for team in teams]
    with ThreadPoolExecutor(4) as pool:
        assert all(result.ok for result in pool.map(lambda team: team.comp.push(url), teams))
        assert all(result.ok for result in pool.map(lambda team: team.comp.pull(url), teams))
    for team, hash in zip(teams, own, strict=True):
        assert hashes(team.store) == set(own)
        assert team.store.find("lgbm").meta.hash == hash


def test_other_folds_or_data_never_replace_the_teams(url):
    ana = Team(members=1, folder="ana")
    ana.comp.push(url)
    before = remote_files(url)
    rolled = replace(ana.data, folds=replace(ana.folds, fold=np.roll(ana.folds.fold, 1)))
    for name, data in {"other folds": rolled, "other data": synthetic.dataset(seed=1)}.items():
        synthetic.store(Path(name), data, 1)
        for verb in load(name).push, load(name).pull:
            with pytest.raises(OofkitError, match=name):
                verb(url)
        # What happens when both find the remote empty, and the other one is a moment faster.
        Remote(url).upload(load(name).store.folds_path, "folds.parquet")
    assert remote_files(url) == before
    assert ana.comp.pull(url).present == 1


@pytest.mark.parametrize("cut", [False, True], ids=["flipped bit", "cut short"])
def test_a_corrupted_remote_file_is_named_and_not_taken(url, cut, cli):
    ana = Team(members=3, folder="ana")
    ana.comp.push(url)
    fs, _ = storage(url)
    key, path = list(remote_files(url).items())[2]
    content = bytearray(fs.cat_file(path))
    content[len(content) // 3] ^= 1
    fs.pipe_file(path, bytes(content[:2000] if cut else content))
    run = cli("pull", url, "--json")
    result = json.loads(run.stdout)
    assert (run.returncode, result["moved"], list(result["refused"])) == (1, ["m0", "m2"], [key])
    assert f"Delete {key}" in result["refused"][key]
    if not cut:
        fs.rm_file(path)
    assert ana.comp.push(url).moved == ["m1"]
    assert cli("pull", url).returncode == 0
    assert hashes(Store(Path("artifacts"))) == hashes(ana.store)


def test_a_file_under_another_models_hash_is_not_taken(url):
    ana = Team(members=2, folder="ana")
    ana.comp.push(url)
    fs, _ = storage(url)
    _, first, second = remote_files(url).values()
    fs.pipe_file(second, fs.cat_file(first))
    (reason,) = oofkit.pull(url).refused.values()
    assert "another model than its name says" in reason


@pytest.mark.parametrize("method", ["put_file", "get_file"])
def test_a_lost_connection_is_one_message_and_the_next_call_finishes(url, method, monkeypatch):
    ana = Team(members=8, folder="ana")
    connect, calls = Remote.__init__, []

    def flaky(self, url):
        connect(self, url)
        real = getattr(self._fs, method)

        def move(*paths, **options):
            calls.append(paths)
            if len(calls) > 5:
                raise ConnectionResetError("Connection reset")
            return real(*paths, **options)

        setattr(self._fs, method, move)

    with monkeypatch.context() as patch, pytest.raises(OofkitError, match="Connection reset"):
        patch.setattr(Remote, "__init__", flaky)
        ana.comp.push(url)
        oofkit.pull(url)
    again = ana.comp.push(url), oofkit.pull(url)
    assert 0 < len(again[method == "get_file"].moved) < 8
    assert hashes(Store(Path("artifacts"))) == hashes(ana.store)
    assert len(remote_files(url)) == 9


@pytest.mark.parametrize("fault", [FileNotFoundError, PermissionError])
def test_a_remote_file_that_cannot_be_fetched_blocks_no_other(fault, monkeypatch):
    Team(members=3, folder="ana").comp.push("shared")
    real = LocalFileSystem.get_file

    def get_file(self, source, target):
        if Path(source).name.startswith("m1."):
            raise fault(source)
        real(self, source, target)

    monkeypatch.setattr(LocalFileSystem, "get_file", get_file)
    result = oofkit.pull("shared")
    ((key, reason),) = result.refused.items()
    assert result.moved == ["m0", "m2"] and "m1." in key and "deleted, or you may not" in reason


def test_names_in_a_remote_listing_never_lead_outside_the_store(url, tmp_path):
    ana = Team(members=1, folder="ana")
    ana.comp.push(url)
    fs, root = storage(url)
    hostile = ["..\\..\\up", "C:\\x", "CON", "-rf \x1b[31m", "x" * 200]
    hostile += ["../../up", "a/../../../b"] if url.startswith("s3") else []
    for seed, name in enumerate(hostile):
        entry = ana.store.save("x", synthetic.member(ana.data, seed=9 + seed))
        fs.pipe_file(f"{root}/models/{name}.parquet", entry.path.read_bytes())
    before = set(tmp_path.rglob("*"))
    result = oofkit.pull(url, "deep/er/artifacts")
    assert len(result.moved) == 5 and "\x1b" not in repr(result)
    new = {path.parent for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    assert new == {tmp_path / "deep/er/artifacts", tmp_path / "deep/er/artifacts/models"}


def test_a_teammates_store_can_be_pulled_from_as_it_is():
    ana = Team(members=2, folder="ana")
    ana.store.save("m0", synthetic.member(ana.data, seed=9))
    assert oofkit.pull("ana/artifacts").moved == ["m0", "m1"]
    assert oofkit.pull("ana/artifacts").present == 2


def test_a_damaged_model_of_ours_is_not_sent():
    ana = Team(members=2)
    path = ana.store.find("m0").path
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PARX"))
    result = ana.comp.push("shared")
    assert (result.moved, list(result.refused), result.ok) == (["m1"], ["m0"], False)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("nowhere", "There is no folds.parquet at nowhere"),
        ("nonsense://ana:hunter2@team/comp", "Cannot use nonsense://team/comp"),
    ],
)
def test_a_wrong_address_gets_its_message_and_writes_nothing(url, message, cli):
    run = cli("pull", url)
    assert run.returncode == 1 and message in run.stderr and "hunter2" not in run.stderr
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_listing_of_over_a_thousand_objects(s3):
    ana = Team(members=0, folder="ana", rows=20, test_rows=5)
    for seed in range(1010):
        ana.store.adopt(f"m{seed}", synthetic.member(ana.data, seed=seed))
    assert len(ana.comp.push(s3).moved) == 1010
    assert ana.comp.push(s3).present == 1010
    assert len(oofkit.pull(s3).moved) == 1010
