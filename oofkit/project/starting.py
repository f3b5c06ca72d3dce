"""``init``: read the tables, settle the task and the folds, and write them down."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oofkit import metrics, schemes
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.project import roles, trust
from oofkit.project.given_folds import teammates_folds
from oofkit.project.identity import Identity, identify
from oofkit.project.inputs import Inputs, read_inputs, relative
from oofkit.project.loading import Project, difference, like
from oofkit.project.merging import given_settings, merged
from oofkit.project.options import SPLITTING, TABLES
from oofkit.project.problem import Problem, aligned, layout_for, pose, usual_metric
from oofkit.project.settings import Settings, checked, read_settings, write_settings
from oofkit.project.splitting import Choice, Splitting, split
from oofkit.project.summary import Summary, in_words
from oofkit.store import Store
from oofkit.store.fingerprints import fingerprints


def start(
    root: Path, store: Store, data: Any, options: Mapping[str, Any]
) -> tuple[Project, Summary]:
    """Nothing is written until everything has been read and found sound."""
    saved = read_settings(root)
    given, frames = given_settings(data, options, root)
    splitting = checked(Splitting, {name: options.get(name) for name in SPLITTING})
    project = merged(saved, given, frames, root, store.path)
    theirs = _teammates(splitting)
    if theirs is not None and not (project.settings.train or project.settings.labels or frames):
        return _without_data(project, store, theirs)
    settings = project.settings
    inputs = read_inputs(settings, root, frames)
    identity = identify(inputs, settings.id)
    earlier = _agreed(theirs, identity) if theirs else _in_store(store, identity)
    is_binding = theirs is not None or saved is None or any(store.models.glob("*.parquet"))
    problem = _pose(inputs, identity, settings, earlier if is_binding else None)
    if theirs is not None and earlier is not None:
        _check_same(problem, earlier)
    is_moved = any(
        getattr(settings, n) != getattr(saved or Settings(), n) for n in ("group", "time")
    )
    is_kept = theirs is not None or not (splitting.given() or is_moved)
    earlier = earlier if is_kept and earlier and _has_same_labels(problem, earlier) else None
    choice = _as_before(problem, earlier) if earlier else split(problem, splitting)
    spec = options.get("metric") or (settings.metric and trust.allowed(settings.metric, root))
    folds = _folds(problem, choice, spec, earlier)
    settings = problem.settings.but(metric=settings.metric or folds.metric)
    project = Project(root, settings, frames, problem)
    _write(project, store, folds, given)
    return project, _summary(project, store, choice.basis, spec)


def _teammates(splitting: Splitting) -> Folds | None:
    others = splitting.given().keys() - {"folds_from"}
    if splitting.folds_from is not None and others:
        raise OofkitError(f"--folds-from settles the folds. Leave out --{min(others)}.")
    return teammates_folds(splitting.folds_from)


def _without_data(project: Project, store: Store, folds: Folds) -> tuple[Project, Summary]:
    """Enough to add, combine and submit."""
    given = project.settings
    if given.metric:
        metrics.get(_named(given.metric, project.root), folds.task)
    project = Project(project.root, like(given, folds).but(metric=given.metric or folds.metric))
    _write(project, store, folds, given)
    return project, _summary(project, store, "", given.metric)


def _named(spec: str, root: Path) -> str:
    return spec if metrics.is_builtin(spec) else str(root / spec)


def _agreed(theirs: Folds, identity: Identity) -> Folds:
    try:
        return aligned(theirs, identity)
    except OofkitError as error:
        raise _other_data(str(error).removesuffix(" It needs one row for each id.")) from error


def _in_store(store: Store, identity: Identity) -> Folds | None:
    """The store's folds, if they are sound and for these rows."""
    with suppress(OofkitError):
        return aligned(store.folds, identity)
    return None


def _pose(inputs: Inputs, identity: Identity, settings: Settings, earlier: Folds | None) -> Problem:
    """What is left open follows the folds that a teammate or existing models already go by."""
    builtin = settings.metric if settings.metric and metrics.is_builtin(settings.metric) else None
    asked = settings.but(metric=builtin)
    if earlier is not None and settings.target in (None, earlier.task.targets):
        with suppress(OofkitError):
            problem = pose(inputs, identity, like(asked, earlier))
            if problem.task.classes != earlier.task.classes and not asked.classes:
                problem = pose(inputs, identity, problem.settings.but(classes=earlier.task.classes))
            return problem
    return pose(inputs, identity, asked)


