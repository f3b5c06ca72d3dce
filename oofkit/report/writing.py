"""Writing the report, and what is printed once it is written."""

from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from oofkit import files
from oofkit.display import Block, Result, Table, number, plain
from oofkit.errors import count
from oofkit.report.page import render
from oofkit.report.summary import Summary

_NOTICES_PRINTED = 5


@dataclass(frozen=True, repr=False)
class Report(Result):
    """A report's ``summary`` and the ``html`` of its page, which a notebook shows in place."""

    path: Path | None
    summary: Summary
    html: str = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"path": plain(self.path), **plain(self.summary)}

    def blocks(self) -> list[Block]:
        verdict, attention = self.summary.verdict, self.summary.attention
        score = "undefined" if verdict.score is None else number(verdict.score)
        blocks: list[Block] = [
            f"{verdict.name}: CV {self.summary.competition.metric} {score}.\n{verdict.text}"
        ]
        if attention:
            blocks.append(Table((), [(n.subject, n.text) for n in attention[:_NOTICES_PRINTED]]))
        if len(attention) > _NOTICES_PRINTED:
            blocks.append(
                f"The page has {count(len(attention) - _NOTICES_PRINTED, 'more notice')}."
            )
        return [*blocks, f"Wrote {self.path}. Open it in a browser."] if self.path else blocks

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and the notebook's apart.
        style = "width: 100%; height: 720px; border: 0"
        return (
            f'<iframe title="oofkit report" sandbox="allow-scripts" style="{style}" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )


def write_report(summary: Summary, path: Path | None) -> Report:
    html = render(summary)
    if path is not None:
        files.write_text(path, html)
    return Report(path, summary, html)
