"""Listing and combining the models in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from oofkit.competition.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from oofkit.combining import Combined
    from oofkit.combining.leaderboard import Leaderboard, Removed


class Combining(Workspace):
    """Listing and combining the models in the store."""

    def combine(
        self,
        models: Any = None,
        *,
        method: Any = "auto",
        name: str = "ensemble",
        tag: str | Sequence[str] | None = None,
        author: str | Sequence[str] | None = None,
        keep: str | Sequence[str] = (),
        weights: Mapping[str, float] | Sequence[float | str] | None = None,
        negative: bool = False,
        passthrough: bool | Sequence[str] = False,
    ) -> "Combined":
        """Fit a second level on the models' out-of-fold predictions, and store it as a model.

        Members with a fault are left out, with the reason. The score is cross-validated, and comes
        with a paired interval for the gain over the best single member.

        Parameters
        ----------
        models : str, result or list of them, optional
            Names, globs, or what ``train`` or ``combine`` returned. By default, all base models.
        method : str or estimator
            ``auto``, ``mean``, ``rank``, ``geometric``, ``greedy``, ``hill``, ``linear``, or any
            scikit-learn estimator.
        name : str
            The ensemble's name.
        tag, author : str or list of str, optional
            Use only the models that have one of these tags, or are by one of these authors.
        keep : str or list of str
            Members to use even if they seem to have a fault.
        weights : dict or list, optional
            Your own weights for ``mean``, ``rank`` or ``geometric``: by name, or in the order of
            ``models``. They are scaled to sum to 1.
        negative : bool
            Let ``hill`` give negative weights.
        passthrough : bool or list of str
            Give an estimator the competition's features too: all, or the columns named.

        Examples
        --------
        >>> comp = example()
        >>> sorted(comp.combine().weights)
        ['linear', 'tree']
        >>> comp.combine(weights={"linear": 3, "tree": 1}, name="by_hand").weights
        {'linear': 0.75, 'tree': 0.25}
        """
        from oofkit.combining import Request, combine

        features = None
        if passthrough:
            from oofkit.combining import frames

            features = frames.features(self._features(), self.store.folds, passthrough)
        request = Request(models, method, name, tag, author, keep, weights, negative, features)
        return combine(self.store, self.metric, request)

    def list(self, *, all: bool = False) -> "Leaderboard":
        """The models and ensembles, best first. ``all`` adds the earlier versions of each name.

        Examples
        --------
        >>> [model.name for model in example().list().models]
        ['linear', 'tree']
        """
        from oofkit.combining.leaderboard import leaderboard

        return leaderboard(self.store, self.metric, all)

    def leaderboard(self, *, all: bool = False) -> "pd.DataFrame":
        """What :meth:`list` shows, as a DataFrame indexed by name.

        Examples
        --------
        >>> example().leaderboard()["score"].idxmax()
        'linear'
        """
        import pandas as pd

        from oofkit.combining.leaderboard import Standing

        rows = [asdict(model) for model in self.list(all=all).models]
        return pd.DataFrame(rows, columns=[f.name for f in fields(Standing)]).set_index("name")

    def matrices(
        self,
        models: Any = None,
        *,
        tag: str | Sequence[str] | None = None,
        author: str | Sequence[str] | None = None,
    ) -> "tuple[pd.DataFrame, pd.DataFrame]":
        """The two tables of the second level, indexed by id: out-of-fold and test predictions.

        Models are chosen as in :meth:`combine`, and are neither vetted nor rescaled. Each has a
        column of its name, or one for each class or target. Rows follow your data files; those
        that are never validated, as under a holdout, are left out.

        Examples
        --------
        >>> A, B = example().matrices()
        >>> A.shape, B.shape
        ((600, 2), (200, 2))
        """
        from oofkit.combining.frames import tables
        from oofkit.combining.members import choose

        return tables(self.store, self.folds, choose(self.store.scan(), models, tag, author))

    def remove(self, *models: Any) -> "Removed":
        """Delete models by name or glob, with their saved fold models.

        Examples
        --------
        >>> example().remove("tree").removed
        ['tree']
        """
        from oofkit.combining.leaderboard import remove

        return remove(self.store, models)
