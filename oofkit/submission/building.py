"""From a model's test predictions to what its submission holds."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from oofkit import metrics
from oofkit.arrays import Array, Floats
from oofkit.display import number
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.layout import Form, Layout
from oofkit.metrics import Metric, Score
from oofkit.metrics.losses import LEAST_PROBABILITY
from oofkit.store import Artifact
from oofkit.submission.cells import table_of
from oofkit.submission.csv_file import write_csv


@dataclass(frozen=True)
class Written:
    """A submission file. ``steps`` says what was done to the stored predictions."""

    path: Path
    rows: int
    form: Form
    score: Score
    steps: tuple[str, ...]


def write(
    path: Path,
    artifact: Artifact,
    metric: Metric,
    ids: pa.Array | None = None,
    pred: Floats | None = None,
) -> Written:
    """Write a model's submission: of its test rows, or of new rows with their ``ids`` and ``pred``.

    Whatever has to be fitted for it, thresholds or a mapping of margins, is fitted on the model's
    out-of-fold predictions.
    """
    folds, kind = artifact.folds, artifact.meta.kind
    if ids is None or pred is None:
        ids, pred = in_sample_order(folds, artifact.test)
    layout = layout_for(folds, metric)
    score = score_of(metric, artifact)
    _, scaled = metrics.to_probability(folds, artifact.oof, pred, kind)
    content, steps = _content(layout, metric, scaled, score.decision)
    if scaled is not pred:
        scale = "probabilities" if folds.task.is_classification else "the target's scale"
        steps.insert(0, f"Its {kind}s were mapped to {scale}, by a fit on its out-of-fold rows.")
    write_csv(path, table_of(layout, folds.task, ids, content), has_header=layout.has_header)
    return Written(path, len(ids), layout.form, score, tuple(steps))


def score_of(metric: Metric, artifact: Artifact) -> Score:
    """A model's stored score, or a new one where that is of another metric."""
    meta = artifact.meta
    return metrics.score_of(metric, meta.score, lambda: (artifact.folds, artifact.oof, meta.kind))


def in_sample_order(folds: Folds, test: Array) -> tuple[pa.Array, Array]:
    """The test ids and their rows of ``test``, in the order of the sample submission."""
    if not folds.n_test:
        raise OofkitError(
            "This competition has no test rows, so there is nothing to submit. Predict the rows "
            "of a file with `oofkit predict FILE`."
        )
    if folds.sample_row is None:
        return folds.test_ids, test
    order = np.argsort(folds.sample_row, kind="stable")
    return folds.test_ids.take(order), test[order]


def layout_for(folds: Folds, metric: Metric) -> Layout:
    """The competition's layout, in the form that a metric chosen after ``init`` asks for."""
    layout, task = folds.layout, folds.task
    if metric.is_own or not task.classes:
        return layout
    asked = metrics.describe(metric.name)
    has_class_columns = len(layout.outputs) > 1 and not task.has_many_targets
    if has_class_columns or (asked.form, asked.k) == _form_of(folds.metric):
        return layout
    if asked.form in ("labels", "top-k"):
        outputs = layout.outputs if task.has_many_targets else task.targets
        return replace(layout, form=asked.form, k=asked.k, outputs=outputs)
    if task.kind == "multiclass":  # one column cannot hold the probabilities of many classes
        return layout
    return replace(layout, form="probabilities" if task.is_classification else "values")


def _form_of(name: str) -> tuple[Form, int]:
    definition = metrics.describe(name)
    return definition.form, definition.k


def valid_range(metric: Metric) -> tuple[float, float]:
    """The numbers that a submission for this metric may hold."""
    if metric.task.is_classification:
        return 0.0, 1.0
    return 0.0 if metric.loss == "squared log" else -np.inf, np.inf


def _content(
    layout: Layout, metric: Metric, pred: Floats, decision: tuple[float, ...]
) -> tuple[Array, list[str]]:
    task = metric.task
    if layout.form == "top-k":
        return metrics.decide(replace(metric, reads="top-k", k=layout.k), task, pred), []
    if layout.form == "labels":
        steps = [_decision_step(metric, decision)] if decision else []
        return metrics.decide(metric, task, pred, decision), steps
    low, high = valid_range(metric)
    if task.is_classification and metric.reads == "probabilities":
        # A grader that does not clip would find the log loss of an exact 0 or 1 infinite.
        low, high = (
            LEAST_PROBABILITY,
            1 - max(LEAST_PROBABILITY, float(np.finfo(pred.dtype).epsneg)),
        )
    raised = 0 if task.is_classification else int(np.count_nonzero(pred < low))
    step = f"{count(raised, 'negative value')} became 0, as {metric.name} needs."
    return np.clip(pred, low, high, dtype=pred.dtype), [step] if raised else []


def _decision_step(metric: Metric, decision: tuple[float, ...]) -> str:
    kind = metric.task.kind
    what = "cut points" if kind == "ordinal" or metric.name == "qwk" else "thresholds"
    if kind == "multiclass" and metric.name != "qwk":
        what = "class factors"
    what = "threshold" if len(decision) == 1 else what
    return f"Labels follow the {what} fitted for {metric.name}: {few(map(number, decision), 8)}."
