"""``init``: read the tables, settle the task and the folds, and write them down."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oofkit import metrics, schemes
from oofkit.errors import OofkitError
from oofkit.folds import Folds
from oofkit.project import roles, trust
from oofkit.project.earlier import (
    agreed,
    check_same,
    check_weights,
    has_models,
    in_store,
    is_stored,
    pose_as,
    with_inherited,
)
from oofkit.project.given_folds import teammates_folds
from oofkit.project.identity import identify
from oofkit.project.inputs import read_inputs
from oofkit.project.loading import Project, label_difference, like, stamped_settings
from oofkit.project.merging import given_settings, merged, refreshed
from oofkit.project.options import SPLITTING
from oofkit.project.problem import Problem, layout_for, usual_metric
from oofkit.project.settings import Settings, checked, read_settings, settings_path, write_settings
from oofkit.project.splitting import Choice, Splitting, split
from oofkit.project.summary import Summary, summarize
from oofkit.store import Store


def start(
    root: Path, store: Store, data: Any, options: Mapping[str, Any]
) -> tuple[Project, Summary]:
    """Nothing is written until everything has been read and found sound."""
    saved = read_settings(root, store)
    given, frames = given_settings(data, options, root)
    splitting = checked(Splitting, {name: options.get(name) for name in SPLITTING})
    settings = merged(saved, given, frames, root, store.path)
    theirs = _teammates(splitting)
    if theirs is not None and not (settings.train or settings.labels or frames):
        return _without_data(Project(root, settings), store, theirs, given)
    inputs = read_inputs(settings, root, frames)
    settings = refreshed(settings, given, inputs)
    identity = identify(inputs, settings.id)
    earlier = agreed(theirs, identity) if theirs else in_store(store, identity)
    is_binding = theirs is not None or not (saved and saved.id is not None) or has_models(store)
    problem = pose_as(earlier if is_binding else None, inputs, identity, settings)
    if theirs is not None and earlier is not None:
        check_same(problem, earlier)
    elif earlier and (
        splitting.given()
        or _asks_anew(settings, stamped_settings(store) or saved)
        or label_difference(problem, earlier)
    ):
        earlier = None
    choice = _as_before(problem, earlier) if earlier else split(problem, splitting)
    spec = options.get("metric") or (settings.metric and trust.allowed(settings.metric, root))
    folds = _folds(problem, choice, spec, earlier)
    settings = problem.settings.but(metric=settings.metric or folds.metric)
    project = Project(root, settings, frames, problem)
    _write(project, store, folds, given)
    return project, summarize(project, store, choice.basis, spec or (theirs and theirs.metric))


def _teammates(splitting: Splitting) -> Folds | None:
    others = splitting.given().keys() - {"folds_from"}
    if splitting.folds_from is not None and others:
        raise OofkitError(f"--folds-from settles the folds. Leave out --{min(others)}.")
    return teammates_folds(splitting.folds_from)


def _without_data(
    project: Project, store: Store, folds: Folds, given: Settings
) -> tuple[Project, Summary]:
    """Enough to add, combine and submit."""
    if given.metric and metrics.is_builtin(given.metric):
        metrics.get(given.metric, folds.task)
    metric = project.settings.metric or folds.metric
    project = Project(project.root, like(project.settings, folds).but(metric=metric))
    _write(project, store, folds, given)
    return project, summarize(project, store, "", metric)


def _asks_anew(settings: Settings, before: Settings | None) -> bool:
    """Whether another group or time column is named than the store's folds were made with."""
    before = before or Settings()
    return settings.group not in (None, before.group) or settings.time not in (None, before.time)


def _as_before(problem: Problem, folds: Folds) -> Choice:
    name, group = problem.settings.group, folds.group
    if name:
        group = roles.groups(problem, name)
    return Choice(schemes.Assignment(folds.scheme, folds.fold, folds.trains_from), group)


def _folds(problem: Problem, choice: Choice, spec: Any, earlier: Folds | None) -> Folds:
    settings, train, identity = problem.settings, problem.inputs.train, problem.identity
    usual = earlier.metric if earlier and earlier.task == problem.task else usual_metric(problem)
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
            f"{metric.name} needs a target above -1, but it goes down to {problem.y.min():g}. "
            "Give another --metric."
        )
    return folds if earlier is None else with_inherited(folds, earlier, problem)


def _write(project: Project, store: Store, folds: Folds, given: Settings) -> None:
    path = settings_path(project.root, store)
    if not is_stored(folds, store):
        check_weights(folds, store)
        store.set_folds(folds)
    if project.settings != read_settings(project.root, store):  # or the user's comments would go
        write_settings(path, project.settings)
    if given.metric:
        trust.allow(given.metric, project.root)
    if project.problem is not None:
        project.stamp(store)
