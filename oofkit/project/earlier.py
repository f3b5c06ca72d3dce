"""Folds that are already there: in the store, or from a teammate."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from oofkit import metrics
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.project.identity import Identity
from oofkit.project.inputs import Inputs
from oofkit.project.loading import difference, like
from oofkit.project.problem import Problem, aligned, pose
from oofkit.project.settings import Settings
from oofkit.store import Store
from oofkit.store.fingerprints import fingerprints


def has_models(store: Store) -> bool:
    return any(store.models.glob("*.parquet"))


def check_weights(folds: Folds, store: Store) -> None:
    """The fingerprints leave weights out, but the scores stored with the models depend on them."""
    old = (
        in_store(store, Identity(None, folds.train_ids, folds.test_ids))
        if has_models(store)
        else None
    )
    if old is not None and not np.array_equal(np.asarray(old.weight), np.asarray(folds.weight)):
        raise OofkitError(
            f"The models in {store.path} were scored with other sample weights. Keep both with "
            "`--store OTHER_FOLDER`, or `oofkit remove` the models first."
        )


def agreed(theirs: Folds, identity: Identity) -> Folds:
    try:
        return aligned(theirs, identity)
    except OofkitError as error:
        raise _other_data(str(error).removesuffix(" It needs one row for each id.")) from error


def in_store(store: Store, identity: Identity) -> Folds | None:
    """The store's folds, if they are sound and for these rows."""
    with suppress(OofkitError):
        return aligned(store.folds, identity)
    return None


def pose_as(
    earlier: Folds | None, inputs: Inputs, identity: Identity, settings: Settings
) -> Problem:
    """What is left open follows the folds that a teammate or existing models already go by."""
    builtin = settings.metric if settings.metric and metrics.is_builtin(settings.metric) else None
    asked = settings.but(metric=builtin)
    if earlier is not None and settings.target in (
        None,
        earlier.task.targets,
        earlier.task.classes,
    ):
        with suppress(OofkitError):
            problem = pose(inputs, identity, like(asked, earlier))
            if problem.task.classes != earlier.task.classes and not asked.classes:
                problem = pose(inputs, identity, problem.settings.but(classes=earlier.task.classes))
            return problem
    return pose(inputs, identity, asked)


def check_same(problem: Problem, theirs: Folds) -> None:
    if change := difference(problem, theirs):
        raise _other_data(f"Here {change}.")


def with_inherited(folds: Folds, earlier: Folds, problem: Problem) -> Folds:
    """A teammate's folds may hold what these files and settings do not."""
    if problem.settings.weight is None:
        folds = replace(folds, weight=earlier.weight)
    if problem.settings.side is None:
        folds = replace(folds, side=earlier.side)
    is_alike = (folds.layout.form, folds.task) == (earlier.layout.form, earlier.task)
    if is_alike and problem.inputs.sample is None and problem.settings.sample is None:
        folds = replace(folds, layout=earlier.layout, sample_row=earlier.sample_row)
    return folds


def is_stored(folds: Folds, store: Store) -> bool:
    """Whether the folds file already says exactly this, so that it can be left untouched."""
    try:
        old = store.folds
    except OofkitError:
        return False
    facts = [(f.task, f.layout, f.metric, f.scheme, list(f.side)) for f in (old, folds)]
    arrays = [[f.fold, f.weight, f.group, f.sample_row, *f.side.values()] for f in (old, folds)]
    return (
        facts[0] == facts[1]
        and old.train_ids.equals(folds.train_ids)
        and old.test_ids.equals(folds.test_ids)
        and all(np.array_equal(np.asarray(a), np.asarray(b)) for a, b in zip(*arrays, strict=True))
        and fingerprints(old) == fingerprints(folds)
    )


def _other_data(evidence: str) -> OofkitError:
    return OofkitError(
        f"The folds of --folds-from were made on other data. {evidence} Check that both sides "
        "use the same competition files, id and target."
    )
