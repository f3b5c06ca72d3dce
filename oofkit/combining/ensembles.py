"""From the models in a store to an ensemble in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from oofkit import metrics, threads
from oofkit.arrays import Floats
from oofkit.combining import advice
from oofkit.combining.combined import Combined
from oofkit.combining.crossfitting import Ensemble, fit_ensemble
from oofkit.combining.formula import Formula
from oofkit.combining.members import as_list, choose, matches, precision, without
from oofkit.combining.methods import method_of
from oofkit.errors import OofkitError, count, few, unknown
from oofkit.folds import Folds
from oofkit.metrics import Metric
from oofkit.store import Artifact, Entry, Listing, Matrices, Member, Store, load_matrices
from oofkit.store.names import check_name, name_key
from oofkit.vetting import Finding, vet

_STATUSES = ("verified", "unknown", "different")


@dataclass(frozen=True)
class Request:
    """The arguments of :meth:`oofkit.Competition.combine`."""

    models: Any = None
    method: Any = "auto"
    name: str = "ensemble"
    tag: Any = None
    author: Any = None
    keep: Any = ()
    weights: Mapping[str, float] | Sequence[float | str] | None = None
    negative: bool = False
    features: tuple[Any, Any] | None = None

    @property
    def spec(self) -> Any:
        """Given weights make the default method a mean."""
        is_default = isinstance(self.method, str) and self.method == "auto"
        return "mean" if self.weights is not None and is_default else self.method

    @property
    def method_name(self) -> str:
        return self.spec if isinstance(self.spec, str) else "stacker"


def combine(store: Store, metric: Metric, request: Request) -> Combined:
    folds, listing = store.folds, store.scan()
    entries, given = _asked_for(listing, request)
    method_of(
        request.spec, metric, list(given.values()) or None, request.negative, request.features
    )
    # In the order of their hashes, so that neither names nor the order given change the result.
    entries = sorted(entries, key=lambda entry: entry.meta.hash)
    matrices = load_matrices(store, entries, precision(folds, len(entries)))
    findings = vet(folds, matrices)
    excluded = _excluded(listing, matrices, findings, request)
    matrices = without(matrices, list(excluded))
    entries, kinds = matrices.entries, [entry.meta.kind for entry in matrices.entries]

    scores = _scores(metric, folds, matrices)
    best = max(range(len(entries)), key=lambda at: _merit(metric, scores[at]))
    of_best = metrics.reading(metric, folds, matrices.oof[best].copy(), kinds[best])
    suggestion = advice.suggest(entries, matrices.oof)
    weights = _summable([given[entry.name] for entry in entries]) if given else None
    method = method_of(request.spec, metric, weights, request.negative, request.features)
    ensemble = fit_ensemble(metric, folds, matrices.oof, matrices.test, kinds, method)
    of_ensemble = metrics.reading(metric, folds, ensemble.oof, ensemble.kind)
    saved = _save(store, request, ensemble, entries, best=entries[best].name, excluded=excluded)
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
        notes=_notes(entries),
        suggestion=suggestion,
    )


def _asked_for(listing: Listing, request: Request) -> tuple[list[Entry], dict[str, float]]:
    """The members, and the weights that were given for them."""
    check_name(request.name)
    models, weights = request.models, request.weights
    if isinstance(weights, Mapping) and models is None:
        models = list(weights)
    entries = choose(listing, models, request.tag, request.author)
    _check_name_is_free(listing, entries, request.name)
    if weights is None:
        return entries, {}
    if isinstance(weights, Mapping):
        by_key = {name_key(name): weight for name, weight in weights.items()}
        weights = [by_key[key] for entry in entries if (key := name_key(entry.name)) in by_key]
    if len(weights) != len(entries) or models is None:
        raise OofkitError(
            f"There are {count(len(weights), 'weight')} for {count(len(entries), 'model')} "
            f"({few((entry.name for entry in entries), 5)}). Name the models, and give one weight "
            "for each in the same order."
        )
    return entries, {e.name: weight for e, weight in zip(entries, _summable(weights), strict=True)}


def _check_name_is_free(listing: Listing, members: list[Entry], name: str) -> None:
    for entry in listing.current:
        if name_key(entry.name) == name_key(name) and (
            entry in members or not entry.meta.is_ensemble
        ):
            role = "one of the members" if entry.meta.is_ensemble else "a base model"
            raise OofkitError(
                f"{entry.name} is {role}, so the ensemble cannot take its name. Give it another "
                "with `--name`."
            )


def _summable(weights: Sequence[float | str]) -> list[float]:
    try:
        numbers = [float(weight) for weight in weights]
    except (TypeError, ValueError):
        numbers = []
    if not 0 < sum(numbers) < np.inf:
        raise OofkitError(
            f"The weights ({few(weights, 5)}) must be finite numbers with a sum above 0, as in 2,1,1."
        )
    return numbers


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
            f"Every model has a fault. {reasons} See `oofkit check`, or overrule it with `--keep NAME`."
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


def _notes(entries: list[Entry]) -> list[str]:
    doubtful = sorted(entry.name for entry in entries if entry.meta.fold_status != "verified")
    if not doubtful:
        return []
    return [
        f"The folds of {count(len(doubtful), 'member')} ({few(doubtful)}) are unknown or differ "
        "from this store's, so the score may be a little optimistic."
    ]
