"""All the steps in one call."""

import math
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oofkit.competition.submitting import Submitting
from oofkit.errors import OofkitError

if TYPE_CHECKING:
    from oofkit.portfolio import Finished


class Running(Submitting):
    """All the steps in one call."""

    def run(
        self,
        time_limit: float | None = None,
        path: str | os.PathLike[str] = "submission.csv",
        *,
        candidates: str | os.PathLike[str] | None = None,
        cluster: Any = None,
        since: float | None = None,
    ) -> "Finished":
        """Train a portfolio of models, combine all that is in the store, and write a submission.

        The submission is written early and replaced as the ensemble improves. Ctrl-C keeps the
        best so far, and another call goes on from there.

        Parameters
        ----------
        time_limit : float, optional
            Seconds for everything. Without a limit, six models of different kinds are trained.
        path : path
            The submission to write.
        candidates : path, optional
            A TOML file that adds to the list of candidates.
        cluster : str or distributed.Client, optional
            A Dask cluster to train on.
        since : float, optional
            The ``time.time()`` that the limit counts from, if that is before this call.

        Examples
        --------
        >>> example().run(time_limit=60).submission.path.name  # doctest: +SKIP
        'submission.csv'
        """
        start = since or time.time()
        check_time_limit(time_limit)

        from oofkit import portfolio
        from oofkit.presets.design import Problem

        own = None if candidates is None else Path(candidates)
        order = portfolio.Order(
            start, time_limit, self.output_path(path), own, cluster, self._slug()
        )
        return portfolio.run(self.store, Problem(self._features(), self.metric), order)


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise OofkitError(f"The time limit is {seconds}. Give a number of seconds, such as 60.")
