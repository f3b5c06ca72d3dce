"""Teammates as separate processes, some of which are killed."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import oofkit
from oofkit.store import Store
from oofkit.store.model_file import read_model
from tests import synthetic
from tests.example import write_data
from tests.sharing.processes import ROUNDS
from tests.sharing.team import Team, hashes, remote_files, shuffled

pytestmark = pytest.mark.slow
JOBS = "tests.sharing.processes"


def start(folder, module, *args):
    scratch = str(Path.cwd())  # a killed process leaves its temporary files behind
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": scratch}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", module, *map(str, args)]
    return subprocess.Popen(command, cwd=folder, env=env, encoding="utf-8", **pipes)


def run(folder, module, *args, succeeds=True):
    with start(folder, module, *args) as process:
        out, err = process.communicate(timeout=300)
    assert (process.returncode == 0) == succeeds, err
    return out if succeeds else " ".join(err.split())


def test_three_teammates_train_and_a_fourth_combines_their_files_alone():
    seeds = {"ana": 914_700_011, "ben": 914_700_022, "cleo": 914_700_033}
    for name in seeds:
        write_data(Path(name, "data"))
    theirs = Path("cleo/data/train.csv")
    shuffled(pd.read_csv(theirs)).to_csv(theirs, index=False)
    run("ana", "oofkit", "init", "data", "--metric", "auc", "--seed", 914_700_000)
    store = Path("dan/artifacts")
    (store / "models").mkdir(parents=True)
    folds = Path(shutil.copy("ana/artifacts/folds.parquet", store)).resolve()
    for name, seed in seeds.items():
        if name != "ana":
            run(name, "oofkit", "init", "data", "--folds-from", folds)
        run(name, JOBS, "train", name, seed)
        shutil.copy(f"{name}/artifacts/models/{name}.parquet", store / "models")

    for path in store.rglob("*.parquet"):
        metadata = str(pq.read_metadata(path).metadata)
        assert b"9147000" not in path.read_bytes() and "random_state" not in metadata
    combined = json.loads(run("dan", "oofkit", "combine", "--json"))
    assert set(combined["weights"]) == set(seeds) and not combined["excluded"]
    run("dan", "oofkit", "submission")
    submission = pd.read_csv("dan/submission.csv")
    assert submission.id.equals(pd.read_csv("ana/data/sample_submission.csv").id)
    assert submission.target.corr(pd.read_csv("ana/data/test.csv").age) > 0.7

    bens = store / "models/ben.parquet"
    table = pq.read_table(bens).replace_schema_metadata(pq.read_metadata(bens).metadata)
    pq.write_table(table.take(shuffled(pd.Series(range(len(table)))).to_numpy()), bens)
    dan = oofkit.load("dan")
    dan.submission(dan.combine(), "again.csv")
    assert Path("again.csv").read_bytes() == Path("dan/submission.csv").read_bytes()

    oofkit.init(write_data(Path("eve/data")), path="eve", metric="auc", seed=1).train("linear")
    other = Path("eve/artifacts/models/linear.parquet").resolve()
    assert "made on other folds" in run("dan", "oofkit", "add", other, succeeds=False)


def test_eight_processes_share_one_store_and_three_are_killed_as_they_write():
    comp = oofkit.init(write_data(), metric="auc")
    comp.train("linear")
    comp.push("shared")
    teammate = oofkit.init("data", path="ben", metric="auc")
    teammate.train("knn")
    teammate.push("shared")
    deaths = [("os.link", 3), ("os.rename", 3), ("os.remove", 5)]
    endings = [("--die-at", *death) for death in deaths] + [()] * 5
    with ExitStack() as stack:
        workers = [
            stack.enter_context(start(".", JOBS, "work", seed, *ending))
            for seed, ending in enumerate(endings)
        ]
        for worker in workers:
            stack.callback(worker.kill)
            worker.stdout.readline()
        for worker in workers:
            print(file=worker.stdin, flush=True)
        outputs = [worker.communicate(timeout=300) for worker in workers]

    assert not [err for _, err in outputs if "Traceback" in err]
    assert [worker.returncode == 0 for worker in workers] == [False] * 3 + [True] * 5
    stored = {hash for out, _ in outputs for line in out.splitlines() for hash in json.loads(line)}
    assert len(stored) > 5 * 2 * ROUNDS

    def whole(folder):
        paths = Path(folder, "models").glob("*.parquet")
        return {read_model(path, comp.folds, thorough=True).meta.hash for path in paths}

    assert whole("artifacts") >= stored | hashes(teammate.store)
    assert comp.push("shared").ok and whole("shared") >= hashes(comp.store)


@pytest.mark.parametrize("url", ["folder", "s3"], indirect=True)
def test_a_killed_push_or_pull_is_finished_by_the_next(url):
    ana = Team(folder="ana")
    for seed in range(20):
        ana.store.save(f"m{seed}", synthetic.member(ana.data, seed=seed))
    # Each transfer begins with a scratch folder, so three others are under way at the twelfth.
    death = "--die-at", "tempfile.mkdtemp", 12
    assert "Error" not in run("ana", JOBS, "push", url, *death, succeeds=False)
    assert 0 < len(ana.comp.push(url).moved) < 20
    assert sum(key.endswith(".parquet") for key in remote_files(url)) == 21

    assert "Error" not in run(".", JOBS, "pull", url, *death, succeeds=False)
    assert 0 < len(hashes(Store(Path("artifacts")))) < 20
    assert oofkit.pull(url).ok
    assert hashes(Store(Path("artifacts"))) == hashes(ana.store)
    assert len(list(Path("artifacts/models").glob("*.parquet"))) == 20


def test_a_thousand_mutated_files_are_refused_or_read_as_they_say():
    counts = json.loads(run(".", "tests.sharing.mutations", 0, 1000))
    assert set(counts) == {"refused", "read"} and sum(counts.values()) == 1000
