"""Columns that hold no predictions of their own: constants, copies and labels."""

import zlib
from collections.abc import Iterator

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import Candidate, Panel


def constant(panel: Panel, member: Candidate) -> Suspicion | None:
    if _is_constant(member.oof.values) and _is_constant(panel.matrices.oof[member.index]):
        value = member.oof.values[0, 0]
        return Suspicion("constant", Weight.SURE, f"every out-of-fold prediction is {value:.6g}")
    test = panel.matrices.test[member.index]
    if len(test) >= 30 and _is_constant(member.test.values) and _is_constant(test):
        # Trees are honestly constant on a test set that lies beyond all they saw, but not at 0.
        plain = member.oof.rows >= 30 and (not test.any() or not panel.folds_differ)
        weight = Weight.LIKELY if plain else Weight.DOUBT
        return Suspicion("constant", weight, f"every test prediction is {test[0, 0]:.6g}")
    return None


def duplicates(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    """Exact copies. Models that are merely alike do no harm."""
    first_with: dict[tuple[str, int], Candidate] = {}
    for member in members:
        twins = {}
        for part, side, whole in (
            ("out-of-fold", member.oof, panel.matrices.oof),
            ("test", member.test, panel.matrices.test),
        ):
            first = first_with.setdefault((part, zlib.crc32(side.values[:2000].tobytes())), member)
            if first is not member and _equal(whole[first.index], whole[member.index]):
                twins[part] = first.name
        if len(twins) == 2 and len(set(twins.values())) == 1:
            evidence = f"its predictions equal those of {twins['test']}"
            yield member, Suspicion("duplicate", Weight.SURE, evidence)
        elif twins and panel.n_test >= 30:
            part, name = twins.popitem()
            evidence = f"its {part} predictions equal those of {name}, and the others do not"
            yield member, Suspicion("test-mismatch", Weight.DOUBT, evidence)


def label_copies(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    """Members without a single error, on a problem that no other member shows to be that easy."""
    exact = [member for member in members if panel.skill(member) > 1 - 1e-5]
    if any(panel.skill(member) > 0.99 for member in members if member not in exact):
        return
    for member in exact:
        if np.allclose(member.oof.values, panel.labels.values, 1e-5, 1e-5 * panel.labels.spread):
            evidence = "its out-of-fold predictions equal the labels"
            yield member, Suspicion("in-sample", Weight.LIKELY, evidence)


def hard_labels(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    """Decided classes, which say nothing of confidence and are infinite as log-odds."""
    if not panel.task.is_classification or panel.n_test < 30:
        return
    hard = {m: (_is_hard(m.oof.values), _is_hard(m.test.values)) for m in members}
    has_soft = (False, False) in hard.values()
    for member, (oof, test) in hard.items():
        if not (oof or test) or (member.own and oof) or panel.skill(member) > 0.99:
            continue
        # One tree or one neighbour answers 0 or 1 too, and its folds then vote on the test rows.
        votes = not test and len(np.unique(member.test.values.round(5))) <= 21
        weight = Weight.LIKELY if has_soft and not votes else Weight.DOUBT
        part = "predictions" if oof and test else f"{'out-of-fold' if oof else 'test'} predictions"
        yield member, Suspicion("labels", weight, f"its {part} take only two values")


def _equal(first: Floats, second: Floats) -> bool:
    return np.array_equal(first.astype(np.float32), second.astype(np.float32))


def _is_constant(values: Floats) -> bool:
    return bool((values[:50] == values[0]).all() and (values == values[0]).all())


def _is_hard(values: Floats) -> bool:
    return all(np.isin(part, (-1, 0, 1)).all() for part in (values[:20], values))
