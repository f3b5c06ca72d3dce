"""The levels of a stack, from its base models up."""

from dataclasses import dataclass

from oofkit.report.survey import Survey
from oofkit.store import Meta

_DEEPEST = 12


@dataclass(frozen=True)
class Node:
    """A model in the stack. Base models are on level 1. ``inputs`` are weights by name."""

    name: str
    level: int
    method: str
    score: float | None
    inputs: dict[str, float | None]


def levels(survey: Survey) -> list[Node]:
    """The focus and all that it rests on, each after its members."""
    focus, known = survey.entries[survey.focus], survey.listing.by_hash
    scores = {e.meta.hash: s.value for e, s in zip(survey.entries, survey.scores, strict=True)}
    nodes: dict[str, Node] = {}
    # An ensemble of one member can have that member's very predictions, and so its hash.
    base = {e.meta.hash: e for e in survey.listing.entries if not e.meta.is_ensemble}

    def visit(name: str, meta: Meta | None, digest: str, above: frozenset[str]) -> Node:
        inputs, level = {}, 1
        for member in meta.members if meta else ():
            entry = base.get(member.hash) or known.get(member.hash)
            label = entry.name if entry else f"{member.name}@{member.hash[:8]}"
            if label not in above and len(above) < _DEEPEST:
                below = entry.meta if entry else None
                node = nodes.get(label) or visit(label, below, member.hash, above | {label})
                inputs[label], level = member.weight, max(level, node.level + 1)
        nodes[name] = Node(name, level, method_of(meta) if meta else "", scores.get(digest), inputs)
        return nodes[name]

    visit(focus.name, focus.meta, focus.meta.hash, frozenset([focus.name]))
    return list(nodes.values())


def method_of(meta: Meta) -> str:
    """How an ensemble was combined; empty for a base model."""
    return str(meta.combiner.get("method", "")) if meta.is_ensemble else ""
