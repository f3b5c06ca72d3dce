"""The jobs of ``test_processes.py``: ``python -m tests.sharing.processes JOB ...``."""

import json
import sys
from itertools import count
from pathlib import Path

import numpy as np
import psutil

import oofkit

ROUNDS = 3


def die_at(event, number):
    """Kill this process outright, just before it raises an audit event for the n-th time."""
    seen, process = count(1), psutil.Process()
    sys.addaudithook(lambda name, _: name == event and next(seen) == number and process.kill())


def train(name, seed):
    """A model with a seed of its own, both on the estimator and nested in a step."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import QuantileTransformer

    comp, seed = oofkit.load(), int(seed)
    model = make_pipeline(
        QuantileTransformer(n_quantiles=20, random_state=seed + 1),
        ExtraTreesClassifier(5, min_samples_leaf=10, random_state=seed),
    )
    X, X_test = (frame[["age", "income"]] for frame in (comp.data.X, comp.data.X_test))
    return comp.train(name, model, X=X, X_test=X_test)


def work(seed):
    """Use every verb, with names that the others use too. Print each model once it is stored."""
    rng, comp = np.random.default_rng(int(seed)), oofkit.load()

    def add():
        odds = ((X.age.to_numpy() - 50) / 12 for X in (comp.data.X, comp.data.X_test))
        oof, test = (1 / (1 + np.exp(rng.normal(-part, 0.5))) for part in odds)
        return [model.hash for model in comp.add("public", oof=oof, test=test).added]

    def combine():
        combined = comp.combine(method="mean")
        comp.submission(combined, f"submission-{seed}.csv")
        return [combined.hash]

    def read():
        assert comp.check().unusable == {} and len(comp.leaderboard())

    def exchange():
        assert comp.push("shared").ok and comp.pull("shared").ok

    steps = [add, combine, read, exchange, lambda: [train("trees", rng.integers(2**30)).hash]]
    print("[]", flush=True)
    sys.stdin.readline()  # all start together
    for _ in range(ROUNDS):
        for step in rng.permutation(steps):
            print(json.dumps(step() or []), flush=True)


def push(url):
    oofkit.load().push(url)


def pull(url):
    oofkit.pull(url, Path("artifacts"))


if __name__ == "__main__":
    job, *arguments = sys.argv[1:]
    if "--die-at" in arguments:
        *arguments, _, event, number = arguments
        die_at(event, int(number))
    {"train": train, "work": work, "push": push, "pull": pull}[job](*arguments)
