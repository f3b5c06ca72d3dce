"""One fold that is missing, or unlike the member's other folds."""

from collections.abc import Iterator

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import TINY, Candidate, Panel


def empty(panel: Panel, member: Candidate) -> Suspicion | None:
    """Rows left at zero: one of our folds, or a fold's worth of rows if the folds are another's."""
    values = member.oof.values
    if (values == 0).mean() < 0.03:
        return None
    zero = np.asarray(~values.any(axis=1))
    shares = panel.fold_means(zero[:, None].astype(np.float32))[:, 0]
    if shares.max() == 1 and shares.min() < 0.5 and not (panel.folds_differ and shares.min()):
        return Suspicion("empty-fold", Weight.LIKELY, f"fold {shares.argmax()} is all zeros")
    if zero.mean() < 0.03 or zero.sum() < 10 or zero.all():
        return None
    # Forests and neighbours say exactly 0 as well: beside other round values, and mostly rightly.
    labels = np.square(panel.labels.values)
    commonest = np.unique(values[~zero].max(axis=1), return_counts=True)[1].max()
    stands_out = panel.task.kind == "multiclass" or zero.sum() > 10 * commonest
    in_test = (~member.test.values.any(axis=1)).sum() > panel.n_test * zero.mean() / 10
    if stands_out and not in_test and labels[zero].mean() > 0.6 * labels.mean():
        evidence = f"{zero.mean():.0%} of its out-of-fold rows are exactly 0, whatever the label"
        return Suspicion("empty-fold", Weight.LIKELY, evidence)
    return None


def odd(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    """A fold that is far from the member's others, and not so for the other members."""
    if len(panel.in_fold) < 3:
        return
    profiles = np.array([_profile(panel, member) for member in members])
    usual = np.median(profiles, axis=2, keepdims=True)
    shared = np.median(profiles - usual, axis=0) if len(members) > 2 else 0.0
    for member, profile, typical in zip(members, profiles - shared, usual[..., 0], strict=True):
        luck = (member.oof.rows * panel.in_fold.mean(axis=1)) ** -0.5
        evidence = _oddity(profile, typical, luck)
        if evidence and not panel.folds_differ:
            yield member, Suspicion("odd-fold", Weight.LIKELY, evidence)
        elif evidence and not member.own:
            yield member, Suspicion("odd-fold", Weight.DOUBT, evidence)


def _profile(panel: Panel, member: Candidate) -> Floats:
    """For each fold: how far its level is from the others', its log spread, and its skill."""
    pred, labels = (panel.shapes[0][row].reshape(len(panel.rows), -1) for row in (member.index, -1))
    variance, covariance, of_labels = (
        panel.fold_means(a * b).mean(axis=1)
        for a, b in ((pred, pred), (pred, labels), (labels, labels))
    )
    levels = panel.fold_means(member.oof.values - member.oof.mean)
    unit = panel.labels.spread if member.on_label_scale else member.oof.spread
    distance = np.abs(levels - np.median(levels, axis=0)).max(axis=1) / (unit + TINY)
    skill = covariance / np.sqrt(variance * of_labels + TINY)
    return np.array([distance, np.log(variance + 1e-12) / 2, skill])


def _oddity(profile: Floats, typical: Floats, luck: Floats) -> str:
    distance, spread, skill = profile
    if (far := distance > 0.7 + 6 * luck).any():
        return f"fold {far.argmax()} lies {distance[far][0]:.1f} standard deviations off the rest"
    if (wide := spread - typical[1] > np.log(3) + 6 * luck).any():
        return f"fold {wide.argmax()} is {np.exp(spread - typical[1])[wide][0]:.1f} times as wide"
    if (lost := (skill < 0.3 * typical[2]) & (typical[2] - skill > 6 * luck)).any():
        return (
            f"its correlation with the labels is {skill[lost][0]:.2f} in fold {lost.argmax()}, "
            f"and {typical[2]:.2f} in the others"
        )
    return ""
