"""All that the report says, computed once. The page and ``--json`` only render it."""

from dataclasses import dataclass

import numpy as np

from oofkit import metrics
from oofkit.display import number
from oofkit.metrics import Metric
from oofkit.report.contributions import Contribution, contributions
from oofkit.report.diagnostics import Diagnostics, diagnose
from oofkit.report.distributions import Distribution, distributions
from oofkit.report.diversity import Correlations, diversity
from oofkit.report.growth import Growth, growth
from oofkit.report.levels import Node, levels, method_of
from oofkit.report.survey import Survey
from oofkit.report.verdict import Notice, Verdict, notices, verdict
from oofkit.store import Store
from oofkit.submission import ModelRef, latest_ensemble, named_model, read_records


@dataclass(frozen=True)
class Setting:
    """The competition. ``loss_metric`` measures the members' losses, on ``sample_rows`` rows."""

    title: str
    task: str
    metric: str
    greater_is_better: bool
    loss_metric: str
    scheme: str
    folds: int
    train_rows: int
    test_rows: int
    scored_rows: int
    sample_rows: int


@dataclass(frozen=True)
class Standing:
    """A row of the leaderboard. ``spread`` is the standard deviation of the folds' scores."""

    name: str
    score: float | None
    folds: list[float | None]
    spread: float | None
    distance: float
    is_ensemble: bool
    is_member: bool
    excluded: bool
    findings: list[str]
    estimator: str
    author: str
    tags: list[str]
    seconds: float | None


@dataclass(frozen=True)
class Entered:
    """A submission, with its cross-validated score and the leaderboard's."""

    name: str
    score: float | None
    leaderboard: float | None
    written: str


@dataclass(frozen=True)
class Summary:
    competition: Setting
    verdict: Verdict
    attention: list[Notice]
    models: list[Standing]
    correlations: Correlations
    members: list[Contribution]
    growth: Growth | None
    levels: list[Node]
    diagnostics: Diagnostics
    distributions: list[Distribution]
    submissions: list[Entered]
    pick: str


def summarise(store: Store, metric: Metric, model: ModelRef | None, title: str) -> Summary:
    """Of a model: by default the latest ensemble or, without one, the best model."""
    listing = store.scan()
    chosen = latest_ensemble(listing) if model is None else named_model(store, model)
    survey = Survey.of(store, metric, listing, chosen)
    folds, focus = survey.folds, store.read(survey.entries[survey.focus])
    best = store.read(survey.entries[survey.sound[0]]) if survey.sound else None
    scaled, _ = metrics.to_probability(folds, focus.oof, focus.test[:0], focus.meta.kind)
    distances, correlations = diversity(survey)
    stack = levels(survey)
    used = {name for node in stack for name in node.inputs}
    entered = [
        Entered(r.label, r.score, r.leaderboard, r.written.isoformat(timespec="seconds"))
        for r in read_records(store)
        if r.metric == metric.name
    ]
    return Summary(
        competition=_setting(survey, title),
        verdict=verdict(survey, focus, best),
        attention=notices(survey, stack),
        models=[_standing(survey, index, distances[index], used) for index in survey.ranking],
        correlations=correlations,
        members=contributions(survey) if focus.meta.is_ensemble else [],
        growth=growth(survey),
        levels=stack,
        diagnostics=diagnose(metric, folds, scaled[folds.validated]),
        distributions=distributions(survey),
        submissions=entered,
        pick=_pick(entered, metric.sign),
    )


def _setting(survey: Survey, title: str) -> Setting:
    folds, metric = survey.folds, survey.metric
    return Setting(
        title=title,
        task=folds.task.kind,
        metric=metric.name,
        greater_is_better=metric.greater_is_better,
        loss_metric=metrics.smooth(metric).name,
        scheme=folds.scheme,
        folds=folds.n_folds,
        train_rows=folds.n_train,
        test_rows=folds.n_test,
        scored_rows=int(folds.validated.sum()),
        sample_rows=survey.sample.folds.n_train,
    )


def _standing(survey: Survey, index: int, distance: float, used: set[str]) -> Standing:
    entry, score = survey.entries[index], survey.scores[index]
    meta, defined = entry.meta, [value for value in score.folds if value is not None]
    states = {
        "unknown folds": meta.fold_status == "unknown",
        "stale": survey.listing.is_stale(entry),
        "superseded": entry.superseded,
    }
    codes = [finding.code for finding in survey.findings if finding.member == entry.name]
    return Standing(
        name=entry.name,
        score=score.value,
        folds=list(score.folds),
        spread=float(np.std(defined, ddof=1)) if len(defined) > 1 else None,
        distance=distance,
        is_ensemble=meta.is_ensemble,
        is_member=entry.name in used,
        excluded=entry.name in survey.excluded,
        findings=[*codes, *(state for state, holds in states.items() if holds)],
        estimator=method_of(meta) or meta.estimator,
        author=meta.author,
        tags=list(meta.tags),
        seconds=meta.seconds,
    )


def _pick(entered: list[Entered], sign: int) -> str:
    """Which submissions to choose for the final ranking."""
    by_cv = {each.name: sign * each.score for each in entered if each.score is not None}
    by_lb = {each.name: sign * each.leaderboard for each in entered if each.leaderboard is not None}
    if len(entered) < 2 or not by_cv:
        return ""
    first = max(by_cv, key=by_cv.__getitem__)
    text = f"{first} has the best cross-validated score, {number(sign * by_cv[first])}"
    if len(by_lb) < 2:
        return f"{text}."
    second = max(by_lb, key=lambda name: (by_lb[name], name == first))
    if second == first:
        return f"{text}, and the best on the leaderboard: pick it."
    return (
        f"{text}; {second} leads on the leaderboard, with {number(sign * by_lb[second])}. If you "
        "may pick two, take both. If one, trust the score that rests on more rows."
    )
