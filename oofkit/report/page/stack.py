"""The diagram of a stack: a column for each level, with links as thick as their weights."""

from collections import defaultdict
from collections.abc import Iterable

from markupsafe import Markup

from oofkit.display import number
from oofkit.report.levels import Node
from oofkit.report.page.svg import LETTER, WIDTH, Point, picture, shortened, tag, text

_MOST_IN_LEVEL = 9
_PITCH, _BOX, _HEAD = 32.0, 25.0, 28.0


def diagram(nodes: list[Node]) -> Markup:
    columns, stands_for = _columns(nodes)
    height = _HEAD + _PITCH * max(5, *map(len, columns))
    wide = min(150.0, WIDTH / (1.45 * len(columns) - 0.45))
    pitch = (WIDTH - wide - 2) / max(len(columns) - 1, 1)
    places: dict[str, Point] = {}
    marks = []
    for level, column in enumerate(columns):
        marks.append(text(f"level {level + 1}", 1 + level * pitch + wide / 2, 10))
        for row, node in enumerate(column):
            down = (row + 0.5) * (height - _HEAD) / len(column)
            places[node.name] = 1 + level * pitch, _HEAD + down
    for (source, target), weight in _links(nodes, stands_for).items():
        (x1, y1), (x2, y2) = places[source], places[target]
        x1 += wide
        bend = (x1 + x2) / 2
        path = f"M{x1:.1f} {y1:.1f}C{bend:.1f} {y1:.1f} {bend:.1f} {y2:.1f} {x2:.1f} {y2:.1f}"
        marks.append(tag("path", d=path, stroke_width=1 + 20 * min(weight, 1.0), class_="link"))
    for node in (node for column in columns for node in column):
        marks += _box(node, *places[node.name], wide)
    return picture("The levels of the stack", marks, height)


def _columns(nodes: list[Node]) -> tuple[list[list[Node]], dict[str, str]]:
    """The nodes to draw. The lightest of a long level are drawn as one, named in the mapping."""
    mass: dict[str, float] = defaultdict(float)
    for node in nodes:
        for name, weight in node.inputs.items():
            mass[name] += abs(weight or 0)
    columns, stands_for = [], {node.name: node.name for node in nodes}
    for level in sorted({node.level for node in nodes}):
        column = sorted((n for n in nodes if n.level == level), key=lambda n: -mass[n.name])
        if len(column) > _MOST_IN_LEVEL:
            rest = column[_MOST_IN_LEVEL - 1 :]
            # No model's name ends in a space, so these name nothing else.
            others = Node(f"{len(rest)} more" + " " * level, level, "", None, {})
            stands_for |= {node.name: others.name for node in rest}
            column[_MOST_IN_LEVEL - 1 :] = [others]
        columns.append(column)
    return columns, stands_for


def _links(nodes: list[Node], stands_for: dict[str, str]) -> dict[tuple[str, str], float]:
    """Each input's share of its ensemble's weight."""
    links: dict[tuple[str, str], float] = defaultdict(float)
    for node in nodes:
        sizes = {name: 1.0 if w is None else abs(w) for name, w in node.inputs.items()}
        total = sum(sizes.values()) or 1.0
        for name, size in sizes.items():
            links[stands_for[name], stands_for[node.name]] += size / total
    return links


def _box(node: Node, left: float, middle: float, wide: float) -> Iterable[Markup]:
    score = "" if node.score is None else number(node.score)
    tip = ", ".join(filter(None, [node.name.strip(), node.method, score]))
    style = "node ensemble" if node.inputs else "node"
    top = middle - _BOX / 2
    yield tag("rect", x=left, y=top, width=wide, height=_BOX, rx=6, class_=style, tip=tip)
    words = shortened(node.name.strip(), max(int((wide - 8) / LETTER), 3))
    yield text(words, left + wide / 2, middle, class_="figure")
