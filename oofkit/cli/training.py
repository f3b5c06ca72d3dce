"""Commands that fit and apply base models: train and predict."""

from pathlib import Path
from typing import Annotated, Any

import typer

from oofkit.cli.frame import Json, MetricName, StoreDir, app, competition, show


@app.command()
def train(
    presets: Annotated[
        list[str],
        typer.Argument(
            metavar="PRESET",
            help="lgbm, xgb, catboost, gbdt, rf, et, ada, linear, svm, kernel, knn, mlp, ...",
        ),
    ],
    name: Annotated[
        str | None, typer.Option(metavar="N", help="The model's name.  [default: the preset's]")
    ] = None,
    seed: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A seed. Several are averaged.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="T", help="A label to choose by.")
    ] = None,
    fold: Annotated[
        int | None, typer.Option(metavar="K", help="Train only this fold, counted from 0.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Train even what is unchanged.")] = False,
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Train presets on the folds."""
    if name is not None and len(presets) > 1:
        raise typer.BadParameter("it names one model, so give one preset", param_hint="--name")
    models = {preset if name is None else name: preset for preset in presets}
    options: dict[str, Any] = {"tags": tag or (), "fold": fold, "force": force, "cluster": cluster}
    show(competition(store, metric).train_many(models, seeds=seed or None, **options), as_json)


@app.command()
def predict(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Rows like those of the test file.")],
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="A model.  [default: the latest ensemble]"),
    ] = None,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")
    ] = Path("submission.csv"),
    trust: Annotated[
        bool, typer.Option("--trust", help="Load, and so run, models that were saved elsewhere.")
    ] = False,
    metric: MetricName = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Predict new rows with the saved models."""
    show(competition(store, metric).predict(file, name, output, trust=trust), as_json)
