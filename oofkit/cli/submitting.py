"""Commands about submissions: submission, average and note."""

from pathlib import Path
from typing import Annotated

import typer

from oofkit.cli.frame import Json, MetricName, StoreDir, app, competition, show

Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")]
ModelName = Annotated[
    str | None, typer.Argument(metavar="NAME", help="A model.  [default: the latest ensemble]")
]


@app.command()
def submission(
    name: ModelName = None,
    output: Output = Path("submission.csv"),
    listing: Annotated[
        bool, typer.Option("--list", help="Show the submissions written so far, and write none.")
    ] = False,
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Write a submission in the sample's layout."""
    comp = competition(store, metric)
    show(comp.submissions() if listing else comp.submission(name, output), as_json)


@app.command()
def average(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Two or more CSV files.")],
    weights: Annotated[
        str | None, typer.Option(metavar="W,W,...", help="One for each file.  [default: equal]")
    ] = None,
    rank: Annotated[bool, typer.Option("--rank", help="Average ranks, not values.")] = False,
    output: Output = Path("average.csv"),
    id: Annotated[
        str | None, typer.Option(metavar="COL", help="The id column, outside a competition.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="E", help="Of the files.  [default: utf-8]")
    ] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Average submissions that have no OOF predictions."""
    import oofkit
    from oofkit.competition.opening import NoCompetitionError

    shares = _numbers(weights)
    try:
        comp = competition(store)
    except NoCompetitionError:
        if store is not None:
            raise
        show(
            oofkit.average(files, output, weights=shares, rank=rank, id=id, encoding=encoding),
            as_json,
        )
    else:
        show(comp.average(files, output, weights=shares, rank=rank, encoding=encoding), as_json)


@app.command()
def note(
    lb: Annotated[float, typer.Option(metavar="X", help="The score on the leaderboard.")],
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="A model or file.  [default: the latest submission]"),
    ] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Note a submission's leaderboard score."""
    show(competition(store).note(name, lb=lb), as_json)


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.split(",")]
    except ValueError:
        raise typer.BadParameter("give numbers, as in 2,1,1", param_hint="--weights") from None
