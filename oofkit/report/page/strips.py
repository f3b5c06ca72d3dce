"""Small plots that stand in a table's cell or beside the verdict."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from oofkit.display import number
from oofkit.metrics import Paired
from oofkit.report.figures import alike
from oofkit.report.page.svg import Axis, picture, tag, text


def strip(axis: Axis, bar: float | None, dots: Sequence[float | None] = ()) -> Markup:
    """A bar from zero and a dot for each fold. It is drawn in percent, to fill its cell."""
    marks = []
    if bar is not None:
        start, end = sorted((axis.share(0), axis.share(bar)))
        style = "bar negative" if bar < 0 else "bar"
        marks.append(
            tag(
                "rect",
                x=_percent(start),
                width=f"{92 * (end - start):.1f}%",
                y=2,
                height=14,
                rx=2,
                class_=style,
            )
        )
        zero = _percent(axis.share(0))
        marks.append(tag("line", x1=zero, x2=zero, y1=0, y2=18, class_="axis"))
    places = [axis.share(value) for value in dots if value is not None]
    if places:
        ends = {"x1": _percent(min(places)), "x2": _percent(max(places))}
        marks.append(tag("line", y1=9, y2=9, class_="reach", tip="", **ends))
        marks += (tag("circle", cx=_percent(place), cy=9, r=2.5) for place in places[:20])
    listed = ", ".join(number(value) for value in dots[:20] if value is not None)
    return tag(
        "svg", *marks, class_="strip", aria_hidden="true", tip=listed and f"By fold: {listed}"
    )


def axis_of(values: Iterable[float | None]) -> Axis:
    return Axis.around("", (value for value in values if value is not None), 0)


def interval(gain: Paired) -> Markup:
    """The gain and its interval against zero."""
    if not gain.error > 0:
        return Markup()
    shown = alike([gain.low, gain.high], "+")
    axis = Axis.around("", [0, gain.low, gain.high], 0.22)
    zero, low, middle, high = (
        300 * axis.share(v) for v in (0, gain.low, gain.difference, gain.high)
    )
    marks = [
        tag("line", x1=0, x2=300, y1=26, y2=26, class_="axis"),
        tag("line", x1=zero, x2=zero, y1=16, y2=34, class_="zero"),
        text("no gain", zero, 6),
        tag("line", x1=low, x2=high, y1=26, y2=26, class_="whisker"),
        tag("circle", cx=middle, cy=26, r=6, class_="estimate"),
        text(shown(gain.low), min(low, middle - 32), 46),
        text(shown(gain.high), max(high, middle + 32), 46),
    ]
    return picture("The gain with its 95% interval", marks, 56, 300)


def _percent(share: float) -> str:
    return f"{4 + 92 * share:.1f}%"
