"""The options of one call of ``init``, laid over what ``oofkit.toml`` already says."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oofkit import metrics
from oofkit.errors import unknown
from oofkit.project.inputs import Inputs, by_role, is_path, relative, with_files
from oofkit.project.loading import Project
from oofkit.project.options import SPLITTING, TABLES, Options
from oofkit.project.settings import Settings, checked


def given_settings(
    data: Any, options: Mapping[str, Any], root: Path
) -> tuple[Settings, dict[str, Any]]:
    """The options that oofkit.toml can hold, and the tables that came as frames."""
    for name in options.keys() - Options.__annotations__.keys():
        raise unknown("option", name, Options.__annotations__)
    values = {**by_role(data), **{n: v for n, v in options.items() if v is not None}}
    frames = {n: values[n] for n in TABLES if values.get(n) is not None and not is_path(values[n])}
    values = {n: v for n, v in values.items() if n not in (*frames, *SPLITTING) and v is not None}
    folder = values.get("data", "")
    for name in values.keys() & {"data", *TABLES}:
        if str(values[name]) not in ("", "none"):
            inside = folder and name != "data" and not Path(values[name]).expanduser().exists()
            values[name] = relative(Path(folder, values[name]) if inside else values[name], root)
    if "metric" in values:
        values["metric"] = _metric_name(values["metric"], root)
    return checked(Settings, values), frames


def merged(
    saved: Settings | None, given: Settings, frames: Mapping[str, Any], root: Path, store: Path
) -> Settings:
    """What was not given stays as it was, unless it was worked out from something that changed."""
    kept = _still_valid(saved or Settings(), given, frames, root)
    settings = kept.but(**dict.fromkeys(frames), **given.given())
    if given.data is not None or not (settings.train or "train" in frames):
        settings = with_files(settings, root, frames, store)
    return settings


def _still_valid(
    saved: Settings, given: Settings, frames: Mapping[str, Any], root: Path
) -> Settings:
    def is_new(name: str) -> bool:
        new, old = getattr(given, name), getattr(saved, name)
        if name in ("data", "train") and new and old:
            new, old = ((root / path).resolve() for path in (new, old))
        return new is not None and bool(new != old)

    if is_new("data") or "train" in frames or (is_new("train") and not (given.data or saved.data)):
        has_moved = not Project(root, saved).has_data  # or else this is another competition
        saved = saved.but(data=None, **dict.fromkeys(TABLES)) if has_moved else Settings()
    if is_new("target"):
        saved = saved.but(task=None, classes=None, metric=None)
    if given.group:  # a time would overrule it
        saved = saved.but(time=None)
    if is_new("task"):
        saved = saved.but(metric=None)
    return saved.but(task=None) if is_new("metric") or "train" in frames else saved


def refreshed(settings: Settings, given: Settings, inputs: Inputs) -> Settings:
    """New tables that lack the saved target are another competition, and start afresh."""
    tables = [table for table in (inputs.train, inputs.labels) if table is not None]
    is_there = any(table.find(name) for table in tables for name in settings.target or ())
    if is_there or not settings.target or not (given.data or given.train or not settings.train):
        return settings
    return given.but(**{name: getattr(settings, name) for name in ("data", *TABLES, "encoding")})


def _metric_name(metric: Any, root: Path) -> str | None:
    if not isinstance(metric, str):
        return None  # a function lasts as long as the process
    if metrics.is_builtin(metric):
        return metrics.describe(metric).name
    file, colon, function = metric.rpartition(":")
    return f"{relative(file, root)}:{function}" if colon else metric


def relocated(saved: Settings | None, data: Any, root: Path, store: Path) -> Project:
    """The same competition with its tables somewhere else, under the names that they had."""
    given, frames = given_settings(data, {}, root)
    saved = saved or Settings()
    settings = saved.but(data=None, **dict.fromkeys(TABLES)).but(**given.given())
    if given.data and saved.data:
        for role in TABLES:
            old = Path(getattr(saved, role) or "")
            if getattr(saved, role) and old.is_relative_to(saved.data):
                new = Path(given.data, old.relative_to(saved.data))
                settings = settings.but(**{role: new.as_posix()} if (root / new).exists() else {})
    return Project(root, with_files(settings, root, frames, store), frames)
