"""From the models in a store to an ensemble in it."""

from pathlib import Path
from typing import Any

import numpy as np

from oofkit import metrics, threads
from oofkit.arrays import Floats
from oofkit.combining import advice
from oofkit.combining.auto import ROWS_PER_MEMBER
from oofkit.combining.combined import Combined
from oofkit.combining.crossfitting import Ensemble, fit_ensemble
from oofkit.combining.formula import Formula
from oofkit.combining.members import as_list, matches, precision, without
from oofkit.combining.methods import AVERAGES, method_of
from oofkit.combining.request import Request, asked_for, summable
from oofkit.errors import OofkitError, count, few, unknown
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.progress import note
from oofkit.store import Artifact, Entry, Listing, Matrices, Member, Store, load_matrices
from oofkit.vetting import Finding, vet

_CELLS_TO_ANNOUNCE = 10**8
_STATUSES = ("verified", "unknown", "different")


@threads.serial_blas()
def combine(store: Store, metric: Metric, request: Request) -> Combined:
    folds, listing = store.folds, store.scan()
    entries, given = asked_for(listing, request)
    method_of(
        request.spec, metric, list(given.values()) or None, request.negative, request.features
    )
    # In the order of their hashes, so that neither names nor the order given change the result.
    entries = sorted(entries, key=lambda entry: (entry.meta.is_ensemble, entry.meta.hash))
    if len(entries) * folds.n_train * folds.task.width > _CELLS_TO_ANNOUNCE:
        note(f"Combining {count(len(entries), 'model')} on {count(folds.n_train, 'row')} ...")
    matrices = load_matrices(store, entries, precision(folds, len(entries)))
    findings = _vetted(folds, matrices)
    excluded = _excluded(listing, matrices, findings, request)
    matrices = without(matrices, list(excluded))
    entries, kinds = matrices.entries, [entry.meta.kind for entry in matrices.entries]

    scores = _scores(metric, folds, matrices)
    best = max(range(len(entries)), key=lambda at: _merit(metric, scores[at]))
    of_best = metrics.reading(metric, folds, matrices.oof[best].copy(), kinds[best])
    suggestion = advice.suggest(entries, matrices.oof)
    weights = summable([given[entry.name] for entry in entries]) if given else None
    method = method_of(request.spec, metric, weights, request.negative, request.features)
    ensemble = fit_ensemble(metric, folds, matrices.oof, matrices.test, kinds, method)
    of_ensemble = metrics.reading(metric, folds, ensemble.oof, ensemble.kind)
    # The reason why a file cannot be read may hold a local path, which no shared file should.
    faults = {f.member: f.reason for f in findings if f.excludes and f.member in excluded}
    saved = _save(store, request, ensemble, entries, best=entries[best].name, excluded=faults)
    return Combined(
        name=saved.name,
        hash=saved.meta.hash,
        method=request.method_name,
        metric=metric.name,
        score=ensemble.score.value,
        weights=_by_weight(entries, ensemble.weights),
        scores={entry.name: score for entry, score in zip(entries, scores, strict=True)},
        best=entries[best].name,
        best_score=scores[best],
        gain=metrics.paired(metric, folds, of_ensemble, of_best) if len(entries) > 1 else None,
        excluded=excluded,
        findings=findings,
        notes=_other_folds(entries) + _too_flexible(request, entries, len(ensemble.oof)),
        suggestion=suggestion,
    )


def _vetted(folds: Folds, matrices: Matrices) -> list[Finding]:
    """Of the base models, which come first. Ensembles are made of others, and would mislead it."""
    bases = slice(sum(not entry.meta.is_ensemble for entry in matrices.entries))
    return vet(
        folds, Matrices(matrices.entries[bases], matrices.oof[bases], matrices.test[bases], {})
    )


