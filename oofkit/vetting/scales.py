"""Predictions on another scale than the labels, or test predictions on another than the rest."""

from collections.abc import Callable, Iterator

import numpy as np

from oofkit.arrays import Floats
from oofkit.vetting.findings import Suspicion, Weight
from oofkit.vetting.panel import TINY, Candidate, Panel, Side

_UNDO: dict[str, Callable[[Floats], Floats]] = {
    "a log": lambda values: np.exp(values.clip(max=60)),
    "a log1p": lambda values: np.expm1(values.clip(max=60)),
    "a log10": lambda values: 10 ** values.clip(max=26),
    "a square-root": np.square,
}


def off_target(panel: Panel, member: Candidate) -> Suspicion | None:
    """Values that follow the labels, and yet miss them by far.

    Both squared and absolute error must say so: a model of the median is honestly far from the
    mean of a skewed target, and the other way round.
    """
    if member.kind != "value":
        return None
    for pred, y in zip(member.oof.values.T, panel.labels.values.T, strict=True):
        if abs(pred.mean(dtype=np.float64) - y.mean()) < 0.1 * y.std() and panel.task.width == 1:
            continue
        if other := _other_scale(pred.astype(np.float64), y):
            evidence = (
                f"its predictions average {pred.mean(dtype=np.float64):.4g} and the labels "
                f"{y.mean():.4g}, as on {other} scale"
            )
            return Suspicion("scale", Weight.LIKELY, evidence)
    return None


def _other_scale(pred: Floats, y: Floats) -> str:
    errors = _errors(pred, y)
    undone = {name: _errors(undo(pred), y) / (errors + TINY) for name, undo in _UNDO.items()}
    best = min(undone, key=lambda name: undone[name].sum())
    if undone[best].max() < 0.85:
        return best
    # A constant does better, and would not if the predictions had the labels' mean and spread.
    moved = (pred - pred.mean()) * min(y.std() / (pred.std() + TINY), 1e30) + y.mean()
    constant = np.array([y.std(), np.abs(y - np.median(y)).mean()])
    hopeless = (errors > 1.1 * constant).all() and (_errors(moved, y) < 0.85 * errors).all()
    outside = not np.quantile(y, 0.1) <= np.median(pred) <= max(np.quantile(y, 0.9), y.mean())
    return "another" if hopeless or (outside and (errors > constant).all()) else ""


def _errors(pred: Floats, y: Floats) -> Floats:
    gaps = np.abs(pred - y)
    return np.array([np.sqrt(gaps @ gaps / len(gaps)), gaps.mean()])


def known_slip(panel: Panel, member: Candidate) -> Suspicion | None:
    """A test column that one common slip explains, in a way that drift does not imitate."""
    if panel.n_test < 30:
        return None
    if evidence := _exploded(panel, member):
        return Suspicion("test-scale", Weight.SURE, evidence)
    if not member.own and (slip := _summed(panel, member) or _transformed(panel, member)):
        return Suspicion("test-scale", Weight.LIKELY, f"{_levels(member)}: {slip}")
    return None


def _exploded(panel: Panel, member: Candidate) -> str:
    """One such row ruins a squared error at any weight, so all rows are looked at."""
    if member.kind != "value":
        return ""
    test = panel.matrices.test[member.index]
    extreme = max(float(test.min()), float(test.max()), key=abs)
    if abs(extreme) <= 1000 * panel.largest_label:
        return ""
    return f"a test prediction is {extreme:.3g}, and no label is beyond {panel.largest_label:.3g}"


def _summed(panel: Panel, member: Candidate) -> str:
    oof, test = member.oof, member.test
    level = float(oof.mean @ test.mean) / (float(oof.mean @ oof.mean) + TINY)
    spread = test.spread / (oof.spread + TINY)
    if min(level, spread) <= 0 or np.abs(oof.mean).max() < 0.2 * oof.spread:
        return ""
    for folds in {5, 10, panel.folds.n_folds, panel.folds.n_folds * panel.folds.n_repeats} - {1, 2}:
        if abs(np.log(level / folds)) < 0.15 and 0.5 < spread / folds < 1.25:
            return f"the sum of {folds} folds, it seems"
    return ""


