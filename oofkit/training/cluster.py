"""Whole models as tasks for Dask. Workers need no shared disk, and get the data only once."""

import asyncio
import os
import pickle
import secrets
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle

from oofkit import threads
from oofkit.arrays import Floats
from oofkit.errors import OofkitError
from oofkit.progress import note
from oofkit.store import Artifact, Meta, sealed
from oofkit.training.job import Job, make
from oofkit.training.recipe import Budget
from oofkit.training.results import Trained
from oofkit.training.shelf import Shelf

try:
    import distributed
except ModuleNotFoundError as error:
    raise OofkitError("A cluster needs Dask. Install it with `pip install distributed`.") from error

_ANSWER_SECONDS = 4


@contextmanager
def connect(cluster: Any) -> Iterator["Cluster"]:
    """``cluster`` is a scheduler's address, or a client, which is left open."""
    with ExitStack() as stack:
        client = stack.enter_context(_client(cluster)) if isinstance(cluster, str) else cluster
        if not isinstance(client, distributed.Client):
            raise OofkitError("`cluster` is the address of a Dask scheduler, or a Dask Client.")
        link = Cluster(client)
        stack.callback(link.close)
        if not link.slots:
            note("The cluster has no workers yet. Waiting for one.")
        yield link


def _client(address: str) -> Any:
    try:
        with ThreadPoolExecutor(1) as pool:  # a notebook's own thread has a running event loop
            pool.submit(asyncio.run, _greet(address)).result()
        return distributed.Client(address, timeout=_ANSWER_SECONDS, set_as_default=False)
    except Exception as error:  # what another kind of server answers can raise anything
        raise OofkitError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://10.0.0.5:8786."
        ) from error


async def _greet(address: str) -> None:
    """A client would wait for ever at a port that is open and silent, such as a dead tunnel's."""
    secure = distributed.Security().get_connection_args("client")
    comm = await asyncio.wait_for(distributed.comm.connect(address, **secure), _ANSWER_SECONDS)
    await comm.close()


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._cargo: set[str] = set()
        self._futures: set[Any] = set()
        self._tag = f"oofkit/{secrets.token_hex(4)}/{client.id}"
        for name in _abandoned(client):
            with suppress(ValueError):  # another client was quicker
                client.unregister_worker_plugin(name)

    @property
    def slots(self) -> int:
        """How many models can be trained at once."""
        return sum(self._client.nthreads().values())

    def submit(self, job: Job, deadline: float | None = None) -> Any:
        recipe, name = job.recipe, f"{self._tag}/{job.data_key or secrets.token_hex(8)}"
        if name not in self._cargo:
            rows = job.data
            if recipe.X is not None:  # only the competition's columns that are among the user's
                shared = [column for column in rows.X if column in getattr(recipe.X, "columns", ())]
                rows = replace(rows, X=rows.X[shared], X_test=rows.X_test[shared])
            self._client.register_plugin(_Cargo((rows, recipe.X, recipe.X_test)), name=name)
            self._cargo.add(name)
        order = _pickled(job, (replace(recipe, X=None, X_test=None), job.metric))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # weights, or outside rows
            key = f"oofkit-{secrets.token_hex(8)}"
            future = self._client.submit(_train, name, order, deadline, key=key)
        self._futures.add(future)
        return future

    def first_done(self, futures: Iterable[Any], timeout: float) -> set[Any]:
        """Those that have ended, once any has or the time is up."""
        waiting, end = list(futures), time.monotonic() + timeout
        while not (done := {f for f in waiting if f.done()}) and time.monotonic() < end:
            time.sleep(0.01)
        return done

    def receive(self, job: Job, future: Any) -> Trained:
        """Store a finished task's model, with its fitted models under this installation's seal."""
        try:
            made: _Made = future.result()
        except OofkitError:
            raise
        except distributed.KilledWorker as error:
            raise OofkitError(
                f"Every worker that tried {job.name} died, most likely for lack of memory. Give "
                "the workers more, or make the model smaller."
            ) from error
        except Exception as error:
            raise OofkitError(
                f"The cluster could not train {job.name} ({error!r}). Check that it is still "
                "running, and that its workers have the same libraries and code as this machine."
            ) from error
        finally:
            self._futures.discard(future)
            future.release()
        for name, payload in made.models.items():
            sealed.write_bytes(job.checkpoints / Path(name).name, payload)
        return job.publish(
            Artifact(job.data.folds, made.oof, made.test, made.meta), made.importances
        )

    def close(self) -> None:
        """Leave nothing behind on a cluster that is still there."""
        if self._client.status != "running":
            return
        with suppress(OSError):
            self._client.cancel(list(self._futures))
            for name in self._cargo:
                self._client.unregister_worker_plugin(name)


class _Cargo(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands a plugin to each worker once, to those that join later too. Scattered
    data would be lost with its worker, and copies of it dropped between tasks."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def _abandoned(client: Any) -> list[str]:
    """The data of clients that were killed, which would fill the workers' memory."""
    # A lambda travels by value, so the scheduler needs no oofkit.
    plugins, clients = client.run_on_scheduler(
        lambda dask_scheduler: (list(dask_scheduler.worker_plugins), list(dask_scheduler.clients))
    )
    ours = (name for name in plugins if name.startswith("oofkit/"))
    return [name for name in ours if not any(f"/{id}/" in name for id in clients)]


@dataclass(frozen=True)
class _Made:
    oof: Floats
    test: Floats
    meta: Meta
    importances: dict[str, float]
    models: dict[str, bytes]


def _pickled(job: Job, value: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise OofkitError(f"{job.name} cannot be sent to a cluster: {error}.") from error


def _train(cargo: str, order: bytes, deadline: float | None) -> _Made:
    data, X, X_test = distributed.get_worker().plugins[cargo].contents
    recipe, metric = pickle.loads(order)
    # Dask gives a task one thread, unless the worker was started with a number of its own.
    budget = Budget(threads.budget() if os.environ.get("OOFKIT_THREADS") else 1, deadline)
    with tempfile.TemporaryDirectory() as folder:
        shelf = Shelf(Path(folder), recipe.keep_models)
        recipe = replace(recipe, X=X, X_test=X_test)
        artifact, importances = make(recipe, data, metric, budget, shelf, "model")
        models = {p.name: sealed.read_bytes(p, trust=True) for p in Path(folder).glob("*.model")}
    return _Made(artifact.oof, artifact.test, artifact.meta, importances, models)
