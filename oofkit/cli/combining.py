"""Commands on the models in the store: list, combine and remove."""

from typing import Annotated

import typer

from oofkit.cli.frame import Json, MetricName, StoreDir, app, competition, show


@app.command("list")
def list_models(
    everything: Annotated[
        bool, typer.Option("--all", help="Show the earlier versions of each name too.")
    ] = False,
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Show the models and ensembles, best first."""
    show(competition(store, metric).list(all=everything), as_json)


@app.command()
def combine(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL", help="Names or globs.  [default: all base models]"),
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="M", help="auto, mean, rank, geometric, greedy, hill or linear.")
    ] = "auto",
    name: Annotated[str, typer.Option(metavar="N", help="The ensemble's name.")] = "ensemble",
    tag: Annotated[
        list[str] | None, typer.Option(metavar="T", help="Only models with this tag.")
    ] = None,
    author: Annotated[
        list[str] | None, typer.Option(metavar="A", help="Only models by this author.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Use it even if it seems faulty.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="W,W,...", help="Your own, one for each MODEL.")
    ] = None,
    negative: Annotated[
        bool, typer.Option("--negative", help="Let hill give negative weights.")
    ] = False,
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Combine models into an ensemble, with an honest score."""
    combined = competition(store, metric).combine(
        models or None,
        method=method,
        name=name,
        tag=tag or None,
        author=author or None,
        keep=keep or (),
        weights=None if weights is None else weights.split(","),
        negative=negative,
    )
    show(combined, as_json)


@app.command()
def remove(
    models: Annotated[list[str], typer.Argument(metavar="NAME", help="Names or globs.")],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Delete models."""
    show(competition(store).remove(*models), as_json)
