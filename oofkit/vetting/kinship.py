"""A test column from another model: close kin out of fold are strangers on the test rows.

Averaging folds brings two honest members closer together, and a refit leaves them about as far
apart. Only drift parts them, and it parts other pairs too.
"""

from collections.abc import Iterator

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import Candidate, Panel

_HARMLESS = 0.01  # of the best member's error: twins may part by this much for any reason
_GROWTH = 1.25


def estranged(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    if len(members) < 4 or panel.n_test < 100 or panel.folds_differ:
        return
    floor = _HARMLESS * max(1 - max(map(panel.skill, members)) ** 2, 1e-4)
    before, after = (_distances(part, members) + floor for part in panel.covariances)
    moved = 1 + 3 * max(float(np.median([member.movement for member in members])) - 0.04, 0)
    growth = after / before
    np.fill_diagonal(growth, 0)
    for _ in range(len(members) // 4):
        place = int((np.log(growth.clip(1.1) / 1.1)).sum(axis=1).argmax())
        rest = np.delete(np.delete(growth, place, axis=0), place, axis=1)
        drift = moved * max(float(np.quantile(rest[rest > 0], 0.8)), 1.0) ** 3
        kin = [k for k in np.argsort(-growth[place])[:3] if growth[place, k] > _GROWTH * drift]
        parted = [k for k in kin if _parted(panel, members[place], members[k], drift, floor)]
        if not parted:
            return
        evidence = (
            f"its test predictions differ from those of {members[parted[0]].name} "
            f"{growth[place, parted[0]]:.1f} times as much as its out-of-fold ones do"
        )
        # Of one pair, either could be at fault, unless it is only this one that moves from all.
        alone = len(parted) == 1 and np.sort(growth[place])[-2] < 1.1 * drift
        yield (
            members[place],
            Suspicion("test-mismatch", Weight.DOUBT if alone else Weight.LIKELY, evidence),
        )
        growth[place] = growth[:, place] = 0


def _distances(covariances: Floats, members: list[Candidate]) -> Floats:
    """The mean squared difference of every two members."""
    block = covariances[np.ix_(*[[member.index for member in members]] * 2)]
    distances: Floats = (np.diag(block) + np.diag(block)[:, None] - 2 * block).clip(0)
    return distances


def _parted(panel: Panel, first: Candidate, second: Candidate, drift: float, floor: float) -> bool:
    """Whether the growth is more than a few rows' doing."""
    bounds = []
    for shapes, sign in zip(panel.shapes, (1, -1), strict=True):
        squares = np.square(shapes[first.index] - shapes[second.index], dtype=np.float64)
        by_row = squares.reshape(-1, panel.task.width).mean(axis=1)
        bounds.append(by_row.mean() + sign * 2 * by_row.std() / len(by_row) ** 0.5 + floor)
    return bool(bounds[1] > 1.05 * drift * bounds[0])
