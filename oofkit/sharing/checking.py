"""Vetting the models of a store, and saying what was found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from oofkit.arrays import Floats
from oofkit.display import Block, Command, Result, Table
from oofkit.errors import count, few
from oofkit.store import Artifact, Entry, Listing, Store, load_matrices
from oofkit.vetting import Finding, blind_spots, vet

# Newcomers are compared with this many of the models that are here, however many those are.
_WITNESSES = 30


@dataclass(frozen=True, repr=False)
class Checked(Result):
    """The outcome of ``check``.

    ``unusable`` has the reason against each file that cannot be read. ``unknown_folds`` are the
    models whose files did not say which folds they were made on.
    """

    models: list[str]
    findings: list[Finding]
    unusable: dict[str, str]
    unknown_folds: list[str]
    blind_spots: str

    @property
    def excluded(self) -> dict[str, str]:
        """The models that ``combine`` leaves out, with the reason."""
        return {finding.member: finding.reason for finding in self.findings if finding.excludes}

    def blocks(self) -> list[Block]:
        if not self.models and not self.unusable:
            return ["There are no models yet. Make one with:", Command("oofkit train lgbm")]
        faults = count(len(self.findings) + len(self.unusable), "finding")
        verdict = faults if self.findings or self.unusable else "no faults found"
        blocks: list[Block] = [f"Checked {count(len(self.models), 'model')}: {verdict}."]
        blocks += findings_blocks(self.findings)
        if self.unusable:
            blocks += ["\n".join(["Cannot be used:", *(f"- {r}" for r in self.unusable.values())])]
        if self.unknown_folds:
            blocks += [f"The folds of {few(self.unknown_folds, 6)} are unknown. They are used."]
        blocks += [self.blind_spots] if self.blind_spots else []
        return [*blocks, "Next:", Command("oofkit combine")]


@dataclass(frozen=True, eq=False)
class _Members:
    entries: list[Entry]
    oof: list[Floats]
    test: list[Floats]


def check(store: Store) -> Checked:
    """Read every current model in full, and vet those that ``combine`` would use."""
    listing = store.scan()
    bases = load_matrices(store, [e for e in listing.current if not e.meta.is_ensemble])
    ensembles = load_matrices(store, [e for e in listing.current if e.meta.is_ensemble])
    return Checked(
        [entry.name for entry in (*bases.entries, *ensembles.entries)],
        vet(store.folds, bases),
        listing.unusable | bases.unusable | ensembles.unusable,
        [entry.name for entry in bases.entries if entry.meta.fold_status == "unknown"],
        blind_spots(len(bases.entries)),
    )


def vet_newcomers(
    store: Store, before: Listing, arrivals: Sequence[tuple[Entry, Artifact]]
) -> tuple[list[Finding], str]:
    """The faults of models that have just come in, and what could not be checked."""
    arrivals = [(entry, artifact) for entry, artifact in arrivals if not entry.meta.is_ensemble]
    if not arrivals:
        return [], ""
    bases = [entry for entry in before.current if not entry.meta.is_ensemble]
    known = load_matrices(store, bases[:: 1 + len(bases) // (_WITNESSES + 1)])
    validated = slice(None) if store.folds.validated.all() else store.folds.validated
    members = _Members(
        [*known.entries, *(entry for entry, _ in arrivals)],
        [*known.oof, *(artifact.oof[validated] for _, artifact in arrivals)],
        [*known.test, *(artifact.test for _, artifact in arrivals)],
    )
    names = {entry.name for entry, _ in arrivals}
    findings = [finding for finding in vet(store.folds, members) if finding.member in names]
    return findings, blind_spots(len(members.entries))


def findings_blocks(findings: Sequence[Finding]) -> list[Block]:
    """The evidence against each member, under the cause and the fix of its kind of fault."""
    by_code = defaultdict(list)
    for finding in findings:
        by_code[finding.code].append(finding)
    blocks: list[Block] = []
    for code, group in by_code.items():
        rows = [(f.member, "left out" if f.excludes else "kept", f.evidence) for f in group]
        blocks += [f"{code}: {group[0].cause} {group[0].fix} See {group[0].anchor}"]
        blocks += [Table((), rows)]
    if any(finding.excludes for finding in findings):
        blocks += ["To use a model that is left out, give `oofkit combine --keep NAME`."]
    return blocks
