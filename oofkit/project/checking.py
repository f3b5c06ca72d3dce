"""``check --data``: whether the folds ask of a model what the test set will."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from shlex import quote

import numpy as np

from oofkit import threads
from oofkit.arrays import Array
from oofkit.dataset import Dataset
from oofkit.display import Block, Command, Result, Table
from oofkit.errors import count, few
from oofkit.project import probes
from oofkit.project.moments import as_dates, days
from oofkit.project.structure import Sign, best, calendar_sign, sign_of

_MOST = 0.8  # of the test rows, that must be later or in a new group
_HARMLESS = 0.02  # of the validated rows, that may have a relative in training
_DRIFT_AUC = 0.6
_GIVEAWAY = 0.98
_FEWEST_ROWS = 50


@dataclass(frozen=True)
class DataFinding:
    """``option`` is the one of ``init`` that fits, and ``handled`` says that the folds do."""

    code: str
    evidence: str
    fix: str
    option: str | None = None
    handled: bool = False

    @property
    def anchor(self) -> str:
        return f"docs/folds.md#{self.code}"


@dataclass(frozen=True, repr=False)
class DataCheck(Result):
    """The findings, and for each test that found nothing, what it measured."""

    scheme: str
    findings: list[DataFinding]
    passed: dict[str, str]

    def blocks(self) -> list[Block]:
        alarms = [finding for finding in self.findings if not finding.handled]
        verdict = (
            f"{count(len(alarms), 'finding')} to look into." if alarms else "Nothing is amiss."
        )
        blocks: list[Block] = [f"Checked the {self.scheme} folds against the data. {verdict}"]
        for finding in self.findings:
            if finding.handled:
                blocks.append(
                    f"{finding.code}: {finding.evidence} The folds allow for it, as "
                    f"{finding.option} does."
                )
                continue
            blocks.append(f"{finding.code}: {finding.evidence} {finding.fix} ({finding.anchor})")
            if finding.option:
                blocks.append(Command(f"oofkit init {finding.option}"))
        if any(finding.option for finding in alarms):
            blocks.append("To keep models made on the present folds, add --store OTHER_FOLDER.")
        if self.passed:
            blocks += ["Passed:", Table((), list(self.passed.items()))]
        return blocks


def check_data(data: Dataset) -> DataCheck:
    names, n_train = list(data.X), len(data.X)
    read = partial(probes.column_of, data)
    found = threads.each(lambda name: sign_of(name, read(name), n_train, _MOST), names)
    found.append(calendar_sign(names, read, n_train, _MOST))
    signs = [sign for sign in found if sign is not None]
    passed = {
        "later-test": "no date or time puts the test rows after train",
        "new-groups": "no column puts the test rows in groups of their own",
    }
    findings = [
        *_of_signs(data, signs),
        *_duplicates(data, passed),
        *_drift(data, signs, passed),
        *_giveaways(data, passed),
    ]
    codes = {finding.code for finding in findings}
    passed = {code: text for code, text in passed.items() if code not in codes}
    return DataCheck(data.folds.scheme, findings, passed)


def _of_signs(data: Dataset, signs: list[Sign]) -> Iterator[DataFinding]:
    if time := best(sign for sign in signs if sign.kind == "time"):
        fix = "Folds that train on the future flatter every model. Validate forward in time."
        option = f"--time {quote(time.column)}"
        yield DataFinding("later-test", str(time), fix, option, data.folds.is_forward)
    if group := best(sign for sign in signs if sign.kind == "group"):
        seen = probes.seen_in_training(data.folds, _keys(data, group)[: len(data.X)])
        fix = f"Yet {seen:.0%} of validated rows have relatives in training. Keep them together."
        option = f"--group {quote(group.column)}"
        is_handled = seen <= _HARMLESS + 1 - group.share
        yield DataFinding("new-groups", str(group), fix, option, is_handled)


def _keys(data: Dataset, group: Sign) -> Array:
    column = as_dates(probes.column_of(data, group.column))
    keys = days(column.values) if group.by_day else column.values
    return np.where(column.missing, np.nan, keys) if column.missing.any() else keys


def _duplicates(data: Dataset, passed: dict[str, str]) -> Iterator[DataFinding]:
    """Twins do no harm where the test rows have as many: the score then means what it says."""
    validated, test = probes.twins(data)
    text = f"{validated:.1%} of validated rows and {test:.1%} of test rows equal a training row"
    passed["duplicate-rows"] = text
    if validated > _HARMLESS + 2 * test + 1 / len(data.X_test):
        fix = "Models that memorise will look better than they are. Keep equal rows together."
        yield DataFinding("duplicate-rows", f"{text}.", fix, "--group duplicates")


def _drift(data: Dataset, signs: list[Sign], passed: dict[str, str]) -> Iterator[DataFinding]:
    """What else sets the test rows apart, beyond the times and groups that were found."""
    known = {name for sign in signs for name in (sign.column, *sign.column.split(","))}
    names = [name for name in data.X if name not in known]
    if not names or min(len(data.X), len(data.X_test)) < _FEWEST_ROWS:
        return
    group = best(sign for sign in signs if sign.kind == "group")
    auc, error, telling = probes.told_apart(data, names, _keys(data, group) if group else None)
    if np.isnan(auc):  # too few groups to fit on some and score on others
        return
    text = f"tells test from train with an AUC of {auc:.2f}"
    passed["drift"] = f"a model {text}"
    if auc > max(_DRIFT_AUC, 0.5 + 4 * error):
        yield DataFinding(
            "drift",
            f"A model {text}, mostly by {few(telling)}.",
            "Expect the leaderboard to differ from cross-validation, and try models without "
            "those columns. If one is a time or a group, name it with --time or --group.",
        )


def _giveaways(data: Dataset, passed: dict[str, str]) -> Iterator[DataFinding]:
    shares = probes.explained(data) if len(data.X) >= _FEWEST_ROWS else {}
    if not shares:
        return
    top = max(shares, key=lambda name: shares[name])
    passed["giveaway"] = f"the best single feature, {top}, explains {max(shares[top], 0):.0%}"
    if names := [name for name, share in shares.items() if share > _GIVEAWAY]:
        yield DataFinding(
            "giveaway",
            f"On its own, {few(names)} explains {shares[top]:.1%} of the target.",
            "Check that it means the same in the test rows, and was not made from the target.",
        )
