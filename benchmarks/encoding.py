"""Target encoding of 100 column pairs inside five folds, against scikit-learn's encoder.

    python benchmarks/encoding.py [ROWS]

Each side fits on a fold's training rows, with five inner folds, and encodes the held-out rows.
scikit-learn is given the pairs ready-made as integers, outside the clock, and a fold on each core.
"""

import sys
import time
from itertools import combinations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

import oofkit
from oofkit import threads


def table(rows):
    rng = np.random.default_rng(0)
    levels = np.geomspace(3, 1000, 15).astype(int)
    X = pd.DataFrame({f"c{i}": rng.integers(0, n, rows) for i, n in enumerate(levels)})
    return X, (X.c3 % 3 + X.c9 % 2 + rng.normal(size=rows) > 1.5).to_numpy(int)


def encode(encoder, X, y, train, valid):
    encoder.fit_transform(X.iloc[train], y[train])
    return np.asarray(encoder.transform(X.iloc[valid]))[:, -1]


if __name__ == "__main__":
    X, y = table(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000)
    pairs, folds = list(combinations(X, 2))[:100], list(KFold(5).split(X))
    ready = pd.DataFrame({a + b: X[a] * 1000 + X[b] for a, b in pairs})
    oofkit.TargetEncoder(pairs).fit(X[:1000], y[:1000])  # loads the kernels

    start = time.perf_counter()
    threads.each(lambda fold: encode(oofkit.TargetEncoder(pairs), X, y, *fold), folds)
    ours, start = time.perf_counter() - start, time.perf_counter()
    Parallel(-1)(delayed(encode)(TargetEncoder(), ready, y, *fold) for fold in folds)
    theirs = time.perf_counter() - start
    print(f"oofkit {ours:.1f} s, scikit-learn {theirs:.1f} s: {theirs / ours:.1f}x")
