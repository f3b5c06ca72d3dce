"""The init command, and its options for any command that starts a competition."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from oofkit.cli.frame import Json, MetricName, StoreDir, app, show

Data = Annotated[
    Path | None,
    typer.Argument(metavar="DATA", help="A folder or zip.  [default: as in oofkit.toml]"),
]


def _option(kind: type, metavar: str, text: str) -> Any:
    return Annotated[kind | None, typer.Option(metavar=metavar, help=text)]


_OPTIONS = {
    "metric": MetricName,
    "target": _option(str, "COL,...", "What to predict."),
    "id": _option(str, "COL", 'A column, a template such as "{store}_{date}", or none.'),
    "task": _option(str, "T", "binary, multiclass, ordinal, regression, multilabel, multitarget."),
    "classes": _option(str, "A,B,...", "From low to high, or with the positive class last."),
    "weight": _option(str, "COL", "Sample weights."),
    "side": _option(str, "COL,...", "Columns for your own metric to read."),
    "scheme": _option(str, "S", "kfold, stratified, group, stratified-group, time, holdout."),
    "folds": _option(int, "K", "The number of folds.  [default: 5]"),
    "repeats": _option(int, "N", "How often to draw the folds.  [default: 1]"),
    "seed": _option(int, "N", "The seed of the folds.  [default: 42]"),
    "group": _option(str, "COL,...", "Keep each value, or day, in one fold; or duplicates."),
    "time": _option(str, "COL,...", "Validate forward in this date, number, or year,month."),
    "gap": _option(str, "SPAN", "Time left out before each fold, such as 7d."),
    "holdout": _option(float, "SHARE", "The size of the one holdout.  [default: 0.1]"),
    "folds_from": _option(str, "FILE", "A teammate's folds.parquet, or a file or column of folds."),
    "train": _option(str, "FILE", "The train table."),
    "test": _option(str, "FILE", "The test table."),
    "sample": _option(str, "FILE", "The sample submission, or none."),
    "labels": _option(str, "FILE", "The target, where it has a file of its own."),
    "encoding": _option(str, "E", "Of text files.  [default: utf-8]"),
    "dates": _option(str, "dmy|mdy", "How to read 01/02/2024."),
}


def with_init_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of init. Those that were given arrive as its ``options``."""

    @wraps(command)
    def with_options(**values: Any) -> None:
        options = {name: values.pop(name) for name in _OPTIONS}
        command(options={n: value for n, value in options.items() if value is not None}, **values)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    added = [
        inspect.Parameter(name, keyword, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    parameters = [*(p.replace(kind=keyword) for p in own), *added]
    parameters.sort(key=lambda parameter: parameter.name in ("store", "as_json"))
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options


@app.command()
@with_init_options
def init(
    options: dict[str, Any], data: Data = None, store: StoreDir = None, as_json: Json = False
) -> None:
    """Work out a competition's task, and make its folds."""
    from oofkit.competition.opening import start

    show(start(data, store=store, **options)[1], as_json)
