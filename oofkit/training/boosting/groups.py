"""Which path a booster takes, and where each fold's number of rounds comes from."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from importlib import import_module
from itertools import groupby

import numpy as np
from scipy import sparse

from oofkit.errors import OofkitError
from oofkit.training.boosting.encoding import Encoded, Encoder
from oofkit.training.boosting.fast import Fast
from oofkit.training.boosting.group import Group
from oofkit.training.boosting.lanes import Lanes
from oofkit.training.boosting.library import METRICS, Library
from oofkit.training.boosting.wrapped import Ordinary
from oofkit.training.plan import Part, Plan
from oofkit.training.recipe import Budget
from oofkit.training.shelf import Shelf

_CLASSES = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost"}


def run(
    plan: Plan,
    parts: Sequence[Part],
    shelf: Shelf,
    budget: Budget,
    advance: Callable[[float], None],
) -> None:
    home = str(plan.steps.library)
    kind = getattr(import_module(f"{__package__}.{home}_"), _CLASSES[home])
    library: Library = kind(plan.steps.last, plan.fit_params[plan.steps.last_name])
    library.check()
    plan = copy(plan)
    plan.patience = plan.patience or max(library.patience or 0, 0) or None
    if plan.patience and not library.can_stop:
        raise OofkitError(
            "DART changes its earlier trees as it goes, so it cannot stop early. Leave "
            "early_stopping out, and set n_estimators."
        )
    sizes = Counter(_family(plan, part) for part in parts)
    missing = (part for part in parts if not shelf.has(part))
    groups = [list(group) for _, group in groupby(missing, lambda part: _family(plan, part))]
    encoded = None
    for index, group in enumerate(groups):
        count, threads = budget.lanes(sizes[_family(plan, group[0])] if library.on_cpu else 1)
        path: type[Group] = Ordinary
        if _is_plain(plan, library, group):
            path, encoded = Fast, encoded or _encoded(plan, library)
        own = encoded if encoded and path is Fast else plan
        share = budget.share(len(group) / sum(map(len, groups[index:])))
        _fit(path(own, library, shelf, Lanes(own, count, threads), advance), group, share)


def _fit(group: Group, parts: list[Part], budget: Budget) -> None:
    plan, shelf, first = group.plan, group.shelf, parts[0]
    if not plan.patience:
        return group.complete(dict.fromkeys(parts, group.library.rounds), budget)
    if first.split is None:
        rounds = {first: min(_for_all_rows(plan, shelf, first), group.library.rounds)}
        return group.complete(rounds, budget)
    note = "rounds-{}-{}-{}".format(*_family(plan, first))
    known = shelf.load(note) or {}
    if all(part.name in known for part in parts):
        return group.complete({part: known[part.name] for part in parts}, budget)
    # Under time folds, the later folds' curves come from the future.
    inner = plan.folds.is_forward or not 1 < len(parts) == plan.folds.n_folds
    rounds = group.choose(parts, inner, budget.share(0.45) if inner else budget)
    if not group.cut_short and len(parts) > 1:
        shelf.save(note, {part.name: count for part, count in rounds.items()})
    return group.complete(rounds, budget)


def _family(plan: Plan, part: Part) -> tuple[int | None, int, int | None]:
    repeat = None if part.split is None else plan.folds.splits[part.split].repeat
    return repeat, part.seed, part.column


def _for_all_rows(plan: Plan, shelf: Shelf, refit: Part) -> int:
    """The folds' rounds, grown in step with the rows. Of time folds, the last is most alike."""
    folds = [
        p
        for p in plan.parts
        if p.split is not None and _family(plan, p)[1:] == _family(plan, refit)[1:]
    ]
    grown = [
        (shelf.outcomes[part].rounds or 1)
        * len(plan.train_rows(refit))
        / len(plan.train_rows(part))
        for part in (folds[-1:] if plan.folds.is_forward else folds)
    ]
    return round(float(np.mean(grown)))


def _is_plain(plan: Plan, library: Library, parts: Sequence[Part]) -> bool:
    if not library.on_cpu or (plan.patience and not _is_ours(library.metric)):
        return False
    if not plan.steps.classifies:
        return library.is_plain(0)
    classes = {len(np.unique(plan.labels(part, plan.train_rows(part)))) for part in parts}
    return all(count > 1 and library.is_plain(count) for count in classes)


def _is_ours(metric: object) -> bool:
    return metric is None or (isinstance(metric, str) and metric in METRICS)


def _encoded(plan: Plan, library: Library) -> Plan:
    """The plan with its tables encoded once, unless earlier steps make them anew in each fold."""
    if plan.steps.head:
        return plan
    plan, encoder = copy(plan), Encoder(plan.X, library.single)
    train, test = encoder.encode(plan.X), encoder.encode(plan.X_test)
    if not sparse.issparse(train):  # the libraries read rows, and the kernel reads columns
        train, test = np.ascontiguousarray(train), np.asfortranarray(test)
    plan.X, plan.X_test = Encoded(train, encoder), Encoded(test, encoder)
    return plan
