"""Choosing the scheme that suits the data and the options."""

import re
from dataclasses import dataclass
from shlex import quote
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from oofkit import schemes
from oofkit.arrays import Array, Ints
from oofkit.errors import OofkitError, count
from oofkit.folds import NEVER
from oofkit.project import roles
from oofkit.project.given_folds import fold_numbers
from oofkit.project.problem import Problem
from oofkit.project.structure import Sign, plain_sign
from oofkit.project.targets import FOLD_COLUMN
from oofkit.tables.kinds import Column

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "": 86_400, "w": 604_800}
_GAP = re.compile(r"(\d+\.?\d*) *(|s|seconds?|min|minutes?|h|hours?|d|days?|w|weeks?)")


class Splitting(BaseModel):
    """The options about folds, which only the folds file remembers."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    scheme: str | None = None
    folds: int | None = None
    repeats: int | None = None
    seed: int | None = None
    holdout: float | None = None
    gap: str | float | None = None
    folds_from: Any = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None}


@dataclass(frozen=True, eq=False)
class Choice:
    """New folds, with the groups behind them, and in words what they go by."""

    assignment: schemes.Assignment
    group: Ints | None
    basis: str = ""


def split(problem: Problem, options: Splitting) -> Choice:
    settings, train = problem.settings, problem.inputs.train
    group_name, time_name = _columns(problem, options)
    group = roles.groups(problem, group_name) if group_name else None
    if options.folds_from is not None:
        spec = problem.identity.spec
        given = fold_numbers(options.folds_from, train, spec, settings.encoding)
        if given.fold.max() and (idle := int((given.fold[0] == NEVER).sum())):
            problem.remarks.append(f"No fold is given for {count(idle, 'row')}, which only train.")
        return Choice(given, group)
    if not options.given():
        _offer_own_folds(problem)
    scheme = options.scheme or _usual(problem, options, group_name, time_name)
    time = None
    if time_name and scheme in ("time", "holdout"):
        time = roles.times(train, time_name, settings.dates)
    _check_fits(options, scheme, time)
    moments = None if time is None else _moments(time)[~time.missing]
    numbers = {n: v for n, v in options.given().items() if n not in ("scheme", "gap")}
    numbers.setdefault("folds", _most_folds(scheme, group, moments))
    plan = schemes.Plan(scheme, gap=_gap(options.gap, time), **numbers)
    is_even = "stratified" in scheme or (scheme == "holdout" and problem.task.classes)
    strata = schemes.strata_of(problem.task, problem.y) if is_even else np.zeros(train.n_rows, int)
    basis = time_name if time else group_name if "group" in scheme or scheme == "holdout" else None
    basis = basis or ("row order" if scheme == "time" else "")
    if time is None or not time.missing.any():
        return Choice(schemes.assign(plan, strata, group, moments), group, basis)
    undated = count(int(time.missing.sum()), "row")
    problem.remarks.append(
        f"{time_name} is missing in {undated}, which no fold trains on or validates."
    )
    dated = schemes.assign(plan, strata[~time.missing], None, moments)
    return Choice(dated.spread(~time.missing), group, basis)


def _offer_own_folds(problem: Problem) -> None:
    for name in filter(FOLD_COLUMN.fullmatch, problem.inputs.train_only):
        if name not in (problem.settings.target or ()):
            problem.remarks.append(f"To use the folds in {name}, give --folds-from {quote(name)}.")


def _columns(problem: Problem, options: Splitting) -> tuple[str | None, str | None]:
    """The group and time columns: as named, or else where the test rows plainly stand apart."""
    settings, inputs = problem.settings, problem.inputs
    group, time = settings.group, settings.time
    is_random = options.scheme in ("kfold", "stratified") or options.folds_from is not None
    if group or time or is_random:
        return group, time
    sign = plain_sign(inputs.train, inputs.test, problem.features, settings.dates)
    if sign is None or not _is_wanted(sign, problem, options.scheme):
        return None, None
    problem.remarks.append(
        f"{sign} Random folds would leak, so these "
        f"{'go forward in time' if sign.kind == 'time' else 'keep each one whole'}. To overrule "
        f"that, give --scheme {'stratified' if problem.task.classes else 'kfold'}."
    )
    return (None, sign.column) if sign.kind == "time" else (sign.column, None)


def _is_wanted(sign: Sign, problem: Problem, scheme: str | None) -> bool:
    is_refused = getattr(problem.settings, sign.kind) == ""
    return not is_refused and (scheme in (None, "holdout") or sign.kind in str(scheme))


def _usual(problem: Problem, options: Splitting, group: str | None, time: str | None) -> str:
    if options.holdout is not None:
        return "holdout"
    if time:
        return "time"
    if group:
        return "stratified-group" if problem.task.classes else "group"
    return "stratified" if problem.task.classes else "kfold"


def _check_fits(options: Splitting, scheme: str, time: Column | None) -> None:
    """An option that would have no effect is more likely a slip than a wish."""
    idle = {
        "holdout": scheme != "holdout",
        "folds": scheme == "holdout",
        "gap": scheme != "time" and time is None,
    }
    for name, is_idle in idle.items():
        if is_idle and scheme in schemes.NAMES and getattr(options, name) is not None:
            fix = "name the column with --time" if name == "gap" else "give another --scheme"
            raise OofkitError(
                f"--{name} has no meaning for the {scheme} scheme. Leave it out, or {fix}."
            )


def _most_folds(scheme: str, group: Ints | None, moments: Array | None) -> int:
    """Five, or as many as the groups or moments allow."""
    most = schemes.Plan.folds
    if "group" in scheme and group is not None:
        most = min(most, int(group.max()) + 1)
    if scheme == "time" and moments is not None and len(np.unique(moments[::97])) <= most:
        most = min(most, len(np.unique(moments)) - 1)
    return max(most, 2)


def _moments(time: Column) -> Array:
    return time.values.view(np.int64) if time.kind == "date" else time.values


def _gap(given: str | float | None, time: Column | None) -> float:
    """In the unit of :func:`_moments`."""
    if given is None:
        return 0
    is_date = time is not None and time.kind == "date"
    match = _GAP.fullmatch(str(given).strip().lower())
    unit = match[2][:1] if match else ""
    if match is None or (unit and not is_date):
        how = "of days, or a span such as 12h or 2w" if is_date else "in the time's own unit"
        raise OofkitError(f"--gap is {given!r}. Give a number {how}.")
    return round(float(match[1]) * _SECONDS[unit] * 10**6) if is_date else float(match[1])
