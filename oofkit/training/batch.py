"""Running jobs here or on a cluster, where one that fails does not stop the others."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from oofkit.errors import OofkitError
from oofkit.progress import note
from oofkit.training.job import Job
from oofkit.training.results import Batch, Trained, Unfinished

_Ending: TypeAlias = tuple[Job, Callable[[], Trained | Unfinished]]


def run_all(jobs: Sequence[Job], fold: int | None, force: bool, cluster: Any) -> Batch:
    """The error of a job that runs alone is raised."""
    if cluster is not None and fold is not None:
        raise OofkitError("A cluster trains whole models, so it takes no --fold. Use one of them.")
    done: dict[str, Trained | Unfinished] = {}
    failed = {}
    for job in jobs:
        if force:
            job.forget(fold)
        elif found := job.unchanged():
            done[job.name] = found
    todo = [job for job in jobs if job.name not in done]
    for job, finish in _here(todo, fold) if cluster is None else _there(todo, cluster):
        try:
            done[job.name] = finish()
        except OofkitError as error:
            if len(jobs) == 1:
                raise
            failed[job.name] = str(error)
        if left := len(jobs) - len(done) - len(failed):
            note(f"{job.name} {'is done' if job.name in done else 'failed'}, {left} to go.")
    return Batch([done[job.name] for job in jobs if job.name in done], failed)


def _here(jobs: Sequence[Job], fold: int | None) -> Iterator[_Ending]:
    for job in jobs:
        yield job, job.run if fold is None else partial(job.run_fold, fold)


def _there(jobs: Sequence[Job], address: Any) -> Iterator[_Ending]:
    from oofkit.training.cluster import connect

    if not jobs:
        return
    with connect(address) as cluster:
        waiting = {cluster.submit(job): job for job in jobs}
        while waiting:
            for future in cluster.first_done(waiting, timeout=1.0):
                job = waiting.pop(future)
                yield job, partial(cluster.receive, job, future)