def _excluded(
    listing: Listing, matrices: Matrices, findings: list[Finding], request: Request
) -> dict[str, str]:
    keep, names = as_list(request.keep), [entry.name for entry in matrices.entries]
    for pattern in keep:
        if not any(matches(name, pattern) for name in names):
            raise unknown("member to keep", pattern, names)
    faulty = {
        finding.member: finding.reason
        for finding in findings
        if finding.excludes and not any(matches(finding.member, pattern) for pattern in keep)
    }
    is_plain = request.models is None and request.tag is None and request.author is None
    unlisted = {name: why for name, why in listing.unusable.items() if is_plain and "@" not in name}
    excluded = dict(sorted((unlisted | matrices.unusable | faulty).items()))
    if len(faulty) == len(names):
        reasons = " ".join(
            f"{name}: {why.rstrip('.')}." for name, why in list(excluded.items())[:5]
        )
        raise OofkitError(
            f"Every model has a fault. {reasons} See `oofkit check`, or overrule it with "
            "`--keep NAME`."
        )
    return excluded


def _scores(metric: Metric, folds: Folds, matrices: Matrices) -> list[float | None]:
    def of(at: int) -> float | None:
        meta = matrices.entries[at].meta
        return metrics.score_of(
            metric, meta.score, lambda: (folds, matrices.oof[at], meta.kind)
        ).value

    return threads.each(of, range(len(matrices.entries)))


def _merit(metric: Metric, score: float | None) -> float:
    return -np.inf if score is None else metric.sign * score


def _save(
    store: Store, request: Request, ensemble: Ensemble, entries: list[Entry], **known: Any
) -> Entry:
    folds, weights = store.folds, ensemble.weights
    used = [at for at in range(len(entries)) if weights is None or weights[at]] or [0]
    kinds = [entry.meta.kind for entry in entries]
    formula = Formula.of(ensemble, kinds, used, method=request.method_name, **known)
    oof = np.full((folds.n_train, folds.task.width), np.nan)
    oof[folds.validated] = ensemble.oof
    artifact = Artifact.of(
        folds,
        oof,
        ensemble.test,
        ensemble.kind,
        score=ensemble.score,
        fold_status=max((entries[at].meta.fold_status for at in used), key=_STATUSES.index),
        test_from="members",
        estimator=type(request.spec).__name__ if weights is None else request.spec,
        members=[
            Member(
                name=entries[at].name,
                hash=entries[at].meta.hash,
                weight=None if weights is None else weights[at],
            )
            for at in used
        ],
        combiner=formula.model_dump(mode="json"),
    )
    if saved := getattr(ensemble.fitted, "saved", None):
        from oofkit.store import sealed

        sealed.write(stacker_path(store, artifact.meta.hash), saved)
    return store.save(request.name, artifact)


def stacker_path(store: Store, hash: str) -> Path:
    """Where the fitted scikit-learn stacker of an ensemble is kept."""
    return store.local / "models" / hash / "stacker"


def _by_weight(entries: list[Entry], weights: Floats | None) -> dict[str, float | None]:
    names = [entry.name for entry in entries]
    if weights is None:
        return dict.fromkeys(sorted(names))
    return dict(sorted(zip(names, weights.tolist(), strict=True), key=lambda p: (-abs(p[1]), p[0])))


def _other_folds(entries: list[Entry]) -> list[str]:
    doubtful = sorted(entry.name for entry in entries if entry.meta.fold_status != "verified")
    if not doubtful:
        return []
    return [
        f"The folds of {count(len(doubtful), 'member')} ({few(doubtful)}) are unknown or differ "
        "from this store's, so the score may be a little optimistic."
    ]


def _too_flexible(request: Request, entries: list[Entry], rows: int) -> list[str]:
    if request.method_name in ("auto", *AVERAGES) or rows >= ROWS_PER_MEMBER * len(entries):
        return []
    return [
        f"With {count(len(entries), 'member')} on {count(rows, 'row')}, this method can fit what "
        "the members saw of the other folds, and its score and gain may be optimistic. The method "
        "auto guards against that."
    ]
