"""Whole runs, in real worker processes."""

import json
import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pandas as pd
import psutil
import pytest

import oofkit
from oofkit.portfolio.candidates import BUILT_IN
from tests.example import example, write_data


def only(**candidates):
    """A list with just these candidates."""
    off = dict.fromkeys(tomllib.loads(BUILT_IN.read_text())["candidates"], "'et', promise = 0")
    on = {name: f"{entry}, always = true" for name, entry in candidates.items()}
    lines = (f"{name} = {{ preset = {entry} }}" for name, entry in (off | on).items())
    Path("own.toml").write_text("\n".join(["[candidates]", *lines]))
    return "own.toml"


def test_a_run_builds_on_the_store_skips_a_failure_and_is_not_repeated():
    comp = example()
    own = only(near="'knn'", broken="'svm', params = { C = -1 }")
    first = comp.run(candidates=own)
    assert first.trained == ["run_near"]
    assert "'C' parameter" in first.skipped["run_broken"]
    assert set(first.ensemble.weights) == {"linear", "tree", "run_near"}
    assert pd.read_csv("submission.csv").id.tolist() == list(range(600, 800))

    second = comp.run(candidates=only(near="'knn'"))
    assert second.trained == []
    assert second.ensemble.hash == first.ensemble.hash


@pytest.mark.slow
def test_a_changed_candidate_is_trained_again():
    comp = oofkit.init(write_data())
    first = comp.run(candidates=only(mine="'svm'"))
    second = comp.run(candidates=only(mine="'svm', params = { C = 0.1 }"))
    assert second.trained == ["run_mine"]
    assert second.score != first.score


def test_too_short_a_limit_names_one_that_would_do(cli):
    comp = oofkit.init(write_data())
    with pytest.raises(oofkit.OofkitError, match=r"No model could finish.*--time-limit \d+"):
        comp.run(0.1)
    assert not Path("submission.csv").exists()


@pytest.mark.parametrize("seconds", [0, -5, float("nan"), float("inf")])
def test_a_senseless_limit_is_refused(seconds):
    with pytest.raises(oofkit.OofkitError, match="Give a number of seconds"):
        oofkit.init(write_data()).run(seconds)


def started():
    """A long run, once it has written its first submission."""
    command = [sys.executable, "-m", "oofkit", "run", write_data(), "--time-limit=900", "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    while not Path("submission.csv").exists():
        assert process.poll() is None
        time.sleep(0.1)
    return process


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows sends Ctrl-C to the whole console")
def test_ctrl_c_keeps_the_best_so_far(cli):
    with started() as process:
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert result["interrupted"]
    assert result["trained"]
    assert cli("check", "submission.csv").returncode == 0


@pytest.mark.slow
def test_a_killed_run_leaves_no_worker_and_the_next_goes_on():
    with started() as process:
        workers = psutil.Process(process.pid).children()
        process.kill()
    deadline = time.time() + 60
    while any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers):
        assert time.time() < deadline
        time.sleep(0.2)
    comp = oofkit.load()
    before = {name for name in comp.leaderboard().index if name.startswith("run_")}
    finished = comp.run(15)
    assert before <= set(finished.ensemble.weights)
    assert not before & set(finished.trained)


@pytest.mark.slow
def test_a_run_on_a_cluster_equals_a_local_one():
    distributed = pytest.importorskip("distributed")
    own, data = only(near="'knn'", trees="'lgbm'"), write_data()
    here = oofkit.init(data, path="here").run(candidates=own)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        comp = oofkit.init(data, path="there")
        there = comp.run(candidates=own, cluster=cluster.scheduler_address)
    assert sorted(there.trained) == ["run_near", "run_trees"]
    assert there.score == pytest.approx(here.score, abs=1e-9)
