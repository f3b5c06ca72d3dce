"""Writing, checking and remembering submissions."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oofkit.competition.workspace import Workspace
from oofkit.errors import OofkitError

if TYPE_CHECKING:
    from oofkit.submission import ModelRef, Submissions, Submitted
    from oofkit.submission.averaging import Averaged
    from oofkit.submission.validation import Validation

_USUAL_FOLDERS = {"data", "dataset", "datasets", "input", "raw", "downloads"}


class Submitting(Workspace):
    """Writing, checking and remembering submissions."""

    def submission(
        self, model: "ModelRef | None" = None, path: str | os.PathLike[str] = "submission.csv"
    ) -> "Submitted":
        """Write a submission with the sample's header, ids, spelling and row order.

        Thresholds and cut points are applied, and margins and ranks become probabilities. Both
        are fitted on the model's out-of-fold predictions. The submission is remembered.

        Parameters
        ----------
        model : str or result, optional
            A model's name, ``NAME@HASH`` from :meth:`submissions`, or what ``train`` or
            ``combine`` returned. By default, the latest ensemble.
        path : path
            The CSV file to write. A name that ends in ``.gz`` gets it compressed.

        Examples
        --------
        >>> comp = example()
        >>> comp.submission(comp.combine(), "submission.csv").form
        'probabilities'
        """
        from oofkit.submission import submit

        return submit(self.store, self.metric, model, self.output_path(path), self._slug())

    def submissions(self) -> "Submissions":
        """The submissions written so far, with their cross-validated and leaderboard scores.

        Examples
        --------
        >>> comp = example()
        >>> _ = comp.submission("linear")
        >>> [record.name for record in comp.submissions().submissions]
        ['linear']
        """
        from oofkit.submission import Submissions, read_records

        return Submissions(read_records(self.store))

    def note(self, name: "ModelRef | None" = None, *, lb: float) -> "Submissions":
        """Note a submission's leaderboard score, which :meth:`report` plots against its CV score.

        Parameters
        ----------
        name : str or result, optional
            A model or a file. The score goes to the latest submission written of that name, even
            if the model has been replaced since. By default, the latest submission.
        lb : float
            The score that the leaderboard shows.

        Examples
        --------
        >>> example().note("linear", lb=0.912).submissions[-1].leaderboard
        0.912
        """
        from oofkit.submission import note_score

        note_score(self.store, self.metric, name, lb)
        return self.submissions()

    def check_submission(
        self, path: str | os.PathLike[str], *, encoding: str | None = None
    ) -> "Validation":
        """Check any CSV file against the sample submission, and list every fault at once.

        Examples
        --------
        >>> comp = example()
        >>> comp.check_submission(comp.submission("linear").path).valid
        True
        """
        from oofkit.submission.validation import validate

        return validate(Path(path), self.store.folds, self.metric, encoding)

    def average(
        self,
        files: Sequence[str | os.PathLike[str]],
        path: str | os.PathLike[str] = "average.csv",
        *,
        weights: Sequence[float] | None = None,
        rank: bool = False,
        encoding: str | None = None,
    ) -> "Averaged":
        """Average submissions that have no out-of-fold predictions. The result gets no score.

        The parameters are those of :func:`oofkit.average`. Here the files are held to the sample,
        the result has its layout, and it is remembered.

        Examples
        --------
        >>> comp = example()
        >>> files = [comp.submission(name, f"{name}.csv").path for name in ("linear", "tree")]
        >>> comp.average(files, weights=[3, 1]).weights
        {'linear.csv': 0.75, 'tree.csv': 0.25}
        """
        from oofkit.submission.averaging import average_in, read_sheets, shares

        path = self.output_path(path)
        sheets, parts = read_sheets(files, path, encoding), shares(files, weights)
        return average_in(self.store, self.metric, sheets, parts, rank, path, self._slug())

    def output_path(self, path: str | os.PathLike[str]) -> Path:
        """The path, unless writing there would destroy the data, the settings or the store."""
        from oofkit.submission import check_output

        path = Path(path)
        if path.suffix.lower() in (".parquet", ".zip"):
            raise OofkitError(f"oofkit does not write {path.name}. Give a name that ends in .csv.")
        return check_output(path, [*self.files, self.root / "oofkit.toml"])

    def _slug(self) -> str | None:
        """The competition's name on Kaggle, which names both its download and its input folder."""
        names = (f.stem if f.suffix == ".zip" else f.resolve().parent.name for f in self.files[:1])
        name = next(names, "")
        return (
            name
            if re.fullmatch(r"[a-z0-9][a-z0-9-]+", name) and name not in _USUAL_FOLDERS
            else None
        )
