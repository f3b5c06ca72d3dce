"""Twenty models on one and on two one-thread Dask workers, on the loopback address.

    python benchmarks/cluster.py [--rows 30000] [--rounds 60]

The overhead of a task is the time on one worker, less the time that the models themselves report.
"""

import argparse
import logging
import tempfile
import time
from collections import Counter
from contextlib import chdir

import distributed
from distributed.comm.tcp import TCP
from lightgbm import LGBMClassifier
from training import start

MODELS = 20


def count_bytes(scheduler):
    """The client and the scheduler are in this process, so their writes can be counted here."""
    sent, write = Counter(), TCP.write

    async def counted(comm, *args, **options):
        size = await write(comm, *args, **options)
        sent["client" if comm.peer_address == scheduler else "scheduler"] += size
        return size

    TCP.write = counted
    return sent


def measure(comp, cluster, workers, rounds, sent):
    cluster.scale(workers)
    with distributed.Client(cluster) as client:
        client.wait_for_workers(workers)
        warm_up = {f"w{k}": LGBMClassifier(n_estimators=k + 1) for k in range(4)}
        comp.train_many(warm_up, cluster=client, force=True)
        models = {f"m{k}": LGBMClassifier(n_estimators=rounds, reg_lambda=k) for k in range(MODELS)}
        sent.clear()
        began = time.perf_counter()
        batch = comp.train_many(models, cluster=client, force=True)
        seconds = time.perf_counter() - began
    overhead = (workers * seconds - sum(model.seconds for model in batch.models)) / MODELS
    megabytes = " | ".join(f"{sent[who] / 1e6:.1f}" for who in ("client", "scheduler"))
    print(f"| {workers} | {seconds:.1f} | {overhead:.3f} | {megabytes} |")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=60)
    args = parser.parse_args()
    logging.getLogger("oofkit").disabled = True
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        distributed.LocalCluster(n_workers=1, **options) as cluster,
    ):
        comp, sent = start(args.rows), count_bytes(cluster.scheduler_address)
        print("| workers | seconds | overhead a task, s | MB from client | MB from scheduler |")
        print("|---|---|---|---|---|")
        one, two = (measure(comp, cluster, n, args.rounds, sent) for n in (1, 2))
        table = sum(X.memory_usage().sum() for X in (comp.data.X, comp.data.X_test))
        saved = sum(path.stat().st_size for path in comp.store.path.rglob("*") if path.is_file())
        print(f"\nSpeed-up {one / two:.2f}. The table has {table / 1e6:.1f} MB in memory.")
        print(f"The store has {saved / 1e6:.1f} MB, with the fitted models.")


if __name__ == "__main__":
    main()
