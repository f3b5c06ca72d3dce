"""Commands that explain: compare and report."""

from pathlib import Path
from typing import Annotated

import typer

from oofkit.cli.frame import Json, MetricName, StoreDir, app, competition, show
from oofkit.cli.submitting import ModelName, Output


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A model or ensemble.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The one to set it against.")],
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Tell whether one model really beats another."""
    show(competition(store, metric).compare(a, b), as_json)


@app.command()
def report(
    name: ModelName = None,
    output: Output = Path("report.html"),
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Explain the ensemble on one web page."""
    show(competition(store, metric).report(output, model=name), as_json)
