"""Telling a model that saw the labels from one that is far ahead.

Take the part of a member that trusted members do not explain. Its covariance with the labels is
the member's edge. A real edge comes from the features, so the test column departs from the
trusted members by about as much. A memorised edge leaves no trace there.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.floors import never_wrong
from oofkit.vetting.panel import Candidate, Panel

_WITNESSES = 30
_MANY = 6  # against this many witnesses, no honest member's own part is easy to improve on
_RIDGE = 1e-4
# The difference between near twins can point straight at the truth, as when one has a few more
# rounds of boosting. No member counts as closer to the others than this share of their error.
_CLOSEST = 0.008


@dataclass(frozen=True)
class _Edge:
    """Variances and a covariance, with the member scaled as if it were calibrated.

    ``oof`` and ``test`` are what the witnesses leave unexplained of the member's two columns, and
    ``room`` of the labels. ``claimed`` is the covariance of the first with the last.
    """

    claimed: float = 0.0
    oof: float = 1.0
    test: float = 1.0
    room: float = 1.0
    witnesses: int = 0

    @property
    def ratio(self) -> float:
        """At most about 1 for a calibrated honest model, and more for a timid one."""
        return self.claimed / self.test

    @property
    def explained(self) -> float:
        """The share of the witnesses' error that the test column must remove to bear the edge out.

        No honest model passes 1, however it is calibrated: that is the Cauchy-Schwarz inequality.
        """
        return max(self.claimed, 0) * self.ratio / self.room

    @property
    def weight(self) -> Weight | None:
        limit = 1.8 + 1.5 / max(self.witnesses, 1)
        # A column that departs from the others only where labels are known leaves no doubt.
        if min(self.claimed, self.oof) > 1.5 * limit * self.test:
            return Weight.SURE
        if self.ratio > limit or self.explained > 1:
            return Weight.LIKELY
        if self.witnesses < _MANY or self.ratio < 1:
            return None
        # Fitting a row also hides the model's own error there, which is back on the test rows.
        hidden = self.test > 1.2 * self.oof
        # What fades on the test rows is noise in an honest model, and cannot also be an edge.
        fades = self.oof > 1.15 * self.test and self.ratio > 1.3
        if hidden or (fades and (self.explained > 0.5 or self.claimed > 1.15 * self.oof)):
            return Weight.LIKELY
        return Weight.DOUBT if self.claimed > 1.1 * max(self.oof, self.test) else None


def in_sample(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    if panel.n_test < 30 or len(members) < 2:
        return
    # From the weakest up, so that leaky members, which look strong, cannot vouch for each other.
    trusted: list[int] = []
    edges = {}
    for member in sorted(members, key=lambda member: round(panel.skill(member), 5)):
        edge = edges[member] = _edge(panel, member, trusted)
        believed = edge.ratio < 1.5 and edge.weight is None
        if believed and edge.oof > _CLOSEST * edge.room / 4 and not member.is_ensemble:
            trusted.append(member.index)
    for member in members:
        others = [index for index in trusted if index != member.index]
        edge = max(edges[member], _edge(panel, member, others), key=_gravity)
        if edge.weight in (None, Weight.DOUBT) and (evidence := never_wrong(panel, member, others)):
            yield member, Suspicion("in-sample", Weight.LIKELY, evidence)
        elif edge.weight is not None and not (member.own and edge.weight is Weight.DOUBT):
            evidence = (
                f"its lead over the other models out of fold is {edge.ratio:.1f} times what its "
                "test predictions could support"
            )
            yield member, Suspicion("in-sample", edge.weight, evidence)


def _gravity(edge: _Edge) -> tuple[int, float]:
    return (0 if edge.weight is None else edge.weight.value), edge.ratio


def _edge(panel: Panel, member: Candidate, trusted: list[int]) -> _Edge:
    witnesses = trusted[-min(_WITNESSES, 1 + len(panel.rows) // 20) :]
    skill = panel.skill(member)
    if not witnesses or skill <= 0:
        return _Edge()
    rows = [*witnesses, member.index]
    oof = panel.covariances[0][np.ix_([*rows, -1], [*rows, -1])]
    test = panel.covariances[1][np.ix_(rows, rows)]
    fitted = np.linalg.solve(oof[:-2, :-2] + _RIDGE * np.eye(len(witnesses)), oof[:-2, -2:])
    own, label = skill * np.append(-fitted[:, 0], [1, 0]), np.append(-fitted[:, 1], [0, 1])
    room = max(float(label @ oof @ label), 1e-5)
    narrowing = _narrowing(oof[:-2, :-2], test[:-1, :-1])
    in_test = float(own[:-1] @ test @ own[:-1]) / narrowing + _CLOSEST * room
    edge = _Edge(float(own @ oof @ label), float(own @ oof @ own), in_test, room, len(witnesses))
    if edge.ratio < 1:
        return edge
    own_part, label_part = np.array([own, label], np.float32) @ panel.shapes[0][[*rows, -1]]
    in_test_part = np.square(own[:-1].astype(np.float32) @ panel.shapes[1][rows])
    doubt = 2 * float(in_test_part.std()) / (panel.n_test**0.5 * panel.task.width**0.25)
    claimed = edge.claimed - 3 * panel.standard_error(own_part * label_part)
    return replace(edge, claimed=claimed, test=in_test + doubt / narrowing)


def _narrowing(oof: Floats, test: Floats) -> float:
    """How much less room for an edge a test set leaves, going by what the witnesses do on it.

    The divisors are what averaging over folds does to them without any drift.
    """
    variance = float(np.median(np.diag(test))) + 1e-12
    # Bolder predictions mean easier rows, on which a strong model has less to add to weak ones.
    narrowing = min(variance / 0.8, (1.05 / variance) ** 2)
    if len(oof) > 2:
        # Each row of the inverse takes one witness's own part, which the others do not explain.
        inverse = np.linalg.inv(oof + _RIDGE * np.eye(len(oof)))
        kept = np.diag(inverse @ test @ inverse) / np.diag(inverse @ oof @ inverse)
        narrowing = min(narrowing, float(np.median(kept)) / 0.4)
    return float(np.clip(narrowing, 1e-6, 1))
