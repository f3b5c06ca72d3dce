"""Square tables of shaded cells: residual correlations and the confusion matrix."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import numpy as np
from markupsafe import Markup
from rich.cells import cell_len

from oofkit.arrays import Floats, Ints
from oofkit.display import printable
from oofkit.report.diagnostics import Confusion
from oofkit.report.diversity import Correlations
from oofkit.report.page.svg import LETTER, WIDTH, picture, shortened, tag, text

_SHADES = 12
_LINE = 13.0  # the least room for a line of text
_MOST_WITH_TIPS = 40


def correlation_map(found: Correlations, leading: Sequence[str]) -> Markup:
    """Where there is no room for every name, those in ``leading`` come first."""
    names, values = found.names, np.array(found.values)
    # Models' errors correlate at 0.9 to 0.9999, so each 9 gets the same range of shades.
    nines = -np.log10(np.maximum(1 - values, 1e-5))
    low, high = np.quantile(nines[~np.eye(len(names), dtype=bool)], [0.02, 0.98])
    high = max(high, low + 0.3)
    first = [names.index(name) for name in leading if name in names]
    grid = _Grid(names, first, top=4.0)
    marks = [
        *grid.cells((nines - low) / (high - low)),
        *grid.names(),
        *grid.tips(lambda i, j: f"{names[i]} and {names[j]}: {values[i, j]:.4f}"),
        *grid.figures(lambda i, j: "" if i == j else f"{values[i, j]:.3f}", 5),
        *_key(grid.left, grid.foot, grid.side, *(f"{1 - 10**-end:.4f}" for end in (low, high))),
    ]
    return picture("Correlations of the models' residuals", marks, grid.foot + 34)


def confusion_matrix(found: Confusion) -> Markup:
    names, counts = found.classes, np.array(found.counts)
    shares = counts / np.maximum(found.totals, 1)[:, None]
    grid = _Grid(names, [], top=4.0, margin=22.0)
    turned = f"translate(9 {grid.top + grid.side / 2:g}) rotate(-90)"
    marks = [
        *grid.cells(np.sqrt(shares)),  # so that rare mistakes still show
        *grid.names(),
        *grid.tips(
            lambda i, j: f"{names[i]} taken for {names[j]}: {counts[i, j]:,} ({shares[i, j]:.1%})"
        ),
        *grid.figures(lambda i, j: f"{counts[i, j]:,}", len(f"{counts.max():,}")),
        text("predicted", grid.left + grid.side / 2, grid.foot + 6),
        text("true", 0, 0, transform=turned),
    ]
    return picture("Confusion matrix", marks, grid.foot + 18)


class _Grid:
    """A square with the same names down its side and along its foot."""

    def __init__(self, names: list[str], first: list[int], top: float, margin: float = 0) -> None:
        self.words, self.size, self.top = (
            [shortened(printable(name), 16) for name in names],
            len(names),
            top,
        )
        self.widest = max(map(cell_len, self.words)) * LETTER
        room = margin + self.widest + 10
        self.side = min(WIDTH - room - 4, 380.0, 84.0 * self.size + 70)
        self.left = room + (WIDTH - room - self.side) / 2
        self.step = self.side / self.size
        self.is_upright = self.widest <= self.step
        self.named: list[int] = []
        for index in [*first, *range(self.size)]:
            if all(abs(index - other) * self.step >= _LINE - 1 for other in self.named):
                self.named.append(index)
        self.has_foot = len(self.named) == self.size
        depth = 30 if self.is_upright else 20 + 0.72 * self.widest
        self.foot = top + self.side + (depth if self.has_foot else 14)

    def cells(self, strength: Floats) -> Iterable[Markup]:
        """One path for each shade, of the runs that have it: 90,000 rectangles would be slow."""
        self.shade: Ints = np.clip(strength * _SHADES, 0, _SHADES - 1).astype(int)
        paths: list[list[str]] = [[] for _ in range(_SHADES)]
        for down, row in enumerate(self.shade.tolist()):
            across = 0
            for shade, run in groupby(row):
                length = len(list(run))
                paths[shade].append(f"M{across} {down}h{length}")
                across += length
        drawn = (
            tag("path", d="".join(path), opacity=_opacity(n))
            for n, path in enumerate(paths)
            if path
        )
        placed = f"translate({self.left:.1f} {self.top + self.step / 2:.2f}) scale({self.step:.4f})"
        yield tag("g", *drawn, transform=placed, class_="cells")

    def names(self) -> Iterable[Markup]:
        bottom = self.top + self.side
        for index in self.named:
            (x, y), words = self._centre(index, index), self.words[index]
            yield text(words, self.left - 8, y, "end", class_="name")
            if not self.has_foot:
                yield tag("line", x1=self.left - 5, x2=self.left, y1=y, y2=y, class_="axis")
            elif self.is_upright:
                yield text(words, x, bottom + 12, class_="name")
            else:
                turned = f"translate({x:.1f} {bottom + 8:.1f}) rotate(-45)"
                yield text(words, 0, 0, "end", transform=turned, class_="name")

    def tips(self, tip: Callable[[int, int], str]) -> Iterable[Markup]:
        """For each cell or, where they are too small to point at, for each row."""
        is_fine = self.size > _MOST_WITH_TIPS
        for i, j in np.ndindex(self.size, 1 if is_fine else self.size):
            box = {
                "x": self.left + j * self.step,
                "y": self.top + i * self.step,
                "height": self.step,
            }
            width, words = (self.side, self.words[i]) if is_fine else (self.step, tip(i, j))
            yield tag("rect", class_="row" if is_fine else "cell", tip=words, width=width, **box)

    def figures(self, figure: Callable[[int, int], str], letters: int) -> Iterable[Markup]:
        if self.step >= max(letters * LETTER + 4, 20):
            for i, j in np.ndindex(self.size, self.size):
                style = "figure on-dark" if self.shade[i, j] >= 0.7 * _SHADES else "figure"
                yield text(figure(i, j), *self._centre(i, j), class_=style)

    def _centre(self, row: int, column: int) -> tuple[float, float]:
        return self.left + (column + 0.5) * self.step, self.top + (row + 0.5) * self.step


def _opacity(shade: int) -> str:
    return f"{0.05 + 0.95 * shade / (_SHADES - 1):.2f}"


def _key(left: float, top: float, width: float, low: str, high: str) -> Iterable[Markup]:
    step = width / _SHADES
    for shade in range(_SHADES):
        place = {"x": left + shade * step, "y": top, "width": step - 1, "height": 8}
        yield tag("rect", class_="shade", opacity=_opacity(shade), tip="", **place)
    yield text(f"≤ {low}", left, top + 20, "start")
    yield text(f"≥ {high}", left + width, top + 20, "end")
