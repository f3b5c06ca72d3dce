"""A summary as one web page, with its style, script and plots inside it."""

import base64
import hashlib
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from oofkit.display import number, printable
from oofkit.errors import count
from oofkit.report.figures import alike
from oofkit.report.page import curves, grids, models, stack, strips
from oofkit.report.page.svg import Axis, tag
from oofkit.report.summary import Summary


def render(summary: Summary) -> str:
    template, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    environment = jinja2.Environment(
        autoescape=True,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "prose": _prose,
        "alike": alike,
        "count": count,
        "role": models.role,
    }
    members = summary.members
    return environment.from_string(template).render(
        vars(summary),
        summary=summary,
        version=version("oofkit"),
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        plots={
            "curves": curves,
            "grids": grids,
            "models": models,
            "stack": stack,
            "strips": strips,
        },
        fold_axis=_fold_axis(summary),
        weight_axis=strips.axis_of([0, *(w for m in members for w in (m.weight, *m.fold_weights))]),
        loss_axis=strips.axis_of([0, *(member.loss for member in members)]),
    )


def _shown(value: Any) -> Any:
    """Every value that the template prints goes through this."""
    if isinstance(value, float):
        return number(value)
    return "" if value is None else value if isinstance(value, Markup) else printable(str(value))


def _prose(text: str) -> Markup:
    """Text with its `commands` set as code."""
    parts = enumerate(text.split("`"))
    return Markup().join(tag("code", part) if n % 2 else printable(part) for n, part in parts)


def _fold_axis(summary: Summary) -> Axis:
    sign = 1 if summary.competition.greater_is_better else -1
    sound = [model for model in summary.models if not model.excluded]
    merits = [sign * score for model in sound for score in model.folds if score is not None]
    return strips.axis_of(sign * merit for merit in models.without_stragglers(merits))
