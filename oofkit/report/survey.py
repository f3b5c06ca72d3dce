"""Reading the store once: every model's score and findings, and its predictions on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oofkit import metrics, threads
from oofkit.arrays import Floats, Ints
from oofkit.combining.members import precision
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.metrics import Metric, Score
from oofkit.metrics.calibration import needs_calibration
from oofkit.metrics.crossfit import scrambled
from oofkit.store import Entry, Listing, Matrices, Store, load_matrices
from oofkit.vetting import Finding, vet

# What relates models to each other is computed on this many predictions, however large the store.
_SAMPLE_CELLS = 10_000_000
_FEWEST_ROWS = 2_000
_MOST_ROWS = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """Models by their position in ``matrices``. ``focus`` is the one that the report is about."""

    folds: Folds
    metric: Metric
    listing: Listing
    matrices: Matrices
    scores: list[Score]
    findings: list[Finding]
    focus: int = 0

    @classmethod
    def of(cls, store: Store, metric: Metric, listing: Listing, focus: Entry | None) -> "Survey":
        """Without a ``focus``, the best base model takes its place."""
        wanted = _entries(listing, focus)
        matrices = load_matrices(store, wanted, precision(store.folds, len(wanted)))
        if not matrices.entries or (focus and focus.name in matrices.unusable):
            raise OofkitError(_why_none(listing, matrices, focus))
        folds, entries = store.folds, matrices.entries

        def score(index: int) -> Score:
            meta, oof = entries[index].meta, matrices.oof[index]
            return metrics.score_of(metric, meta.score, lambda: (folds, oof, meta.kind))

        base = sum(map(_is_base, entries))
        findings = vet(
            folds, Matrices(entries[:base], matrices.oof[:base], matrices.test[:base], {})
        )
        scores = threads.each(score, range(len(entries)))
        survey = cls(folds, metric, listing, matrices, scores, findings)
        names = survey.names
        return replace(survey, focus=names.index(focus.name) if focus else (*survey.sound, 0)[0])

    @property
    def entries(self) -> list[Entry]:
        return self.matrices.entries

    @cached_property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @cached_property
    def ranking(self) -> list[int]:
        """Every model, the best first."""
        values = [score.value for score in self.scores]
        merits = [-np.inf if value is None else self.metric.sign * value for value in values]
        return sorted(range(len(merits)), key=lambda index: -merits[index])

    @cached_property
    def excluded(self) -> set[str]:
        return {finding.member for finding in self.findings if finding.excludes}

    @cached_property
    def sound(self) -> list[int]:
        """The base models that ``combine`` would take, the best first."""
        base = (index for index in self.ranking if _is_base(self.entries[index]))
        return [index for index in base if self.names[index] not in self.excluded]

    @cached_property
    def members(self) -> list[int | None]:
        """Where each member of the focus is, or None for one that is gone."""
        places = {entry.path: index for index, entry in enumerate(self.entries)}
        found = (self.listing.by_hash.get(m.hash) for m in self.entries[self.focus].meta.members)
        return [places.get(entry.path) if entry else None for entry in found]

    @cached_property
    def sample(self) -> "Sample":
        return Sample.of(self.folds, self.matrices)


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Some validated rows. ``oof`` is ``(models, rows, width)``, all on the task's own scale."""

    folds: Folds
    oof: Floats

    @classmethod
    def of(cls, folds: Folds, matrices: Matrices) -> "Sample":
        models, _, width = matrices.oof.shape
        wanted = int(np.clip(_SAMPLE_CELLS // (models * width), _FEWEST_ROWS, _MOST_ROWS))
        by_id = np.arange(folds.n_train)[folds.train_order]
        rows = some_of(by_id[folds.validated[by_id]], wanted)
        part = folds.reordered(rows, slice(None))
        oof = matrices.oof.take(np.cumsum(folds.validated)[rows] - 1, axis=1)
        for pred, entry in zip(oof, matrices.entries, strict=True):
            if needs_calibration(folds.task, entry.meta.kind):
                pred[:], _ = metrics.to_probability(part, pred, pred[:0], entry.meta.kind)
        return cls(part, oof)


def some_of(rows: Ints, wanted: int) -> Ints:
    """At most ``wanted`` of the rows, in their order. Chosen as if at random, but always alike."""
    if len(rows) <= wanted:
        return rows
    return rows[np.sort(scrambled(np.arange(len(rows))).argpartition(wanted)[:wanted])]


def _is_base(entry: Entry) -> bool:
    return not (entry.meta.is_ensemble or entry.superseded)


def _entries(listing: Listing, focus: Entry | None) -> Sequence[Entry]:
    """The current models, base ones first, and the superseded ones that the focus rests on."""
    members = (listing.by_hash.get(m.hash) for m in focus.meta.members) if focus else ()
    by_path = {entry.path: entry for entry in (*listing.current, focus, *members) if entry}
    return sorted(by_path.values(), key=lambda entry: not _is_base(entry))


def _why_none(listing: Listing, matrices: Matrices, focus: Entry | None) -> str:
    if focus:
        return matrices.unusable[focus.name]
    reasons = [*listing.unusable.values(), *matrices.unusable.values()]
    return reasons[0] if reasons else "There are no models yet. Make one with `oofkit train lgbm`."
