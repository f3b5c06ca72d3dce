"""The first things to know: the score, whether the gain is real, and what needs attention."""

from collections.abc import Iterator
from dataclasses import dataclass

from oofkit import metrics
from oofkit.errors import count, few
from oofkit.metrics import Paired
from oofkit.report.figures import alike
from oofkit.report.levels import Node, method_of
from oofkit.report.survey import Survey
from oofkit.store import Artifact
from oofkit.submission.cautions import cautions
from oofkit.vetting import Finding, blind_spots


@dataclass(frozen=True)
class Verdict:
    """``gain`` is over ``best``, the best sound base model. Only an ensemble has one."""

    name: str
    method: str
    members: int
    score: float | None
    best: str | None
    best_score: float | None
    gain: Paired | None
    stale: bool
    text: str


@dataclass(frozen=True)
class Notice:
    """Something that needs attention. ``code`` is a finding's, where it is one."""

    subject: str
    text: str
    fix: str = ""
    code: str = ""
    excludes: bool = False


def verdict(survey: Survey, focus: Artifact, best: Artifact | None) -> Verdict:
    entry, metric, folds = survey.entries[survey.focus], survey.metric, survey.folds
    rival = survey.sound[0] if survey.sound else None
    gain = None
    if entry.meta.is_ensemble and best is not None:
        readings = (metrics.reading(metric, folds, m.oof, m.meta.kind) for m in (focus, best))
        gain = metrics.paired(metric, folds, *readings)
    best_name = None if rival is None else survey.names[rival]
    return Verdict(
        name=entry.name,
        method=method_of(entry.meta),
        members=len(entry.meta.members),
        score=survey.scores[survey.focus].value,
        best=best_name,
        best_score=None if rival is None else survey.scores[rival].value,
        gain=gain,
        stale=survey.listing.is_stale(entry),
        text=_text(survey, gain, f"{best_name}, the best single model"),
    )


def in_words(lead: Paired, first: str, second: str) -> str:
    """What a paired difference says of two models."""
    if lead.difference == 0:
        return f"{first} scores exactly as well as {second}."
    shown = alike([lead.difference, lead.low, lead.high])
    size, side, low, high = shown(abs(lead.difference)), "better", lead.low, lead.high
    if lead.difference < 0:
        side, low, high = "worse", -high, -low
    interval = f"95% interval {shown(low)} to {shown(high)}"
    if lead.clear:
        return f"{first} is clearly {side} than {second}: by {size} ({interval})."
    doubt = f"That is within the noise ({interval})"
    if not lead.error >= 0:
        doubt = "The rows or groups are too few to tell whether that is real"
    return f"{first} scores {side} than {second}: by {size}. {doubt}."


def notices(survey: Survey, stack: list[Node]) -> list[Notice]:
    """The gravest first."""
    used = {node.name for node in stack}
    unusable = survey.listing.unusable | survey.matrices.unusable
    findings = sorted(survey.findings, key=lambda f: (f.member not in used, not f.excludes))
    blind = blind_spots(len(survey.sound))
    return [
        *(Notice(survey.names[survey.focus], text) for text in _about_focus(survey, used)),
        *(Notice(name, why, code="unreadable", excludes=True) for name, why in unusable.items()),
        *map(_of_finding, findings),
        *([Notice("Checks", blind)] if blind else []),
    ]


def _of_finding(found: Finding) -> Notice:
    text = f"{found.evidence[:1].upper()}{found.evidence[1:]}. {found.cause}"
    return Notice(found.member, text, found.fix, found.code, found.excludes)


def _about_focus(survey: Survey, used: set[str]) -> Iterator[str]:
    focus = survey.entries[survey.focus]
    if faulty := sorted(used & survey.excluded):
        yield f"It rests on predictions with a fault ({few(faulty)}), so its score may mislead."
    yield from cautions(survey.listing, focus)
    base = (entry for entry in survey.entries if entry.name in used and not entry.meta.is_ensemble)
    if unknown := [entry.name for entry in base if entry.meta.fold_status == "unknown"]:
        yield (
            f"The folds of {count(len(unknown), 'model')} behind it are unknown ({few(unknown)}), "
            "so its score may be a little optimistic."
        )
    own = survey.scores[survey.focus].value
    ahead = survey.ranking[: survey.ranking.index(survey.focus)]
    rivals = (
        i for i in ahead if survey.entries[i].meta.is_ensemble and survey.scores[i].value != own
    )
    if names := [survey.names[index] for index in rivals]:
        yield f"Another ensemble scores better ({few(names)}). `oofkit compare` says how surely."


def _text(survey: Survey, gain: Paired | None, best: str) -> str:
    if gain is not None:
        return in_words(gain, "The ensemble", best)
    if survey.entries[survey.focus].meta.is_ensemble:
        return "There is no sound base model here to compare the ensemble with."
    if any(entry.meta.is_ensemble for entry in survey.entries):
        return "This is a single model. `oofkit compare` sets it against any other."
    step = "`oofkit combine` makes one" if len(survey.sound) > 1 else "Train a second model first"
    return f"There is no ensemble yet. {step}."
