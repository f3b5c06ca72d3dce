"""A competition in which every piece of a user's text is markup."""

from dataclasses import replace

from oofkit.layout import Layout
from tests import synthetic
from tests.submission.stores import competition, dataset

NAME = "[red]$x$ &lt; {{7}}"
AUTHOR = "<img src=x onerror=alert(1)>"
TAG = '"><script>alert(2)</script>\x1b[2J'
TARGET = "</svg><b>y"
CLASSES = ("</text><u>", "<!--", "类别 &amp;")


def marked(kind):
    task = synthetic.TASKS[kind][0]
    task = replace(task, targets=(TARGET,), classes=CLASSES[: len(task.classes)])
    outputs = task.classes[1:] if kind == "binary" else task.outputs
    layout = Layout(("id", *outputs), "id", outputs, "probabilities" if task.classes else "values")
    data = dataset(kind, rows=600, task=task, layout=layout)
    comp = competition(data, members=13)
    comp.store.save(
        NAME, synthetic.member(data, 0.3, 99, author=AUTHOR, tags=(TAG,), estimator=TAG)
    )
    comp.note(comp.combine(method="mean"), lb=0.5)
    comp.note(NAME, lb=0.4)
    return comp
