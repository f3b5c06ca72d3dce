"""Where a competition's store, metric and data are found."""

from functools import cached_property
from pathlib import Path
from typing import Any

from oofkit.dataset import Dataset
from oofkit.folds import Folds
from oofkit.store import Store


class Workspace:
    """What every verb of a competition works on. Nothing is read until it is needed."""

    def __init__(self, root: Path, store: Store, metric: Any = None) -> None:
        self.root = root
        self.store = store
        self._metric = metric

    @cached_property
    def metric(self) -> Any:
        from oofkit import metrics

        return metrics.get(self._metric or self.store.header.metric, self.store.header.task)

    @cached_property
    def folds(self) -> Folds:
        """The folds, in the row order of the user's own files where there are any."""
        return self.store.folds

    @cached_property
    def data(self) -> Dataset:
        raise NotImplementedError
