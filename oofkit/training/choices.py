"""The arguments of ``train`` as a recipe: an estimator of the user's, or a preset by name."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import sparse

from oofkit.dataset import Dataset
from oofkit.errors import OofkitError
from oofkit.training import inputs, matrix
from oofkit.training.matrix import Matrix
from oofkit.training.recipe import Recipe
from oofkit.training.steps import Steps


def recipe_of(
    estimator: Any, options: Mapping[str, Any], data: Dataset, preset: Callable[[str, Dataset], Any]
) -> Recipe:
    """Options that are given take the place of a preset's."""
    recipe = Recipe(estimator).with_options(options)
    if not isinstance(estimator, str):
        Steps.of(estimator)  # refuses what is no estimator
        return recipe
    if recipe.X is not None:
        X, X_test = map(_table, inputs.features(recipe, data))
        data, options = replace(data, X=X, X_test=X_test), {**options, "X": X, "X_test": X_test}
    return Recipe.of_preset(preset(estimator, data)).with_options(options)


def _table(X: Matrix) -> pd.DataFrame:
    if sparse.issparse(X):
        raise OofkitError(
            "Presets take tables, and X is sparse. Give an estimator, such as LGBMClassifier()."
        )
    frame = matrix.as_pandas(X).infer_objects().reset_index(drop=True)
    text = (name for name, dtype in frame.dtypes.items() if dtype.kind in "OSU")
    return frame.astype(dict.fromkeys(text, "category"))
