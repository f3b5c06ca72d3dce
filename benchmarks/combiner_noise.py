"""What ``auto`` shows when the labels are noise, so that the true AUC is 0.5.

    python benchmarks/combiner_noise.py [RUNS]

Random members never saw a label. Trained ones are the unfavourable case: each is the mean label,
in the other folds, of a random category with 10 to 50 levels.
"""

import sys

import numpy as np
from second_level import competition, header, row
from sklearn.model_selection import StratifiedKFold

from oofkit import metrics
from oofkit.combining import cross_fit


def random_member(rng, y, fold):
    return rng.uniform(size=len(y))


def trained_member(rng, y, fold):
    levels = rng.integers(10, 51)
    level = rng.integers(levels, size=len(y))
    sums, sizes = (
        np.bincount(fold * levels + level, w, 5 * levels).reshape(5, -1) for w in (y, None)
    )
    return ((sums.sum(axis=0) - sums + 1) / (sizes.sum(axis=0) - sizes + 2))[fold, level]


def run(member, members, rows, seed, method):
    rng = np.random.default_rng(seed)
    y, fold = rng.integers(2, size=rows), np.empty(rows, int)
    for k, (_, valid) in enumerate(StratifiedKFold(5).split(y, y)):
        fold[valid] = k
    folds, auc = competition("auc", y, fold)
    oof = np.array([member(rng, y, fold) for _ in range(members)])[..., None]
    ensemble = cross_fit(auc, folds, oof, method=method)
    best = max(oof, key=lambda pred: auc.score(y, pred))
    gain = metrics.paired(auc, folds, ensemble.oof, best)
    return ensemble.score.value, auc.score(y, best), gain.clear and gain.difference > 0


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 40
    header("members", "rows", "method", "AUC shown", "best single", "claims a clear gain")
    for member, members, rows, method in [
        *(
            (member, 200, rows, "auto")
            for member in (random_member, trained_member)
            for rows in (500, 5000)
        ),
        (trained_member, 20, 5000, "auto"),
        *((trained_member, 200, 5000, method) for method in ("linear", "greedy")),
    ]:
        seeds = range(runs if method == "auto" else max(runs // 8, 1))
        shown, best, claims = np.array([run(member, members, rows, s, method) for s in seeds]).T
        label = f"{members} {member.__name__.removesuffix('_member')}"
        means = (f"{values.mean():.3f}" for values in (shown, best))
        row(label, f"{rows:,}", method, *means, f"{claims.sum():.0f} of {len(claims)}")
