"""Plots that set models against each other."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from oofkit.display import number
from oofkit.errors import count
from oofkit.report.page.svg import Axis, Chart
from oofkit.report.summary import Setting, Standing, Summary

_MOST_LABELS = 16
_CROWD = 40  # with more models than this, marks are smaller and few are named


def role(model: Standing) -> str:
    """The style of a model's mark."""
    if model.excluded:
        return "faulty"
    return "ensemble" if model.is_ensemble else "member" if model.is_member else "other"


def without_stragglers(merits: Sequence[float]) -> list[float]:
    """The values, less those so far below the rest that they would squeeze them into a line.

    >>> without_stragglers([0.93, 0.92, 0.91, 0.92, 0.5])
    [0.93, 0.92, 0.91, 0.92]
    """
    if len(merits) < 4:
        return list(merits)
    middle = float(np.median(merits))
    floor = middle - 5 * (max(merits) - middle)
    return [merit for merit in merits if merit >= floor or floor == middle]


def strong_and_different(summary: Summary) -> Markup:
    setting = summary.competition
    scored = {m.name: (m.distance, m.score) for m in summary.models if m.score is not None}
    sound = [scored[m.name] for m in summary.models if m.name in scored and not m.excluded]
    sign = 1 if setting.greater_is_better else -1
    merits = without_stragglers([sign * score for _, score in sound])
    reach = max((d for d, score in sound if sign * score in merits), default=0.0) or 1.0
    x = Axis(f"distance from {summary.verdict.name}", -0.04 * reach, 1.1 * reach)
    chart = Chart(x, _scores(setting, (sign * merit for merit in merits)), 400)
    size = 5.0 if len(scored) <= _CROWD else 3.2
    layers = "other", "faulty", "member", "ensemble"
    for model in sorted(summary.models, key=lambda model: layers.index(role(model))):
        if model.score is not None:
            tip = f"{model.name}: {number(model.score)}, distance {model.distance:.3f}"
            chart.dot(model.distance, model.score, role(model), tip, size)
    heavy = [member.name for member in summary.members[:8]]
    named = dict.fromkeys([summary.verdict.name, *list(scored)[:2], *heavy, *scored])
    for name in [name for name in named if name in scored][: 24 if len(scored) <= _CROWD else 8]:
        chart.label(*scored[name], name)
    return chart.svg("Each model's score against its distance from the ensemble")


def growth(summary: Summary) -> Markup:
    assert summary.growth is not None
    pairs = zip(summary.growth.sizes, summary.growth.scores, strict=True)
    scores = {size: score for size, score in pairs if score is not None}
    focus = summary.growth.focus if summary.verdict.members else None
    named = {math.log2(size): str(size) for size in summary.growth.sizes}
    end = max(named)
    x = Axis("models combined, the best first", -0.04 * end, 1.04 * end, named)
    values = [*scores.values(), *([] if focus is None else [focus])]
    chart = Chart(x, _scores(summary.competition, values))
    chart.line(list(map(math.log2, scores)), list(scores.values()), "line c0")
    for size, score in scores.items():
        chart.dot(math.log2(size), score, "member", f"{count(size, 'model')}: {number(score)}", 4.0)
    if focus is not None:
        chart.line([x.low, x.high], [focus, focus], "line dashed c1")
    return chart.svg("Score against the number of models")


def against_leaderboard(summary: Summary) -> Markup:
    points = [
        (each.score, each.leaderboard, each.name)
        for each in summary.submissions
        if each.score is not None and each.leaderboard is not None
    ]
    if not points:
        return Markup()
    x = Axis.around(f"cross-validated {summary.competition.metric}", (p[0] for p in points), 0.12)
    chart = Chart(x, Axis.around("leaderboard", (p[1] for p in points), 0.12))
    for cv, lb, name in points:
        chart.dot(cv, lb, "member", f"{name}: CV {number(cv)}, leaderboard {number(lb)}", 5.0)
    stems = [name.partition("@")[0] for *_, name in points]
    for (cv, lb, name), stem in list(zip(points, stems, strict=True))[::-1][:_MOST_LABELS]:
        chart.label(cv, lb, stem if stems.count(stem) == 1 else name)
    return chart.svg("Leaderboard scores against cross-validated ones")


def _scores(setting: Setting, values: Iterable[float]) -> Axis:
    """An axis on which better is always up."""
    axis = Axis.around(f"{setting.metric} (better is up)", values)
    return replace(axis, flipped=not setting.greater_is_better)
