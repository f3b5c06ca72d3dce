"""Commands that do all the steps: demo and run."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from oofkit.cli.frame import Json, StoreDir, app, show
from oofkit.cli.project import Data, with_init_options


@app.command()
@with_init_options
def run(
    options: dict[str, Any],
    data: Data = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=1, help="For everything.  [default: six models]"),
    ] = None,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The submission to write.")
    ] = Path("submission.csv"),
    candidates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More candidates, in TOML.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to train on.")
    ] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """From the data to a submission: init, train, combine."""
    since = time.time()
    from oofkit.competition import init

    comp = init(data, store=store, **options)
    show(comp.run(time_limit, output, candidates=candidates, cluster=cluster, since=since), as_json)


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new folder for its files.")
    ] = Path("oofkit-demo"),
    as_json: Json = False,
) -> None:
    """Run a small real competition, offline."""
    from oofkit.competition.demo import demo

    show(demo(folder), as_json)
