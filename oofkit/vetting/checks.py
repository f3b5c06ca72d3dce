"""Running the checks, from the plainest fault to the subtlest."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from oofkit import threads
from oofkit.folds import Folds
from oofkit.vetting import agreement, copies, direction, fold_faults, kinship, leaks, scales
from oofkit.vetting.findings import Finding, Suspicion, Weight
from oofkit.vetting.panel import Candidate, Members, Panel

Check: TypeAlias = Callable[[Panel, list[Candidate]], Iterable[tuple[Candidate, Suspicion]]]


def _each(check: Callable[[Panel, Candidate], Suspicion | None]) -> Check:
    """A check of one member on its own, applied to all."""
    return lambda panel, members: [
        (member, suspicion) for member in members if (suspicion := check(panel, member))
    ]


# A member that one check leaves out is no witness in the later ones.
_CHECKS: tuple[Check, ...] = (
    _each(copies.constant),
    copies.duplicates,
    copies.label_copies,
    copies.hard_labels,
    _each(fold_faults.empty),
    _each(scales.off_target),
    _each(direction.wrong_class),
    _each(direction.class_order),
    _each(scales.known_slip),
    fold_faults.odd,
    agreement.unrelated_to_labels,
    leaks.in_sample,
    agreement.test_rows,
    scales.against_peers,
    agreement.mismatch,
    kinship.estranged,
    leaks.in_sample,  # a witness with a spoiled test column hides leaks, and is gone by now
)


@threads.serial_blas()
def vet(folds: Folds, matrices: Members) -> list[Finding]:
    """The faults in some members, each judged against the labels and against the others.

    The result does not depend on the order of the members or of the rows.
    """
    if not matrices.entries:
        return []
    panel = Panel(folds, matrices)
    standing = sorted(panel.members, key=lambda m: (m.is_ensemble, not m.own, len(m.name), m.name))
    findings: list[Finding] = []
    seen: dict[Check, int] = {}
    for check in _CHECKS:
        if not standing or seen.get(check) == len(standing):
            continue
        found = [_judged(*pair) for pair in check(panel, standing)]
        seen[check] = len(standing) - sum(finding.excludes for finding in found)
        out = {finding.member for finding in found if finding.excludes}
        standing = [member for member in standing if member.name not in out]
        findings += found
    findings += [
        Finding.of(entry.name, "other-folds", False, "its folds differ from this store's")
        for entry in matrices.entries
        if entry.meta.fold_status == "different"
    ]
    return _most_telling(findings)


def blind_spots(members: int) -> str:
    """What cannot be checked among so few members. Empty from three on."""
    return {
        1: "With one model there is nothing to compare: test rows out of order, a test column "
        "from another model and most in-sample predictions cannot be seen.",
        2: "With two models, a disagreement on the test rows shows, but often not which of the "
        "two is at fault. A third settles it.",
    }.get(members, "")


def _judged(member: Candidate, suspicion: Suspicion) -> Finding:
    weight = suspicion.weight
    excludes = weight is Weight.SURE or (weight is Weight.LIKELY and not member.own)
    return Finding.of(member.name, suspicion.code, excludes, suspicion.evidence)


def _most_telling(findings: list[Finding]) -> list[Finding]:
    """Without the doubts about members that are left out anyway, and without repeats."""
    out = {finding.member for finding in findings if finding.excludes}
    kept = {(f.member, f.code): f for f in findings if f.excludes or f.member not in out}
    return [kept[key] for key in sorted(kept)]