def _transformed(panel: Panel, member: Candidate) -> str:
    oof, test = member.oof.values, member.test.values
    if member.kind == "score" and _within_unit(oof) != _within_unit(test):
        wide = test if _within_unit(oof) else oof
        if ((wide < -0.1) | (wide > 1.1)).mean() > 0.02:
            return "only one of them is within 0 to 1"
    if member.kind == "value":
        off = _distance(member.oof, member.test)
        for name, undo in _UNDO.items() if off > 1.5 else ():
            if _distance(member.oof, Side(undo(test.astype(np.float64)))) < min(off / 5, 0.7):
                return f"the test column is on {name} scale"
    wholes = panel.matrices.oof[member.index], panel.matrices.test[member.index]
    if any(map(looks_ranked, wholes)) and max(_unevenness(oof), _unevenness(test)) > 0.06:
        return "only one of them is ranks"
    return ""


def looks_ranked(values: Floats) -> bool:
    """Whether predictions are spread as evenly as only ranks are. A sample rules most out."""
    if len(values) < 100 or _unevenness(values[:: 1 + len(values) // 1000]) > 0.04:
        return False
    return _unevenness(values) < 0.004


def _within_unit(values: Floats) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1 + 1e-6)


def _unevenness(values: Floats) -> float:
    """The mean distance of sorted values from evenly spaced ones, as a share of their range."""
    ordered = np.sort(values[:, 0]).astype(np.float64)
    if not np.isfinite(ordered[[0, -1]]).all() or ordered[0] == ordered[-1]:
        return 1.0
    even = np.linspace(ordered[0], ordered[-1], len(ordered))
    return float(np.abs(ordered - even).mean() / (ordered[-1] - ordered[0] + TINY))


def _distance(oof: Side, test: Side) -> float:
    shift = np.sqrt(np.mean(np.square(test.mean - oof.mean))) / (oof.spread + TINY)
    return float(shift + abs(np.log((test.spread + TINY) / (oof.spread + TINY))))


def against_peers(panel: Panel, members: list[Candidate]) -> Iterator[tuple[Candidate, Suspicion]]:
    """A test column that moved when the others did not. The more they move, the more it may."""
    if panel.n_test < 30:
        return
    moves = np.array([_move(panel, member) for member in members])
    for place, member in enumerate(members):
        if np.abs(moves[place]).max() < 0.1:
            continue
        others = np.delete(moves, place, axis=0)
        usual = np.median(others, axis=0) if len(others) else np.zeros(moves.shape[1])
        drift = np.median(np.abs(others).max(axis=1)) if len(others) else 0.5
        luck = min(member.oof.rows, member.test.rows) ** -0.5
        slack = 4 * drift + 3 * luck + 0.5 * panel.folds_differ
        move = np.where(
            np.abs(moves[place] - usual) < np.abs(moves[place]), moves[place] - usual, moves[place]
        )
        if _too_far(panel, member, move, slack):
            weight = Weight.LIKELY if len(others) else Weight.DOUBT
            peers = "; the other models' do not move like that" if len(others) else ""
            yield member, Suspicion("test-scale", weight, _levels(member) + peers)


def _move(panel: Panel, member: Candidate) -> Floats:
    """From out-of-fold to test: the log ratio of the spreads, then each column's shift."""
    unit = max(member.oof.spread, panel.labels.spread if member.on_label_scale else TINY)
    ratio = (member.test.spread + TINY) / (member.oof.spread + TINY)
    shift = (member.test.mean - member.oof.mean) / (unit * panel.task.width**0.5)
    return np.array([np.log(ratio), *shift])


def _too_far(panel: Panel, member: Candidate, move: Floats, slack: float) -> bool:
    widening, shift = move[0], float(np.linalg.norm(move[1:]))
    # The mean of the folds' predictions has less noise than each, but keeps all of their signal.
    signal = max(panel.skill(member), 0.1 * panel.folds.n_folds**-0.5)
    narrowest = np.log(min(0.7, 0.8 * signal))
    if shift > 0.4 + slack or not narrowest - slack < widening < 0.35 + slack:
        return True
    # A wrong divisor moves the level and the spread by one factor.
    oof, test = member.oof.mean, member.test.mean
    factor = np.log(max(float(oof @ test) / (float(oof @ oof) + TINY), TINY))
    return bool(
        abs(factor) > 0.1 + slack / 2 and shift > slack / 2 and abs(factor - widening) < 0.06
    )


def _levels(member: Candidate) -> str:
    oof, test = member.oof, member.test
    return (
        f"its test predictions are {test.mean.mean():.4g} ± {test.spread:.3g}, and its "
        f"out-of-fold ones {oof.mean.mean():.4g} ± {oof.spread:.3g}"
    )
