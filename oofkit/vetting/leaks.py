"""Telling a model that saw the labels from one that is far ahead.

Take the part of a member that trusted members do not explain. Its covariance with the labels is
the member's edge. A real edge comes from the features, so the test column departs from the
trusted members by about as much. A memorised edge leaves no trace there.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import Candidate, Panel

_TRUSTED, _SUSPECT = 1.0, 2.0  # an honest, calibrated model's ratio is at most 1
_WITNESSES = 30
_RIDGE = 1e-3
# The difference between near twins can point straight at the truth, as when one has a few more
# rounds of boosting. No member counts as closer to the others than this share of its variance.
_CLOSEST = 0.005


@dataclass(frozen=True)
class _Edge:
    """In units of the member's out-of-fold variance: its edge, and its unexplained parts."""

    claimed: float
    oof: float
    test: float

    @property
    def ratio(self) -> float:
        return self.claimed / self.test


def in_sample(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    if panel.n_test < 30 or len(members) < 2:
        return
    # From the weakest up, so that leaky members, which look strong, cannot vouch for each other.
    trusted: list[int] = []
    edges = {}
    for member in sorted(members, key=lambda member: round(panel.skill(member), 5)):
        edge = edges[member] = _edge(panel, member, trusted)
        believed = edge.ratio < (_TRUSTED if trusted else np.inf)
        if believed and edge.oof > _CLOSEST / 2 and not member.is_ensemble:
            trusted.append(member.index)
    for member in members:
        against_all = _edge(panel, member, [index for index in trusted if index != member.index])
        edge = max(edges[member], against_all, key=lambda edge: edge.ratio)
        if edge.ratio > _SUSPECT:
            yield member, _suspicion(edge)


def _suspicion(edge: _Edge) -> Suspicion:
    evidence = (
        f"its lead over the other models out of fold is {edge.ratio:.1f} times what its test "
        "predictions could support"
    )
    # A column that departs from the others only where labels are known leaves no doubt.
    sure = min(edge.claimed, edge.oof) > 1.5 * _SUSPECT * edge.test
    return Suspicion("in-sample", Weight.SURE if sure else Weight.LIKELY, evidence)


def _edge(panel: Panel, member: Candidate, trusted: list[int]) -> _Edge:
    witnesses = trusted[-min(_WITNESSES, 1 + len(panel.rows) // 20) :]
    skill = panel.skill(member)
    if not witnesses or skill <= 0:
        return _Edge(0.0, 1.0, 1.0)
    rows = [*witnesses, member.index]
    oof = panel.covariances[0][np.ix_([*rows, -1], [*rows, -1])]
    test = panel.covariances[1][np.ix_(rows, rows)]
    fitted = np.linalg.solve(oof[:-2, :-2] + _RIDGE * np.eye(len(witnesses)), oof[:-2, -2:])
    own, label = np.append(-fitted[:, 0], [1, 0]), np.append(-fitted[:, 1], [0, 1])
    # A test set on which the trusted members vary less leaves less room for any edge.
    narrowing = float(np.clip(np.median(np.diag(test)[:-1]) / 0.8, 1e-6, 1))
    in_test = float(own[:-1] @ test @ own[:-1]) / narrowing + _CLOSEST
    # Dividing by the skill is calibrating the member, which a timid honest model needs.
    edge = _Edge(float(own @ oof @ label) / skill, float(own @ oof @ own), in_test)
    if edge.ratio < _TRUSTED:
        return edge
    shapes = panel.shapes[0][[*rows, -1]]
    own_part, label_part = np.array([own, label], np.float32) @ shapes
    in_test_part = np.square(own[:-1].astype(np.float32) @ panel.shapes[1][rows])
    doubt = 2 * float(in_test_part.std()) / (panel.n_test**0.5 * panel.task.width**0.25)
    claimed = edge.claimed - 3 * panel.standard_error(own_part * label_part) / skill
    return _Edge(claimed, edge.oof, in_test + doubt / narrowing)
