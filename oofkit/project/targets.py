"""Which columns are to be predicted."""

import re
from collections.abc import Collection, Sequence

import pyarrow.compute as pc

from oofkit import limits
from oofkit.errors import OofkitError, few
from oofkit.project.inputs import Inputs
from oofkit.project.spelling import named_by
from oofkit.tables import Table, column_key

FOLD_COLUMN = re.compile(
    r"(?i)(.*[\W_])?(s?k|cv)?[\W_]?folds?([\W_]?(\d+|id|no|num|number))?|cv([\W_]?id)?"
)
_USUAL_NAMES = ("target", "label", "y", "class", "标签")


def find_targets(
    inputs: Inputs, given: Sequence[str] | None, asked: Sequence[str], taken: Collection[str]
) -> tuple[str, ...]:
    """``asked`` are the sample's columns beside its id. ``taken`` have another part to play."""
    train = inputs.train
    if given:
        whole = train.find(",".join(given)) or train.find(", ".join(given))
        return (whole,) if whole else tuple(dict.fromkeys(map(train.require, given)))
    free = [name for name in train.names if name not in taken and name not in train.unnamed]
    hidden = [
        name for name in inputs.train_only if name in free and not FOLD_COLUMN.fullmatch(name)
    ]
    named = [train.find(name) for name in asked]
    if named and set(named) <= set(hidden or free):
        return tuple(name for name in train.names if name in named)
    if len(hidden) == 1 or len(free) == 1:
        return tuple(hidden or free)
    return _among(inputs, hidden, free, asked)


def _among(
    inputs: Inputs, hidden: list[str], free: list[str], asked: Sequence[str]
) -> tuple[str, ...]:
    train = inputs.train
    if asked and hidden and None not in (found := named_by(asked, hidden)):
        return tuple(name for name in hidden if name in found)
    if len(asked) > 1:
        fitting = [name for name in hidden if _has_classes(train, name, asked)]
        if len(fitting) == 1:
            return tuple(fitting)
    labelled = [name for name in hidden if inputs.labels and inputs.labels.find(name)]
    usual = [name for name in hidden or free if column_key(name) in _USUAL_NAMES]
    for chosen in labelled, usual:
        if len(chosen) == 1:
            return tuple(chosen)
    if not hidden:
        wanted = f", and none is named {few(map(repr, asked))} as in the sample" if asked else ""
        raise OofkitError(
            f"The target is missing: {train.name} has no column that {inputs.test.name} lacks"
            f"{wanted}. Name it with --target, or give the file that holds it with --labels."
        )
    raise OofkitError(
        f"The target could be any of the columns that only {train.name} has: {few(hidden, 8)}. "
        f"Name it with --target, or several as in --target {','.join(hidden[:2])}."
    )


def _has_classes(train: Table, name: str, asked: Sequence[str]) -> bool:
    values = pc.unique(train.text(name)).drop_null()
    return len(values) <= limits.CLASSES and None not in named_by(asked, values.to_pylist())