def _check_same(problem: Problem, theirs: Folds) -> None:
    if change := difference(problem, theirs):
        raise _other_data(f"Here {change}.")


def _other_data(evidence: str) -> OofkitError:
    return OofkitError(
        f"The folds of --folds-from were made on other data. {evidence} Check that both sides "
        "use the same competition files, id and target."
    )


def _has_same_labels(problem: Problem, folds: Folds) -> bool:
    return difference(problem, folds) is None


def _as_before(problem: Problem, folds: Folds) -> Choice:
    name, group = problem.settings.group, folds.group
    if name:
        group = roles.groups(problem.inputs.train, name, problem.settings.dates)
    return Choice(schemes.Assignment(folds.scheme, folds.fold, folds.trains_from), group)


def _folds(problem: Problem, choice: Choice, spec: Any, earlier: Folds | None) -> Folds:
    settings, train, identity = problem.settings, problem.inputs.train, problem.identity
    usual = earlier.metric if earlier else usual_metric(problem)
    metric = metrics.get(spec or usual, problem.task)
    folds = Folds(
        task=problem.task,
        layout=layout_for(problem, metric),
        metric=usual if metric.is_own else metric.name,
        train_ids=identity.train,
        test_ids=identity.test,
        y=problem.y,
        weight=roles.weights(train, settings.weight) if settings.weight else None,
        group=choice.group,
        side={train.require(n): roles.side(train, n, settings.dates) for n in settings.side or ()},
        sample_row=identity.sample_row,
        **vars(choice.assignment),
    )
    if metric.loss == "squared log" and problem.y.min() <= -1:
        raise OofkitError(
            f"{metric.name} needs a target above -1, but it goes down to {problem.y.min():g}. Give another --metric."
        )
    return folds if earlier is None else _with_inherited(folds, earlier, problem)


def _with_inherited(folds: Folds, earlier: Folds, problem: Problem) -> Folds:
    """A teammate's folds may hold what these files and settings do not."""
    if problem.settings.weight is None:
        folds = replace(folds, weight=earlier.weight)
    if problem.settings.side is None:
        folds = replace(folds, side=earlier.side)
    if problem.inputs.sample is None and problem.settings.sample is None:
        if (folds.layout.form, folds.task) == (earlier.layout.form, earlier.task):
            folds = replace(folds, layout=earlier.layout, sample_row=earlier.sample_row)
    return folds


def _write(project: Project, store: Store, folds: Folds, given: Settings) -> None:
    if not _is_stored(folds, store):
        store.set_folds(folds)
    write_settings(project.root, project.settings)
    if given.metric:
        trust.allow(given.metric, project.root)
    if project.files:
        project.stamp(store)


def _is_stored(folds: Folds, store: Store) -> bool:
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


def _summary(project: Project, store: Store, basis: str, metric: Any) -> Summary:
    settings, problem, folds = project.settings, project.problem, store.folds
    names = {
        role: "a frame" if role in project.frames else getattr(settings, role) for role in TABLES
    }
    targets = settings.target or folds.task.targets
    used = {
        *targets,
        settings.weight,
        settings.group,
        settings.time,
        settings.id,
        *(settings.side or ()),
    }
    remarks = list(problem.remarks) if problem else []
    if problem and not metric:
        remarks.append(
            f"No metric was given, so it is {folds.metric}. Name the competition's with --metric."
        )
    return Summary(
        files={role: Path(name).name for role, name in names.items() if name},
        id=settings.id or None if problem else folds.layout.id,
        target=targets,
        task=folds.task.kind,
        classes=folds.task.classes,
        metric=getattr(metric, "__name__", None) or settings.metric or folds.metric,
        features=problem.features if problem else [],
        train_only=[n for n in problem.inputs.train_only if n not in used] if problem else [],
        n_train=folds.n_train,
        n_test=folds.n_test,
        scheme=folds.scheme,
        n_folds=folds.n_folds,
        n_repeats=folds.n_repeats,
        layout=folds.layout,
        store=relative(store.path, Path()),
        remarks=remarks,
        splits=in_words(folds, basis),
    )
