"""Charts as inline SVG, which takes the page's colours, scales with it and keeps text as text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup
from rich.cells import cell_len, set_cell_size

from oofkit.display import printable

WIDTH = 480
LETTER = 7.2  # room for one letter, at the size that text has on a phone
Point = tuple[float, float]
Box = tuple[float, float, float, float]


def tag(name: str, *content: str, tip: str = "", **attributes: object) -> Markup:
    """An element. Whatever is not already markup is escaped.

    >>> print(tag("text", "<b>", x=1.26, text_anchor="end", class_="name"))
    <text x="1.3" text-anchor="end" class="name">&lt;b&gt;</text>
    """
    pairs = (
        Markup(' {}="{}"').format(
            key.rstrip("_").replace("_", "-"),
            round(value, 1) if isinstance(value, float) else value,
        )
        for key, value in attributes.items()
    )
    parts = [tag("title", tip), *content] if tip else content
    inner = Markup().join(part if isinstance(part, Markup) else printable(part) for part in parts)
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(pairs), inner)


def picture(title: str, marks: Iterable[Markup], height: float, width: float = WIDTH) -> Markup:
    return tag(
        "svg", *marks, viewBox=f"0 0 {width:g} {height:g}", role="img", aria_label=printable(title)
    )


def text(words: str, x: float, y: float, anchor: str = "middle", **attributes: str) -> Markup:
    return tag("text", words, x=x, y=y + 4.0, text_anchor=anchor, **attributes)


def shortened(name: str, letters: int) -> str:
    """Names of one family differ at their ends, so the middle goes.

    >>> shortened("lightgbm-deep-seed42", 12)
    'lightg…eed42'
    """
    if cell_len(name) <= letters:
        return name
    end = set_cell_size(name[::-1], (letters - 1) // 2)[::-1]
    return f"{set_cell_size(name, letters // 2).rstrip()}…{end.lstrip()}"


@dataclass(frozen=True)
class Axis:
    """A range of values. ``named`` gives the ticks, where round numbers will not do."""

    title: str
    low: float
    high: float
    named: dict[float, str] | None = None
    flipped: bool = False

    @classmethod
    def around(cls, title: str, values: Iterable[float], margin: float = 0.08) -> "Axis":
        known = list(values)
        low, high = min(known, default=0.0), max(known, default=0.0)
        is_flat = high - low <= 1e-9 * abs(high)
        pad = (abs(high) * 0.01 or 1.0) if is_flat else (high - low) * margin
        return cls(title, low - pad, high + pad)

    def share(self, value: float) -> float:
        """How far along the axis a value lies. One that is off it stays at the edge."""
        share = min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)
        return 1 - share if self.flipped else share

    def ticks(self) -> dict[float, str]:
        """Round numbers, with as many digits as tell them apart.

        >>> list(Axis("", 0.9012, 0.9093).ticks().values()), Axis("", 0, 90_000).ticks()[20_000]
        (['0.902', '0.904', '0.906', '0.908'], '20k')
        """
        if self.named is not None:
            return self.named
        rough = (self.high - self.low) / 6.5
        power = math.floor(math.log10(rough))
        step, power = next(
            (size * 10.0**p, p)
            for p in (power, power + 1)
            for size in (1, 2, 5)
            if size * 10.0**p >= rough
        )
        values = (
            n * step
            for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        )
        return {value: _tick_text(value, power) for value in values}


def _tick_text(value: float, power: int) -> str:
    if not -6 <= power < 12:
        return f"{value:.8g}"
    unit = max(power, 0) // 3 if value else 0
    return f"{value / 1000**unit:.{max(0, -power)}f}{['', 'k', 'M', 'G'][unit]}"


@dataclass
class Chart:
    """Marks between two axes. Methods take values, and later marks lie on top."""

    x: Axis
    y: Axis
    height: float = 320
    marks: list[Markup] = field(default_factory=list)
    taken: list[Box] = field(default_factory=list)

    def __post_init__(self) -> None:
        widest = max(map(len, self.y.ticks().values()), default=0)
        self.left = (26 if self.y.title else 12) + widest * LETTER + 6
        self.right, self.top, self.bottom = WIDTH - 14.0, 10.0, self.height - 46.0

    def at(self, x: float, y: float) -> Point:
        across, up = self.x.share(x), self.y.share(y)
        return self.left + across * (self.right - self.left), self.bottom - up * (
            self.bottom - self.top
        )

    def line(self, xs: Sequence[float], ys: Sequence[float], style: str, tip: str = "") -> None:
        places = (self.at(x, y) for x, y in zip(xs, ys, strict=True))
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        self.marks.append(tag("polyline", points=points, class_=style, tip=tip))

    def band(
        self, xs: Sequence[float], low: Sequence[float], high: Sequence[float], style: str
    ) -> None:
        self.line([*xs, *xs[::-1]], [*low, *high[::-1]], f"band {style}")

    def dot(self, x: float, y: float, style: str, tip: str, size: float = 4.5) -> None:
        """A circle; a diamond for an ensemble; a triangle that points to what is off the scale."""
        left, up = self.at(x, y)
        self.taken.append((left - size, up - size, left + size, up + size))
        is_beyond = not self.y.low <= y <= self.y.high
        if is_beyond or not self.x.low <= x <= self.x.high:
            turn = (0 if self.y.share(y) else 180) if is_beyond else 90
            placed = f"translate({left:.1f} {up:.1f}) rotate({turn}) scale({size / 5:g})"
            shape = tag(
                "path", d="M0-5L5 4H-5Z", transform=placed, class_=f"dot off {style}", tip=tip
            )
            self.marks.append(shape)
        elif style == "ensemble":
            path = f"M{left:.1f} {up - 7:.1f}l7 7l-7 7l-7-7Z"
            self.marks.append(tag("path", d=path, class_=f"dot {style}", tip=tip))
        else:
            self.marks.append(tag("circle", cx=left, cy=up, r=size, class_=f"dot {style}", tip=tip))

    def label(self, x: float, y: float, name: str) -> None:
        """A name beside a point, if there is room for it where it covers nothing."""
        (left, up), words = self.at(x, y), shortened(name, 20)
        wide = cell_len(words) * LETTER
        sides = (
            (9, 0),
            (-9 - wide, 0),
            (-wide / 2, -14),
            (-wide / 2, 14),
            (5, -13),
            (-5 - wide, -13),
        )
        for across, down in sides:
            box = (left + across, up + down - 6, left + across + wide, up + down + 6)
            fits = self.left <= box[0] and box[2] <= WIDTH and box[1] >= 0 and box[3] <= self.bottom
            if fits and not any(_overlap(box, other) for other in self.taken):
                self.taken.append(box)
                anchor, share = (
                    ("start", 0)
                    if across > 0
                    else ("middle", 0.5)
                    if across == -wide / 2
                    else ("end", 1)
                )
                self.marks.append(
                    text(words, box[0] + share * wide, up + down, anchor, class_="name")
                )
                return

    def svg(self, title: str) -> Markup:
        return picture(title, [*self._frame(), *self.marks], self.height)

    def _frame(self) -> Iterable[Markup]:
        for value, words in self.y.ticks().items():
            _, up = self.at(self.x.low, value)
            yield tag("line", x1=self.left, x2=self.right, y1=up, y2=up, class_="grid")
            yield text(words, self.left - 6, up, "end")
        for value, words in self.x.ticks().items():
            left, _ = self.at(value, self.y.low)
            yield tag("line", x1=left, x2=left, y1=self.bottom, y2=self.bottom + 4, class_="axis")
            yield text(words, left, self.bottom + 15)
        yield tag(
            "line", x1=self.left, x2=self.right, y1=self.bottom, y2=self.bottom, class_="axis"
        )
        yield text(shortened(self.x.title, 56), (self.left + self.right) / 2, self.height - 10)
        turned = f"translate(9 {(self.top + self.bottom) / 2:g}) rotate(-90)"
        yield text(shortened(self.y.title, 38), 0, 0, transform=turned)


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
