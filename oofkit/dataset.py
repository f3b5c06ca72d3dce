"""A competition's features, beside its folds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from oofkit.folds import Folds

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The features of the train and test rows, in the row order of the user's own files.

    ``folds`` is in that order too. Both frames have the same columns and dtypes and a range
    index. Numbers are int64 or float64, dates are datetime64, and all else is ``category``, with
    one sorted vocabulary for both frames. ``id`` is what names a row in the user's tables: a
    column, a template such as ``"{store}_{date}"``, or None. ``is_edited`` says that the user
    has changed the frames, so that a data file alone would no longer give them.
    """

    folds: Folds
    X: "pd.DataFrame"
    X_test: "pd.DataFrame"
    id: str | None
    is_edited: bool = False
