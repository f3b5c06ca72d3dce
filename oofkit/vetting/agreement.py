"""Members agree with each other on the test rows about as well as they do out of fold."""

from collections.abc import Iterator

import numpy as np

from oofkit.arrays import Floats, Mask
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import TINY, Candidate, Panel

Found = Iterator[tuple[Candidate, Suspicion]]


def unrelated_to_labels(panel: Panel, members: list[Candidate]) -> Found:
    """Bold predictions with next to no skill. A model that is merely weak is not bold."""
    skills = np.array([panel.skill(member) for member in members])
    luck = len(panel.rows) ** -0.5
    sound = skills > max(skills.max() / 3, 5 * luck)
    oof, test = _with_consensus(panel, members, sound)
    for member, skill, in_oof, in_test in zip(members, skills, oof, test, strict=True):
        evidence = f"its correlation with the labels is {skill:.2f}"
        if _lost_in_oof(panel, member, in_oof, in_test):
            evidence += f", and with the other models {in_oof:.2f}, but {in_test:.2f} on test rows"
            yield member, Suspicion("oof-rows", Weight.LIKELY, evidence)
        elif not member.own and skill < 3.5 * luck and _boldness(panel, member) > 6 * luck + 0.05:
            alone = sound.any() and abs(in_oof) < 0.05 + 4 * luck
            evidence += f", where the best model has {skills.max():.2f}" if alone else ""
            yield member, Suspicion("oof-rows", Weight.LIKELY if alone else Weight.DOUBT, evidence)


def _boldness(panel: Panel, member: Candidate) -> float:
    """The skill that predictions of this spread would have if they were calibrated."""
    return member.oof.spread / (panel.labels.spread + TINY) if member.on_label_scale else 1.0


def _lost_in_oof(panel: Panel, member: Candidate, in_oof: float, in_test: float) -> bool:
    """Whether the test column agrees with the others better than averaging folds can explain."""
    luck = min(member.oof.rows, member.test.rows) ** -0.5
    # Averaging raises a correlation by shedding noise, and so leaves the covariance as it was.
    covariance = in_test * min(np.sqrt(panel.covariances[1][member.index, member.index]), 1.0)
    share = 0.2 if panel.folds_differ else 0.6
    return bool(in_oof < share * covariance and covariance - in_oof > 0.1 + 5 * luck)


def test_rows(panel: Panel, members: list[Candidate]) -> Found:
    """Members that agree out of fold and not on the test rows. The larger camp is believed."""
    if len(members) < 2 or panel.n_test < 30:
        return
    oof, test = (_correlations(part, members) for part in panel.covariances)
    rows = np.array([min(member.oof.rows, member.test.rows) for member in members])
    luck = np.minimum(rows, rows[:, None]) ** -0.5
    related = oof > 0.15 + 4 * luck
    at_odds = related & (test < 0.4 * oof) & (oof - test > 4 * luck)
    allies = (related & (test >= 0.4 * oof)) | np.eye(len(members), dtype=bool)
    # oofkit's own loop cannot shuffle rows, so one of its models outvotes a folder of others'.
    support = allies @ np.array([len(members) if member.own else 1 for member in members])
    camp = allies[support.argmax()]
    in_oof, in_test = _with_consensus(panel, members, camp)
    for place in np.flatnonzero(at_odds.any(axis=1)):
        member, rivals = members[place], support[at_odds[place]].max()
        if rivals == support[place] == support.max():
            other = at_odds[place].argmax()
            evidence = _fell(members[other].name, oof[place, other], test[place, other])
            yield member, Suspicion("test-rows", Weight.DOUBT, f"{evidence}; one of them is wrong")
        elif not camp[place] and in_test[place] < 0.4 * in_oof[place]:
            weight = _rows_weight(panel, member, in_test[place], luck[place, place])
            evidence = _fell("the other models", in_oof[place], in_test[place])
            yield member, Suspicion("test-rows", weight, evidence)


def _rows_weight(panel: Panel, member: Candidate, in_test: float, luck: float) -> Weight:
    """Shuffling leaves no correlation and the same values. Drift changes the values."""
    unrelated = abs(in_test) < 0.01 + 4 * panel.n_test**-0.5
    if member.movement < min(0.25 + 4 * luck, 0.6) and not panel.folds_differ:
        return Weight.SURE if unrelated else Weight.LIKELY
    return Weight.LIKELY if unrelated or in_test < -0.7 else Weight.DOUBT


def mismatch(panel: Panel, members: list[Candidate]) -> Found:
    """A test column that strays from the others much further than its out-of-fold column does."""
    if len(members) < 3 or panel.n_test < 30:
        return
    in_oof, in_test = _with_consensus(panel, members, np.ones(len(members), bool))
    before, after = 1 - in_oof**2 + 0.01, 1 - in_test * np.abs(in_test) + 0.01
    growth = np.log(after / before)
    movement = np.array([member.movement for member in members])
    for place in np.flatnonzero(growth > 0.5):
        member = members[place]
        # Under drift, models honestly part ways, and those that extrapolate the most.
        drift = max(np.quantile(np.delete(growth, place), 0.75), 0) * 2
        drift += 4 * np.median(movement) + 2 * movement[place] + panel.folds_differ
        luck = min(member.oof.rows, member.test.rows) ** -0.5
        if growth[place] > 0.5 + drift + 8 * luck:
            evidence = _fell("the other models", in_oof[place], in_test[place])
            yield member, Suspicion("test-mismatch", Weight.LIKELY, evidence)


def _correlations(covariances: Floats, members: list[Candidate]) -> Floats:
    indices = [member.index for member in members]
    block = covariances[np.ix_(indices, indices)]
    spread = np.sqrt(np.diag(block)) + 1e-12
    correlations: Floats = block / spread / spread[:, None]
    return correlations


def _with_consensus(panel: Panel, members: list[Candidate], voters: Mask) -> list[Floats]:
    """Each member's correlation with the mean of the other voters, out of fold and in test."""
    votes = voters.astype(np.float64)
    result = []
    for covariances in panel.covariances:
        correlations = _correlations(covariances, members)
        with_all, own = correlations @ votes, np.diag(correlations) * votes
        variance = votes @ with_all - 2 * votes * with_all + own
        result.append(((with_all - own) / np.sqrt(variance.clip(1e-6))).clip(-1, 1))
    return result


def _fell(whom: str, in_oof: float, in_test: float) -> str:
    return f"its correlation with {whom} is {in_oof:.3f} out of fold and {in_test:.3f} on test rows"
