"""Comparing models and explaining the ensemble."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from oofkit.competition.workspace import Workspace
from oofkit.errors import OofkitError

if TYPE_CHECKING:
    from oofkit.report.comparison import Comparison
    from oofkit.report.writing import Report
    from oofkit.submission import ModelRef


class Reporting(Workspace):
    """Comparing models and explaining the ensemble."""

    def compare(self, a: "ModelRef", b: "ModelRef") -> "Comparison":
        """Tell whether one model is really better than another, and what a blend would give.

        Parameters
        ----------
        a, b : str or result
            Models or ensembles: names, or what ``train`` and ``combine`` returned.

        Examples
        --------
        >>> lead = example().compare("linear", "tree").difference
        >>> lead.clear, 0 < lead.low < lead.difference < lead.high
        (True, True)
        """
        from oofkit.report.comparison import compare

        return compare(self.store, self.metric, a, b)

    def report(
        self,
        path: str | os.PathLike[str] | None = "report.html",
        *,
        model: "ModelRef | None" = None,
    ) -> "Report":
        """Explain an ensemble on one page that opens offline. A notebook shows it in place.

        Parameters
        ----------
        path : path or None
            The HTML file to write, or None to write none.
        model : str or result, optional
            By default the latest ensemble or, without one, the best model.

        Examples
        --------
        >>> comp = example()
        >>> _ = comp.combine()
        >>> comp.report().summary.verdict.best
        'linear'
        """
        from oofkit.report.summary import summarise
        from oofkit.report.writing import write_report

        page = None if path is None else Path(path)
        if page and page.suffix.lower() not in (".html", ".htm"):
            raise OofkitError(
                f"The report is a web page. Give a name that ends in .html, not {page.name!r}."
            )
        summary = summarise(self.store, self.metric, model, self.root.resolve().name)
        return write_report(summary, page)
