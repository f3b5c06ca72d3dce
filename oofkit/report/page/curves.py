"""Plots of one model's predictions."""

import math
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from oofkit.report.diagnostics import Curve, Residuals
from oofkit.report.distributions import Distribution
from oofkit.report.page.svg import Axis, Chart


def calibration(curves: list[Curve]) -> Markup:
    # A rare class's chances all lie near zero, and the likeliest class's near one.
    values = [value for curve in curves for value in (*curve.x, *curve.y)]
    span = Axis.around("", values)
    low, high = max(span.low, -0.02 * span.high), min(span.high, 1 + 0.02 * (1 - span.low))
    chart = Chart(Axis("predicted chance", low, high), Axis("how often it was so", low, high))
    chart.line([low, high], [low, high], "line dashed guide")
    for index, curve in enumerate(curves):
        chart.line(curve.x, curve.y, f"line c{index}", curve.name)
        for x, y in zip(curve.x, curve.y, strict=True):
            chart.dot(x, y, f"c{index}", f"{curve.name}: said {x:.1%}, was {y:.1%}", 3.2)
    return chart.svg("Calibration")


def roc(curves: list[Curve]) -> Markup:
    chart = Chart(Axis("false positive rate", 0, 1), Axis("true positive rate", 0, 1))
    chart.line([0, 1], [0, 1], "line dashed guide")
    for index, curve in enumerate(curves):
        if len(curves) == 1:
            chart.band(curve.x, [0.0] * len(curve.x), curve.y, "faint c0")
        chart.line(curve.x, curve.y, f"line c{index}", curve.name)
    return chart.svg("ROC curve")


def residuals(found: Residuals) -> Markup:
    lowest, low, median, high, highest = found.quantiles
    x = Axis.around(f"predicted {found.target}", found.predicted, 0.02)
    chart = Chart(x, Axis.around("true less predicted", [0, *lowest, *highest]))
    chart.band(found.predicted, lowest, highest, "faint c0")
    chart.band(found.predicted, low, high, "c0")
    chart.line([x.low, x.high], [0, 0], "line dashed guide")
    chart.line(found.predicted, median, "line c0")
    for point in zip(found.predicted, median, strict=True):
        chart.dot(*point, "c0", "At {:.4g}, the median residual is {:.4g}".format(*point), 2.6)
    return chart.svg("Residuals against predictions")


def distribution(found: Distribution, height: float) -> Markup:
    x = Axis(f"prediction for {found.output}", found.edges[0], found.edges[-1])
    if found.in_log_odds:
        x = replace(x, named=_chances(x))
    chart = Chart(x, Axis("", 0, 1.05 * max(*found.oof, *found.test), {}), height)
    edges = np.repeat(found.edges, 2).tolist()
    oof, test = ([0, *np.repeat(shares, 2).tolist(), 0] for shares in (found.oof, found.test))
    chart.line(edges, oof, "band c0", "out of fold")
    chart.line(edges, test, "line c1", "test")
    return chart.svg(f"Out-of-fold and test predictions of {found.name}")


def _chances(axis: Axis) -> dict[float, str]:
    """Ticks for an axis of log-odds: the roundest probabilities that have room on it."""
    tails = [10.0**-power for power in range(1, 6)]
    finer = [step / 100 for size in (10, 5, 1) for step in range(size, 100, size)]
    ticks: dict[float, str] = {}
    for chance in (0.5, *tails, *(1 - tail for tail in tails), *finer):
        place = math.log(chance / (1 - chance))
        has_room = all(abs(axis.share(place) - axis.share(other)) > 0.125 for other in ticks)
        if axis.low <= place <= axis.high and has_room:
            ticks[place] = f"{chance:.5f}".rstrip("0")
    return ticks
