"""A real scheduler and real workers on the loopback address, each in a folder of its own."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import Ridge

import oofkit
from oofkit import OofkitError
from tests.example import write_data
from tests.training.kit import WITH_TESTS, Logged, fits, fitters, wait_until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
slow = pytest.mark.slow


class Servers:
    def __init__(self, folders):
        self._folders, self.processes = folders, {}
        file = folders.mktemp("address") / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self):
        self._start("worker", self.address, "--nthreads", "1", "--no-nanny")

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def _start(self, role, *args):
        folder = self._folders.mktemp(role)
        env = os.environ | WITH_TESTS | {"OOFKIT_HOME": str(folder)}
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *args, *LOOPBACK]
        process = subprocess.Popen(command, cwd=folder, env=env)
        self.processes[process.pid] = process
        return process


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    pytest.importorskip("distributed")
    started = Servers(tmp_path_factory)
    for _ in range(2):
        started.add_worker()
    yield started
    started.close()


@pytest.fixture
def client(servers):
    import distributed

    with distributed.Client(servers.address, set_as_default=False) as connected:
        connected.wait_for_workers(2, timeout=120)
        yield connected


@pytest.fixture
def comp():
    return oofkit.init(write_data(), metric="auc")


def ages(comp):
    return {"X": comp.data.X[["age"]], "X_test": comp.data.X_test[["age"]]}


def slow_models(pause=0.2):
    return {f"m{k}": Logged(1000.0 * k + 1, pause, str(Path("fits").resolve())) for k in range(4)}


def cargo(client):
    """The data that the workers hold, with how many hold each."""
    names = client.run(lambda dask_worker: [n for n in dask_worker.plugins if "oofkit" in n])
    return [name for held in names.values() for name in held]


@slow
def test_models_equal_the_local_ones_and_predict_here(comp, servers, client, cli, monkeypatch):
    monkeypatch.setenv("OOFKIT_THREADS", "1")  # as on the workers
    presets = ["lgbm", "xgb", "linear"]
    done = cli("train", *presets, "--cluster", servers.address, "--json")
    there = [model["hash"] for model in json.loads(done.stdout)["models"]]
    for name, hash in zip(presets, there, strict=True):
        assert comp.train(name).reused
        comp.submission(name)
        comp.predict("data/test.csv", name, "again.csv")
        assert Path("again.csv").read_bytes() == Path("submission.csv").read_bytes()
        assert comp.train(name, force=True).hash == hash


@slow
def test_a_client_is_left_open_and_clean_and_a_failure_stops_no_other(comp, client, monkeypatch):
    sent, register = [], client.register_plugin
    monkeypatch.setattr(client, "register_plugin", lambda *a, **k: sent.append(register(*a, **k)))
    models = {"a": LGBMClassifier(n_estimators=5), "text": Ridge(), "b": "linear"}
    batch = comp.train_many(models, cluster=client)
    assert [model.name for model in batch.models] == ["a", "b"]
    assert "Ridge failed in fold 0" in batch.failed["text"]
    assert (len(sent), cargo(client)) == (1, [])


@slow
def test_with_a_worker_killed_the_run_still_finishes(comp, servers, client):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(comp.train_many, slow_models(), cluster=client, **ages(comp))
        wait_until(fitters)
        servers.processes[fitters()[0]].kill()
        servers.add_worker()
    batch = running.result()
    assert fits() > 20
    local = comp.train_many(slow_models(0), force=True, **ages(comp))
    assert [model.hash for model in batch.models] == [model.hash for model in local.models]


@slow
def test_with_the_client_killed_the_next_run_goes_on(comp, servers, client):
    program = (
        "import oofkit; from tests.training.test_cluster import *; comp = oofkit.load(); "
        f"comp.train_many(slow_models(), cluster={servers.address!r}, **ages(comp))"
    )
    process = subprocess.Popen([sys.executable, "-c", program], env=os.environ | WITH_TESTS)
    wait_until(lambda: list(comp.store.local.glob("models/*/*.key")))
    process.kill()
    process.wait()
    assert cargo(client)
    batch = comp.train_many(slow_models(), cluster=client, **ages(comp))
    assert len(batch.models) == 4
    assert {model.reused for model in batch.models} == {True, False}
    assert not cargo(client)


@slow
def test_the_loss_of_the_scheduler_is_reported(comp, servers, client):
    client.close()
    with ThreadPoolExecutor() as pool:
        model = slow_models(pause=1)["m0"]
        running = pool.submit(comp.train, "m", model, cluster=servers.address, **ages(comp))
        wait_until(fitters)
        servers.scheduler.kill()
    with pytest.raises(OofkitError, match="Check that it is still running"):
        running.result()


@slow
@pytest.mark.parametrize("listens", [False, True])
def test_an_address_that_does_not_answer(comp, cli, listens):
    pytest.importorskip("distributed")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = cli("train", "linear", "--cluster", address)
    assert done.returncode == 1
    assert f"No Dask scheduler answers at {address}" in done.stderr


def test_without_dask_the_message_says_what_to_install(comp, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "oofkit.training.cluster", raising=False)
    with pytest.raises(OofkitError, match="pip install distributed"):
        comp.train("linear", cluster="never used")
