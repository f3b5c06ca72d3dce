"""What every command shares: finding the competition, and showing a result."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from oofkit.competition import Competition
    from oofkit.display import Result

# Plain help starts several times faster than the boxed kind.
app = typer.Typer(
    help="Stacking and blending for competitions. Start with `oofkit demo` or `oofkit run DATA`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_given: dict[str, str] = {}


def _note_store(store: Path | None) -> Path | None:
    """A suggested command that lacked this option would act on another store."""
    _given["store"] = "" if store is None else f" --store {shlex.quote(str(store))}"
    return store


Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
StoreDir = Annotated[
    Path | None,
    typer.Option(
        "--store", metavar="DIR", callback=_note_store, help="The store. [default: artifacts]"
    ),
]
MetricName = Annotated[
    str | None,
    typer.Option(
        "--metric", metavar="M", help="A metric's name, or FILE.py:FUNCTION for your own."
    ),
]


def competition(store: Path | None, metric: str | None = None) -> "Competition":
    """The competition in the current folder or above it."""
    from oofkit.competition import load

    return load(store=store, metric=metric)


def show(result: "Result", as_json: bool) -> None:
    print(
        json.dumps(result.to_dict(), indent=2) if as_json else result.text(_given.pop("store", ""))
    )
    if not result.ok:
        raise typer.Exit(1)
