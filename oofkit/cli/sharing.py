"""Commands about other people's models: add, check, push and pull."""

from pathlib import Path
from typing import Annotated

import typer

from oofkit.cli.frame import Json, MetricName, StoreDir, app, competition, show

Url = Annotated[
    str, typer.Argument(metavar="URL", help="A folder, or a URL such as s3://team/comp.")
]
Encoding = Annotated[str | None, typer.Option(metavar="E", help="Of CSV files.  [default: utf-8]")]


@app.command()
def add(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Parquet, CSV, .npy or .npz files, folders or zips."),
    ],
    test: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The test file for one OOF file.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="N", help="The model's name, or a prefix for several.")
    ] = None,
    folds: Annotated[
        str | None, typer.Option(metavar="FILE|COL", help="The folds that they were made on.")
    ] = None,
    other_folds: Annotated[
        bool, typer.Option("--other-folds", help="Take models made on other folds, marked as such.")
    ] = False,
    id: Annotated[
        str | None, typer.Option(metavar="COL", help="The id column, or `none` for row order.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column of predictions. Repeatable.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option(metavar="K", help="probability, score, value or rank.")
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="WHO", help="Who made them.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="T", help="A tag. Repeatable.")] = None,
    encoding: Encoding = None,
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Take in artifacts, or anyone's OOF and test files."""
    added = competition(store, metric).add(
        *paths,
        test=test,
        name=name,
        folds=folds,
        other_folds=other_folds,
        id=id,
        columns=column,
        kind=kind,
        author=author,
        tag=tag,
        encoding=encoding,
    )
    show(added, as_json)


@app.command()
def check(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A submission to check instead.")
    ] = None,
    data: Annotated[bool, typer.Option("--data", help="Check the data and folds instead.")] = False,
    encoding: Encoding = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Look for faults in the models, a submission or the data."""
    if file is not None and data:
        raise typer.BadParameter("give a file or --data, not both")
    comp = competition(store)
    if file is not None:
        show(comp.check_submission(file, encoding=encoding), as_json)
    else:
        show(comp.check_data() if data else comp.check(), as_json)


@app.command()
def push(url: Url, store: StoreDir = None, as_json: Json = False) -> None:
    """Send the folds and new models to shared storage."""
    show(competition(store).push(url), as_json)


@app.command()
def pull(url: Url, store: StoreDir = None, as_json: Json = False) -> None:
    """Take the folds and new models from shared storage."""
    import oofkit
    from oofkit.competition.opening import NoCompetitionError

    try:
        path = competition(store).store.path
    except NoCompetitionError:
        path = store or Path("artifacts")
    show(oofkit.pull(url, path), as_json)
