"""Plant faults in libraries of honest models, and see what `add` and `combine` make of them.

    OOFKIT_TEST_DATA=DIR python benchmarks/vetting.py [--sets adult,telco] [--repeats 1] [--no-peer]

Each trial spoils one random member, or four at once, and gives it to `add` as a stranger's arrays.
Errors are on the test set, and relative to the default ensemble of the trial's honest members. A
fault counts as harmful where, with vetting overruled, it raises that error by more than 0.5%.
All six sets take several minutes; with --keep FOLDER, a later run reuses the finished ones.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import faults
import numpy as np
import pandas as pd
import scored
from sklearn.linear_model import LogisticRegression, RidgeCV

import oofkit
from oofkit.progress import log

HARM = 0.005
SEVERAL = "four faults at once"


class Bench:
    def __init__(self, name, folder, peer):
        self.library, self.peer = faults.Library(name), peer
        # The wine library is of values, and deciding its classes would only add noise.
        self.metric = "rmse" if name == "wine" else scored.METRICS[name]
        self.comp = oofkit.init(scored.folder(name) / "data", path=folder, metric=self.metric)
        for name, *parts in zip(
            self.library.names, self.library.oof, self.library.test, strict=True
        ):
            self.comp.add(name, oof=parts[0], test=parts[1])
        self.clean = {}

    def error(self, pred):
        return scored.error(self.metric, self.library.y_test, pred)

    def combine(self, names, **options):
        combined = self.comp.combine(names, **options)
        pred = self.comp.store.read(self.comp.store.find(combined.name)).test
        self.comp.store.remove(combined.name)
        return self.error(pred), set(combined.excluded)

    def plain_stacker(self, honest, spoiled):
        """scikit-learn's default final estimators, on whatever has the right shape."""
        library = self.library
        parts = [(library.oof[i], library.test[i]) for i in honest]
        parts += [(np.asarray(a), b) for a, b in spoiled if np.shape(a) == parts[0][0].shape]
        A, B = (np.hstack(side) for side in zip(*parts, strict=True))
        with warnings.catch_warnings(action="ignore"):
            if not library.classifies:
                return self.error(RidgeCV().fit(A, library.y).predict(B))
            model = LogisticRegression().fit(A, library.y)
        return self.error(model.predict_proba(B)[:, -library.width :])

    def trial(self, kinds, order, rng):
        """Spoil the first members of ``order``. The next ones may lend their test columns."""
        library = self.library
        honest = tuple(sorted(order[2 * len(kinds) :]))
        names = [library.names[i] for i in honest]
        members = (
            faults.Member(library, library.oof[v], library.test[v], library.test[o], honest[0], rng)
            for v, o in zip(order, order[len(kinds) : 2 * len(kinds)], strict=False)
        )
        spoiled = [faults.FAULTS[kind](m) for kind, m in zip(kinds, members, strict=True)]
        if any(parts is None for parts in spoiled):
            return None
        if honest not in self.clean:
            self.clean[honest] = self.combine(names, keep=names)[0]
        planted = [name for n, parts in enumerate(spoiled) for name in self.add(f"x{n}", *parts)]
        error, excluded = self.combine(names + planted)
        unvetted = self.combine(names + planted, keep=["*"])[0] if excluded else error
        for name in planted:
            self.comp.store.remove(name)
        caught = len(kinds) - len(set(planted) - excluded)
        plain = self.plain_stacker(honest, spoiled) if self.peer else np.nan
        errors = np.array([error, unvetted, plain]) / self.clean[honest] - 1
        return {
            "set": library.name,
            "fault": kinds[0] if len(kinds) == 1 else SEVERAL,
            "planted": len(kinds),
            "caught": caught,
            "honest": len(names),
            "wronged": len(excluded & set(names)),
            **dict(zip(["oofkit", "unvetted", "sklearn"], errors, strict=True)),
            "kinds": ", ".join(kinds),
        }

    def add(self, name, oof, test):
        try:
            return self.comp.add(name, oof=oof, test=test).names
        except oofkit.OofkitError:
            return []


def trials(name, repeats, peer, seed):
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(name, Path(folder), peer)
        orders = [rng.permutation(20) for _ in range(4 * repeats)]  # few, to reuse the baselines
        rows = [
            bench.trial([kind], orders[rng.integers(len(orders))], rng)
            for kind in list(faults.FAULTS) * repeats
        ]
        rows = [row for row in rows if row]
        possible = sorted({row["fault"] for row in rows})
        return rows + [
            bench.trial(list(rng.choice(possible, 4, replace=False)), order, rng)
            for order in orders
        ]


def report(table):
    single = table.fault != SEVERAL
    table["harmful"] = single & (table.unvetted > HARM)
    table["stopped"] = table.harmful & (table.caught == 1)
    print("| fault | caught | harmful ones caught | oofkit, worst | unvetted | scikit-learn |")
    print("|---|---|---|---|---|---|")
    for fault, part in table.groupby("fault", sort=False):
        harmful = f"{part.stopped.sum()}/{part.harmful.sum()}" if part.harmful.any() else "-"
        worst = " | ".join(f"{part[c].max():+.1%}" for c in ("oofkit", "unvetted", "sklearn"))
        print(f"| {fault} | {part.caught.sum()}/{part.planted.sum()} | {harmful} | {worst} |")
    print(f"\nHarmful single faults caught: {table.stopped.sum()} of {table.harmful.sum()}")
    print(f"Honest members excluded: {table.wronged.sum()} of {table.honest.sum()}")
    print(f"Trials within 0.5%: {(table.oofkit <= HARM).sum()} of {len(table)}")
    means = table[["oofkit", "unvetted", "sklearn"]].agg(["mean", "median"])
    print(means.map("{:+.2%}".format))
    print(table[table.oofkit > HARM][["set", "kinds", "caught", "oofkit"]].to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--sets", default=",".join(scored.METRICS))
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peer", action="store_true", help="skip scikit-learn's stacker")
    parser.add_argument("--keep", type=Path, help="a folder in which finished sets are remembered")
    args = parser.parse_args()
    log.setLevel("ERROR")
    parts = []
    for name in args.sets.split(","):
        saved = args.keep and args.keep / f"{name}.csv"
        if saved and saved.exists():
            parts.append(pd.read_csv(saved))
            continue
        parts.append(pd.DataFrame(trials(name, args.repeats, not args.no_peer, args.seed)))
        if saved:
            saved.parent.mkdir(exist_ok=True)
            parts[-1].to_csv(saved, index=False)
    report(pd.concat(parts, ignore_index=True))
