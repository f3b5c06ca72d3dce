"""The first things to know: the score, whether the gain is real, and what needs attention."""

from dataclasses import dataclass

from oofkit import metrics
from oofkit.display import number
from oofkit.errors import count, few
from oofkit.metrics import Paired
from oofkit.report.levels import method_of
from oofkit.report.survey import Survey
from oofkit.store import Artifact
from oofkit.submission.cautions import cautions
from oofkit.vetting import blind_spots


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
    size = number(abs(lead.difference))
    if lead.difference == 0:
        return f"{first} scores exactly as well as {second}."
    side, low, high = "better", lead.low, lead.high
    if lead.difference < 0:
        side, low, high = "worse", -high, -low
    if not lead.error >= 0:
        return f"{first} scores {size} {side} than {second}. There are too few rows or groups to tell if that is real."
    interval = f"95% interval {number(low)} to {number(high)}"
    if lead.clear:
        return f"{first} is clearly {side} than {second}: by {size} ({interval})."
    return f"{first} scores {size} {side} than {second}, which is within the noise ({interval})."


def notices(survey: Survey) -> list[Notice]:
    """The gravest first."""
    focus = survey.entries[survey.focus]
    used = {survey.names[index] for index in (survey.focus, *survey.members) if index is not None}
    found = [
        Notice(
            f.member,
            f"{f.evidence[:1].upper()}{f.evidence[1:]}. {f.cause}",
            f.fix,
            f.code,
            f.excludes,
        )
        for f in sorted(survey.findings, key=lambda f: (f.member not in used, not f.excludes))
    ]
    own = cautions(survey.listing, focus)
    if faulty := sorted(used & survey.excluded):
        own.insert(
            0,
            f"It rests on predictions that have a fault ({few(faulty)}), so its score may mislead.",
        )
    unknown = [
        m.name
        for m in survey.entries
        if m.name in used and m.meta.fold_status == "unknown" and not m.meta.is_ensemble
    ]
    if unknown:
        own.append(
            f"The folds of {count(len(unknown), 'model')} behind it are unknown ({few(unknown)}), "
            "so its score may be a little optimistic."
        )
    unusable = survey.listing.unusable | survey.matrices.unusable
    blind = blind_spots(len(survey.sound))
    return [
        *(Notice(focus.name, text) for text in own),
        *(
            Notice(name, reason, code="unreadable", excludes=True)
            for name, reason in unusable.items()
        ),
        *found,
        *([Notice("Checks", blind)] if blind else []),
    ]


def _text(survey: Survey, gain: Paired | None, best: str) -> str:
    if gain is not None:
        return in_words(gain, "The ensemble", best)
    if survey.entries[survey.focus].meta.is_ensemble:
        return "There is no sound base model here to compare the ensemble with."
    if any(entry.meta.is_ensemble for entry in survey.entries):
        return "This is a single model. `oofkit compare` sets it against any other."
    step = "`oofkit combine` makes one" if len(survey.sound) > 1 else "Train a second model first"
    return f"There is no ensemble yet. {step}."
