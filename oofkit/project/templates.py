"""Ids made of several columns: in one cell of the sample, or in a column each."""

from collections.abc import Iterator
from itertools import permutations

import pyarrow as pa
import pyarrow.compute as pc

from oofkit.errors import OofkitError
from oofkit.project.joining import HEAD, is_key, template
from oofkit.tables import Table, id_cells

_SEPARATORS = ("_", "-", " X ", "_X_", " x ", "_x_", " ", "|", ":", "/", "#", "__", ".", "")
_COLUMNS = 40  # of the test table, that are tried as parts


def spelling(test: Table, listed: pa.Array) -> str | None:
    """The column, or up to three columns and a separator, that spell the sample's ids."""
    head = test.take(slice(HEAD))
    names = [*test.names[:_COLUMNS], *test.names[_COLUMNS:][-1:]]
    first = {name: head.text(name)[0].as_py() for name in names if not head.text(name).null_count}
    for spec in _candidates(first, listed):
        if all(_are_listed(table, spec, listed) for table in (head, test)):
            return spec
    return None


def _candidates(first: dict[str, str], listed: pa.Array) -> Iterator[str]:
    """What spells a listed id in the first row, the simplest first."""
    separators = [separator for separator in _SEPARATORS if separator in listed[0].as_py()]
    for size, joints in (1, [""]), (2, separators), (3, separators[:-1]):
        ways = [(parts, joint) for parts in permutations(first, size) for joint in joints]
        cells = [joint.join(first[name] for name in parts) for parts, joint in ways]
        fits = pc.is_in(pa.array(cells, pa.string()), value_set=listed).to_pylist()
        for (parts, joint), fit in zip(ways, fits, strict=True):
            if fit:
                yield parts[0] if size == 1 else template(parts, joint)


def _are_listed(table: Table, spec: str, listed: pa.Array) -> bool:
    return is_key(table, spec) and bool(
        pc.all(pc.is_in(table.ids(spec).cast(pa.string()), listed)).as_py()
    )


def copied_columns(sample: Table, test: Table) -> str | None:
    """A template of the columns that a sample takes from test, where there are several."""
    names = [name for name in sample.names if name not in sample.unnamed]
    shared = [name for name in names if test.find(name) and not test.is_blank(name)]
    if not 1 < len(shared) < len(names):
        return None
    copied = [name for name in shared if _values(sample, name).equals(_values(test, name))]
    return template([test.require(name) for name in copied]) if len(copied) > 1 else None


def _values(table: Table, name: str) -> pa.Array:
    return pc.unique(table.text(name)).sort()


def check_separable(sample: Table, spec: str) -> None:
    """A submission gets these columns back by cutting its ids apart."""
    for name, cells in id_cells(spec, sample.names, sample.ids(spec)).items():
        if not cells.equals(sample.text(name)):
            raise OofkitError(
                f"{sample.name} has a column for each part of the id {spec!r}, but {name!r} cannot "
                "be told from the others in it. Give --id a template with another separator."
            )
