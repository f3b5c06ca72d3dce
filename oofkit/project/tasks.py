"""The kind of task, from the targets, the metric and the sample."""

from collections.abc import Sequence

import numpy as np

from oofkit import metrics
from oofkit.errors import OofkitError, count, few
from oofkit.project.labels import Target, is_one_hot
from oofkit.project.sample import Sample
from oofkit.task import TaskKind

_FEW_CLASSES = 20  # whole numbers with more values than this are amounts, unless told otherwise


def guess_kind(
    targets: Sequence[Target], metric: str | None, sample: Sample, remarks: list[str]
) -> TaskKind:
    """``metric`` is a built-in name. Where another reading is possible, a remark says so."""
    likeliest = metrics.describe(metric).tasks[0] if metric else None
    if max(target.size for target in targets) < 2:
        raise OofkitError(
            f"The target {targets[0].name!r} has one value in every row, so there is nothing to "
            "learn. Check --target."
        )
    if len(targets) > 1:
        return _of_many(targets, metric, likeliest)
    (target,) = targets
    if likeliest == "regression":
        is_yes_no = target.size == 2 and (not target.is_numeric or _is_zero_one(target))
        return "binary" if is_yes_no else "regression"
    if target.size == 2:
        return "binary"
    if likeliest is None and len(sample.asked) <= 1 and target.is_numeric:
        return _of_numbers(target, sample, remarks)
    if target.is_numeric and not target.is_whole and target.size > _FEW_CLASSES:
        raise OofkitError(
            f"The target {target.name!r} holds amounts ({few(target.numbers[:4].tolist())}), and "
            f"{metric or 'the sample'} is for classes. Check --target, or give --metric rmse."
        )
    return "ordinal" if likeliest == "ordinal" and len(sample.asked) <= 1 else "multiclass"


def _of_many(targets: Sequence[Target], metric: str | None, likeliest: TaskKind | None) -> TaskKind:
    are_labels = all(not target.is_numeric or _is_zero_one(target) for target in targets)
    if not are_labels and (likeliest in (None, "regression") or max(t.size for t in targets) > 2):
        return "multitarget"
    is_exclusive = not metric or metrics.describe(metric).name.endswith("logloss")
    return (
        "multiclass" if is_exclusive and len(targets) > 2 and is_one_hot(targets) else "multilabel"
    )


def _of_numbers(target: Target, sample: Sample, remarks: list[str]) -> TaskKind:
    if not target.is_whole or target.size > _FEW_CLASSES or sample.has_fractions:
        if target.is_whole and not sample.has_fractions and target.size <= 5 * _FEW_CLASSES:
            remarks.append(
                f"{target.name} has {count(target.size, 'different whole number')}, taken as "
                "amounts. If they are classes, give --task multiclass."
            )
        return "regression"
    remarks.append(
        f"{target.name} has {count(target.size, 'different whole number')}, taken as classes. If "
        "they are grades or amounts, give --metric, or --task ordinal or regression."
    )
    return "multiclass"


def _is_zero_one(target: Target) -> bool:
    return target.size <= 2 and bool(np.isin(target.numbers, (0, 1)).all())
