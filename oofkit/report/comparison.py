"""Two models on the same rows: which is better, and whether a blend beats both."""

from dataclasses import dataclass

import numpy as np

from oofkit import metrics
from oofkit.combining import cross_fit
from oofkit.display import Block, Command, Result, Table, number
from oofkit.errors import OofkitError
from oofkit.metrics import Metric, Paired
from oofkit.report.diversity import correlation, covariance, residuals
from oofkit.report.figures import alike
from oofkit.report.verdict import in_words
from oofkit.store import Artifact, Entry, Matrices, Store
from oofkit.submission import ModelRef, named_model
from oofkit.submission.building import score_of
from oofkit.submission.submitted import quoted
from oofkit.vetting import Finding, vet

_FOLDS_PRINTED = 20
_LEAD = "A's lead"


@dataclass(frozen=True)
class FoldScores:
    """``difference`` is positive where ``a`` is better."""

    fold: int
    a: float | None
    b: float | None
    difference: float | None


@dataclass(frozen=True)
class Blend:
    """What ``combine`` would make of the two. ``gain`` is over the better of them."""

    score: float | None
    weights: dict[str, float]
    gain: Paired


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """``difference`` is positive where ``a`` is better. ``correlation`` is of their residuals."""

    a: str
    b: str
    metric: str
    scores: dict[str, float | None]
    difference: Paired
    folds: list[FoldScores]
    correlation: float
    blend: Blend
    findings: list[Finding]

    def blocks(self) -> list[Block]:
        better, worse = (self.a, self.b) if self.difference.difference >= 0 else (self.b, self.a)
        faults = [
            f"{f.member} has a fault, so the scores may mislead. {f.reason}." for f in self.findings
        ]
        return [
            "\n".join([in_words(self.difference, self.a, self.b), *faults]),
            Table((), [("A", self.a), ("B", self.b)]),
            self._table(),
            *self._blend(better, worse),
        ]

    def _table(self) -> Table:
        whole = FoldScores(0, self.scores[self.a], self.scores[self.b], self.difference.difference)
        shown = self.folds if 1 < len(self.folds) <= _FOLDS_PRINTED else []
        rows = [*((f"fold {fold.fold}", fold) for fold in shown), ("all rows", whole)]
        lead = alike((row.difference for _, row in rows), "+")
        return Table(
            (self.metric, "A", "B", _LEAD, "better"),
            [
                (label, r.a, r.b, lead(r.difference).rjust(len(_LEAD)), _leader(r.difference))
                for label, r in rows
            ],
        )

    def _blend(self, better: str, worse: str) -> list[Block]:
        blend = self.blend
        parts = " and ".join(f"{weight:.2f}" for weight in blend.weights.values())
        score = "has no score" if blend.score is None else f"scores {number(blend.score)}"
        text = (
            f"Their residuals correlate at {self.correlation:.4f}.\n"
            f"A blend, with the weights {parts}, {score}.\n{in_words(blend.gain, 'It', better)}"
        )
        if not blend.gain.difference > 0 or self.findings:
            return [text]
        return [text, Command(f"oofkit combine {quoted(better)} {quoted(worse)} --name pair")]


def compare(store: Store, metric: Metric, a: ModelRef, b: ModelRef) -> Comparison:
    entries = [named_model(store, model) for model in (a, b)]
    if entries[0].path == entries[1].path:
        raise OofkitError(f"Both are {entries[0].name}. Name two different models.")
    folds, names, models = store.folds, [e.name for e in entries], list(map(store.read, entries))
    scores = [score_of(metric, model) for model in models]
    readings = [metrics.reading(metric, folds, m.oof, m.meta.kind) for m in models]
    difference = metrics.paired(metric, folds, *readings)
    matrices = _matrices(entries, models)
    fit = cross_fit(metric, folds, matrices.oof, kinds=[model.meta.kind for model in models])
    blended = metrics.reading(metric, folds, fit.oof, fit.kind)
    gain = metrics.paired(metric, folds, blended, readings[int(difference.difference < 0)])
    assert fit.weights is not None
    by_fold = enumerate(zip(scores[0].folds, scores[1].folds, strict=False))
    return Comparison(
        *(names[0], names[1], metric.name),
        scores={name: score.value for name, score in zip(names, scores, strict=True)},
        difference=difference,
        folds=[
            FoldScores(k, x, y, None if x is None or y is None else metric.sign * (x - y))
            for k, (x, y) in by_fold
        ],
        correlation=_correlation(metric, models),
        blend=Blend(fit.score.value, dict(zip(names, fit.weights.tolist(), strict=True)), gain),
        findings=[f for f in vet(folds, matrices) if f.excludes and f.code != "duplicate"],
    )


def _leader(lead: float | None) -> str:
    return "" if not lead else "A" if lead > 0 else "B"


def _matrices(entries: list[Entry], models: list[Artifact]) -> Matrices:
    oof = np.stack([model.oof[model.folds.validated] for model in models])
    return Matrices(entries, oof, np.stack([model.test for model in models]), {})


def _correlation(metric: Metric, models: list[Artifact]) -> float:
    folds = models[0].folds
    scaled = [metrics.to_probability(folds, m.oof, m.test[:0], m.meta.kind)[0] for m in models]
    errors = residuals(metric, folds, np.stack([oof[folds.validated] for oof in scaled]))
    return float(correlation(covariance(errors))[0, 1])
