"""Where a competition's store, metric and data are found."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oofkit import metrics
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError, count, few
from oofkit.folds import Folds
from oofkit.project.settings import Settings, read_settings
from oofkit.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from oofkit.project.checking import DataCheck
    from oofkit.project.features import Rows
    from oofkit.project.loading import Project


class Workspace:
    """What every verb of a competition works on. Nothing is read until it is needed."""

    def __init__(
        self,
        root: Path,
        store: Store,
        metric: metrics.MetricSpec | None = None,
        project: "Project | None" = None,
    ) -> None:
        self.root = root
        self.store = store
        self._metric = metric
        if project is not None:
            self._project, self._settings = project, project.settings

    def __repr__(self) -> str:
        if not self.store.folds_path.is_file():
            return f"<Competition in {self.store.path}: no folds yet>"
        header = self.store.header
        return (
            f"<Competition: {header.task.kind} on {few(header.task.targets)}, "
            f"{count(header.n_train, 'train row')}, {header.scheme} folds>"
        )

    @cached_property
    def metric(self) -> metrics.Metric:
        """The metric that was asked for, or else that of oofkit.toml, or else the folds file's."""
        from oofkit.project.trust import allowed

        header, saved = self.store.header, self._settings.metric
        spec = self._metric or (allowed(saved, self.root) if saved else header.metric)
        return metrics.get(spec, header.task)

    @cached_property
    def folds(self) -> Folds:
        """The folds, in the row order of the user's own files where there are any."""
        return self.dataset.folds if "dataset" in vars(self) else self._project.folds(self.store)

    @cached_property
    def dataset(self) -> Dataset:
        """As :attr:`data`, but with no columns, and no refusal, where there are only labels."""
        return self._project.dataset(self.store)

    @cached_property
    def data(self) -> Dataset:
        """The features ``X`` and ``X_test`` as DataFrames, beside the folds and their labels.

        Models that are trained after you edit the frames see the edits.
        """
        import pandas as pd

        read = self._with_features()
        deep = int(pd.__version__.split(".")[0]) < 3  # from then on, writing makes the copy
        return replace(read, X=read.X.copy(deep=deep), X_test=read.X_test.copy(deep=deep))

    def _features(self) -> Dataset:
        """What models train on: the features as they were read, or as the user has left them."""
        from oofkit.training.hazards import check_order

        if "data" not in vars(self):
            return self._with_features()
        read, data = self.dataset, self.data
        if data.X.equals(read.X) and data.X_test.equals(read.X_test):
            return read
        for name in "X", "X_test":
            mine, theirs = getattr(data, name), getattr(read, name)
            if len(mine) != len(theirs):
                raise OofkitError(f"comp.data.{name} has lost or gained rows. `oofkit.load` again.")
            check_order(mine, theirs, f"comp.data.{name}")
        return replace(data, is_edited=True)

    def _with_features(self) -> Dataset:
        if self.dataset.X.columns.empty:
            raise OofkitError(
                "There are no features to train on: train and test share no column but the id. "
                "Name the full tables with `oofkit init DATA --train FILE --test FILE`, or bring "
                "predictions with `oofkit add`."
            )
        return self.dataset

    @property
    def files(self) -> list[Path]:
        """The files that hold the data, if there are any."""
        return self._project.files

    @property
    def id(self) -> str | None:
        """What names a row in the user's tables: a column, a template, or nothing."""
        spec = self._settings.id
        return self.store.header.layout.id if spec is None else spec or None

    @property
    def encoding(self) -> str | None:
        """The encoding of the data's text files, where that is not UTF-8."""
        return self._settings.encoding

    def read_rows(self, table: Any, like: "pd.DataFrame | None" = None) -> "Rows":
        """A file or frame of new rows, as ids and as features with the dtypes of ``like``.

        Examples
        --------
        >>> comp = example()
        >>> comp.read_rows("data/test.csv").X.equals(comp.data.X_test)
        True
        """
        from oofkit.project.features import rows_like
        from oofkit.tables import read_table

        like = self._with_features().X_test if like is None else like
        return rows_like(read_table(table, self.encoding), like, self._settings)

    def check_data(self) -> "DataCheck":
        """Whether the folds suit the data, and which option of ``init`` would suit it better.

        It looks for test rows that are later or in new groups, equal rows in different folds,
        a test set that a model can tell from train, and a feature that gives the target away.

        Examples
        --------
        >>> example().check_data().findings
        []
        """
        from oofkit.project.checking import check_data

        return check_data(self._features())

    @cached_property
    def _settings(self) -> Settings:
        return read_settings(self.root, self.store) or Settings()

    @cached_property
    def _project(self) -> "Project":
        from oofkit.project.loading import Project

        return Project(self.root, self._settings)
