"""Fitting base models, and applying them to new rows."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oofkit.competition.submitting import Submitting
from oofkit.dataset import Dataset
from oofkit.errors import OofkitError
from oofkit.task import PredictionKind

if TYPE_CHECKING:
    import pandas as pd

    from oofkit.predict import Predicted
    from oofkit.submission import ModelRef
    from oofkit.training import Job, Recipe, Trained, Unfinished
    from oofkit.training.inputs import Extra
    from oofkit.training.recording import Recording
    from oofkit.training.results import Batch


class Training(Submitting):
    """Fitting base models, and applying them to new rows."""

    def train(
        self,
        name: str,
        estimator: Any = None,
        *,
        tags: Sequence[str] = (),
        fold: int | None = None,
        force: bool = False,
        cluster: Any = None,
        **options: Any,
    ) -> "Trained | Unfinished":
        """Fit a model on every fold, and store its out-of-fold and test predictions.

        An interrupted call goes on from its finished folds, and an unchanged one returns at once.

        Parameters
        ----------
        name : str
            The model's name. Without an estimator, it names a preset too.
        estimator : estimator or str, optional
            Any scikit-learn estimator or pipeline, or the name of a preset.
        tags : list of str
            Labels to choose members by.
        fold : int, optional
            Train only this fold. The call that finishes the last one stores the model.
        force : bool
            Train even if nothing has changed.
        cluster : str or distributed.Client, optional
            A Dask cluster to train on.
        **options
            ``X``, ``X_test``, ``early_stopping``, ``seeds``, ``target_transform``,
            ``sample_weight``, ``fit_params``, ``extra``, ``stack_on``, ``margin``, ``refit`` and
            ``keep_models``, as :class:`oofkit.training.Recipe` describes them.

        Examples
        --------
        >>> from lightgbm import LGBMClassifier
        >>> comp = example()
        >>> model = LGBMClassifier(n_estimators=5000, num_leaves=4)
        >>> comp.train("lgbm", model, early_stopping=50).score > 0.8
        True
        >>> comp.train("lgbm", model, early_stopping=50).reused
        True
        """
        from oofkit.training.batch import run_all

        return run_all([self._job(name, estimator, tags, options)], fold, force, cluster).models[0]

    def train_many(
        self,
        models: Sequence[str] | Mapping[str, Any],
        *,
        tags: Sequence[str] = (),
        fold: int | None = None,
        force: bool = False,
        cluster: Any = None,
        **options: Any,
    ) -> "Batch":
        """As :meth:`train`, for a list of presets or for estimators by name.

        One that fails is reported, and the others go on. On a cluster they train side by side.

        Examples
        --------
        >>> [model.name for model in example().train_many(["knn", "svm"]).models]
        ['knn', 'svm']
        """
        from oofkit.training.batch import run_all

        names = [models] if isinstance(models, str) else models
        named = models if isinstance(models, Mapping) else dict.fromkeys(names)
        jobs = [self._job(name, estimator, tags, options) for name, estimator in named.items()]
        for job in jobs[1:]:
            job.batch = jobs[0]
        return run_all(jobs, fold, force, cluster)

    def score(self, estimator: Any, **options: Any) -> float:
        """The score that :meth:`train` would give, with nothing written and no test predictions.

        Examples
        --------
        >>> comp = example()
        >>> comp.score("linear") == comp.train("linear").score
        True
        """
        from oofkit.training.fitting import cross_validate
        from oofkit.training.priors import resolved

        recipe, data = self._recipe(estimator, options)
        return cross_validate(resolved(recipe, self.store, data.folds), data, self.metric)

    def record(
        self,
        name: str,
        *,
        key: str | None = None,
        kind: PredictionKind | None = None,
        fold: int | None = None,
        tags: Sequence[str] = (),
    ) -> "Recording":
        """Store the predictions of a loop of your own, in any framework.

        Parameters
        ----------
        name : str
            The model's name.
        key : str, optional
            An unfinished run with the same key is resumed. Change it when the model changes.
        kind : {"probability", "score", "value", "rank"}, optional
            What the predictions are. By default that is read from their range.
        fold : int, optional
            Loop over this fold alone. Runs with the same key add up to one model.

        Examples
        --------
        >>> comp = example()
        >>> age, test_age = comp.data.X["age"].to_numpy(), comp.data.X_test["age"].to_numpy()
        >>> with comp.record("older") as run:
        ...     for fold in run:
        ...         oldest = age[fold.train].max() + 1
        ...         fold.save(age[fold.valid] / oldest, test_age / oldest)
        >>> run.result.score > 0.7
        True
        """
        from oofkit.training.recording import Recording

        return Recording(self.store, self.folds, self.metric, name, key, kind, fold, tags)

    def importances(self, model: "ModelRef") -> "pd.Series":
        """Each feature's share of a model's importance, over all folds. For boosters, of the gain.

        Examples
        --------
        >>> example().importances("tree").index.tolist()
        ['age', 'income']
        """
        import pandas as pd

        from oofkit.submission import named_model
        from oofkit.training.saved import Saved

        entry = named_model(self.store, model)
        if not (shares := Saved(self.store, entry.meta.hash).importances()):
            raise OofkitError(
                f"{entry.name} has no importances. They are kept for models that were trained "
                "here and have `feature_importances_`, such as boosters and forests."
            )
        return pd.Series(shares, name=entry.name)

    def pseudo_labels(
        self, model: "ModelRef", *, confidence: float = 0.9, X_test: Any = None
    ) -> "list[Extra]":
        """Test rows as ``extra`` rows, labelled for each fold by the fit that never saw it.

        Parameters
        ----------
        model : str or result
            A base model that was trained here.
        confidence : float
            The probability that a row's class must reach. Values are all taken.
        X_test : table, optional
            The test features, where they are your own.

        Examples
        --------
        >>> comp = example()
        >>> comp.train("again", "linear", extra=comp.pseudo_labels("tree")).score > 0.8
        True
        """
        from oofkit.predict import Predictor
        from oofkit.predict.pseudo import pseudo_labels
        from oofkit.submission import named_model
        from oofkit.training.inputs import lined_up

        entry, data = named_model(self.store, model), self.dataset
        rows = partial(lined_up, id=data.id, wanted=data.folds.test_ids, ours=data.X, what="X_test")
        predictor = Predictor(self.store, entry.name, entry.meta.hash, X_test, trust=False)
        X = data.X_test if X_test is None else rows(X_test)
        by_fold = predictor.by_fold(data.X_test, rows)
        return pseudo_labels(X, by_fold, data.folds.task, entry.meta.kind, confidence)

    def predict(
        self,
        table: Any,
        model: "ModelRef | None" = None,
        path: str | os.PathLike[str] = "submission.csv",
        *,
        X: Any = None,
        trust: bool = False,
    ) -> "Predicted":
        """Predict new rows with the saved models, and write them in the submission's layout.

        Parameters
        ----------
        table : path or DataFrame
            Rows with the columns of the test table.
        model : str or result, optional
            By default, the latest ensemble.
        path : path
            The CSV file to write.
        X : table or dict, optional
            The rows' features for models that took your own: one table, or tables by model name.
        trust : bool
            Load saved models that another installation wrote. Loading one runs its code.

        Examples
        --------
        >>> comp = example()
        >>> comp.predict("data/test.csv", comp.combine(), "hidden.csv").rows
        200
        """
        from oofkit.predict import Predicted, Predictor
        from oofkit.submission import check_output, named_model, write
        from oofkit.submission.choosing import default_model
        from oofkit.training.inputs import lined_up

        store, sources = self.store, [Path(table)] if isinstance(table, str | os.PathLike) else []
        path = check_output(self.output_path(path), sources)
        entry = default_model(store.scan()) if model is None else named_model(store, model)
        predictor = Predictor(store, entry.name, entry.meta.hash, X, trust)
        rows = self.read_rows(table, predictor.columns)
        own = partial(lined_up, id=self.id, wanted=rows.ids, ours=predictor.table, what="X")
        pred = predictor.predict(rows.X, own)
        written = write(path, store.read(entry), self.metric, rows.ids, pred)
        return Predicted(entry.name, entry.meta.hash, path, written.rows, written.form, pred)

    def _recipe(self, estimator: Any, options: Mapping[str, Any]) -> "tuple[Recipe, Dataset]":
        from oofkit.training.choices import recipe_of

        def preset(name: str, data: Dataset) -> Any:
            from oofkit import presets

            return presets.get(name, data, self.metric)

        data = self._features() if options.get("X") is None else self.dataset
        return recipe_of(estimator, options, data, preset), data

    def _job(
        self, name: str, estimator: Any, tags: Sequence[str], options: Mapping[str, Any]
    ) -> "Job":
        from oofkit.store.names import check_name
        from oofkit.training import Job

        check_name(name)
        recipe, data = self._recipe(name if estimator is None else estimator, options)
        return Job(self.store, name, recipe, data, self.metric, tags)
