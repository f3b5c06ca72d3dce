"""The user's tables: where each is, and reading them."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from oofkit import threads
from oofkit.errors import OofkitError, few
from oofkit.project.finding import Candidates, find_tables
from oofkit.project.options import TABLES
from oofkit.project.settings import STORE, Settings
from oofkit.tables import Source, Table, read_table, source_of
from oofkit.tables.numbers import is_number

NO_TEST = (
    "Name them with --test or --sample. Any file with a row for each will do, such as a "
    "teammate's test predictions."
)
_EXAMPLE_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    """The tables as read. Without a test table, ``test`` is the sample submission."""

    train: Table
    test: Table
    sample: Table | None = None
    labels: Table | None = None

    @cached_property
    def shared(self) -> list[str]:
        """Train's columns that test has too. One that is blank only there awaits its answers."""
        if self.test is self.sample:
            return []
        unnamed = set(self.train.unnamed)
        return [
            name
            for name in self.train.names
            if name not in unnamed and self._is_in_test(name) and not self._is_withheld(name)
        ]

    @cached_property
    def train_only(self) -> list[str]:
        others = {*self.shared, *self.train.unnamed}
        return [name for name in self.train.names if name not in others]

    @property
    def has_short_sample(self) -> bool:
        """Whether the sample shows a few rows as an example, and does not list the test rows."""
        most = min(_EXAMPLE_ROWS, self.test.n_rows // 2)
        return self.sample is not None and self.sample.n_rows <= most

    def _is_in_test(self, name: str) -> bool:
        """Where train has both ``y`` and ``Y``, the ``Y`` of test stands for one of them only."""
        found = self.test.find(name)
        return found == name or (found is not None and found not in self.train.columns)

    def _is_withheld(self, name: str) -> bool:
        return self.test.is_blank(name) and not self.train.is_blank(name)


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def by_role(data: Any) -> dict[str, Any]:
    """What the ``data`` argument says: a folder or zip, or some of the tables."""
    if data is None:
        return {}
    if isinstance(data, Mapping) and set(data) <= set(TABLES):
        return dict(data)
    if isinstance(data, tuple | list) and len(data) <= len(TABLES):
        return dict(zip(TABLES, data, strict=False))
    if not is_path(data):
        return {"train": data}
    path = Path(data).expanduser()
    return {"train" if path.is_file() and path.suffix.lower() != ".zip" else "data": path}


def relative(path: str | os.PathLike[str], root: Path) -> str:
    """A path as oofkit.toml has it. One that was typed in full, outside ``root``, stays so."""
    path = Path(path).expanduser()
    full = located(path, Path.cwd())
    is_near = full.is_relative_to(root) or (not path.is_absolute() and full.anchor == root.anchor)
    return (Path(os.path.relpath(full, root)) if is_near else full).as_posix()


def located(path: str | Path, root: Path) -> Path:
    """The reverse of :func:`relative`, which also works before ``root`` exists."""
    return Path(os.path.normpath(root / path))


def with_files(settings: Settings, root: Path, known: Collection[str], store: Path) -> Settings:
    """The settings with each table that is neither named nor ``known`` looked for in the data."""
    if settings.data is None:
        return settings
    found = find_tables(
        located(settings.data, root), [store, root / STORE, root / "submission.csv"]
    )
    wanted = [role for role in TABLES if getattr(settings, role) is None and role not in known]
    sources = {role: _choose(found, role, wanted) for role in wanted}
    if "train" in wanted and sources["train"] is None:
        sources["train"] = sources.pop("labels", None)
        if sources["train"] is None and not settings.labels:
            raise OofkitError(
                f"No file in {found.data} is named like a train table (it has {found.listed()}). "
                "Name the tables with --train and --test."
            )
    paths = {
        role: Path(settings.data, found.shown(source)).as_posix()
        for role, source in sources.items()
        if source is not None
    }
    return settings.but(**paths)


def _choose(found: Candidates, role: str, wanted: list[str]) -> Source | None:
    """Doubt over a table that can be done without is no reason to stop."""
    has_train = "train" not in wanted or "train" in found.best
    is_optional = (role == "labels" and has_train) or (
        role == "test" and not has_train and "sample" in found.best
    )
    return None if is_optional and len(found.best.get(role, [])) > 1 else found.one(role)


def sources_of(settings: Settings, root: Path) -> dict[str, Path]:
    return {role: located(path, root) for role in TABLES if (path := getattr(settings, role))}


def read_inputs(settings: Settings, root: Path, frames: Mapping[str, Any]) -> Inputs:
    def read(role: str) -> Table:
        if role in frames:
            return read_table(frames[role], name=f"The {role} table")
        return read_table(source_of(paths[role]), settings.encoding)

    paths = sources_of(settings, root)
    roles = [role for role in TABLES if role in frames or role in paths]
    tables = dict(zip(roles, threads.each(read, roles), strict=True))
    train = tables.get("train") or tables.pop("labels", None)
    if train is None:
        raise OofkitError("There is no train table. Give a folder or zip, or --train and --test.")
    test = tables.get("test")
    if test is None or len(test.names) == 1 or not all(map(train.find, test.names)):
        train, test = _headless(train), test and _headless(test, train)
    sample = tables.get("sample") and _headed(tables["sample"], train, test)
    test = test or sample
    if test is None:
        raise OofkitError(f"Beside {train.name}, nothing says what the test rows are. {NO_TEST}")
    for table in train, test, sample:
        if table is not None and not table.n_rows:
            raise OofkitError(f"{table.name} has a header but no rows. Download or copy it again.")
    return Inputs(train, test, sample, tables.get("labels"))


def _headless(table: Table, train: Table | None = None) -> Table:
    """Labels can do without a header, and so can the file that counts their test rows."""
    if not any(map(is_number, table.header)) or not table.header_is_data():
        return table
    if len((train or table).names) > 2:
        raise OofkitError(
            f"{table.name} starts with data ({few(table.header)}), not with a header. Add a first "
            "line that names the columns."
        )
    return table.without_header()


def _headed(sample: Table, train: Table, test: Table | None) -> Table:
    """The sample, with its first row as data where that is what it is."""
    if not sample.header or any(
        table and table.find(n) for n in sample.names for table in (train, test)
    ):
        return sample
    is_data = sample.n_rows + 1 == test.n_rows if test else sample.header_is_data()
    return sample.without_header() if is_data else sample
