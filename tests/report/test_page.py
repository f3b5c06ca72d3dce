import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

from oofkit.report.page.svg import Axis
from tests.report.marked import AUTHOR, CLASSES, NAME, TARGET, marked
from tests.submission.stores import competition, dataset


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], {}, []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= dict(attrs)

    def handle_data(self, data):
        self.texts.append((self.tags[-1] if self.tags else "", data))


@pytest.mark.parametrize(
    ("kind", "plotted"), [("multiclass", CLASSES), ("regression", [f"predicted {TARGET}"])]
)
def test_markup_stays_text_in_the_page_the_plots_and_the_terminal(kind, plotted, cli):
    marked(kind)
    printed = cli("report").stdout + cli("compare", NAME, "m0").stdout
    html = Path("report.html").read_text("utf-8")
    page = Parsed(html)
    assert page.tags.count("script") == 1
    assert not {"img", "u"} & set(page.tags)
    assert {("text", words) for words in (NAME, *plotted)} <= set(page.texts)
    assert {AUTHOR, '"><script>alert(2)</script>\\x1b[2J'} <= {words for _, words in page.texts}
    assert NAME in printed
    assert "\x1b" not in printed + html
    assert max(len(line) for line in printed.splitlines()) <= 80


def test_one_summary_feeds_the_page_the_notebook_and_json(cli):
    comp = competition(dataset(), members=2)
    comp.combine()
    said = json.loads(cli("report", "-o", "out/page.html", "--json").stdout)
    report = comp.report(None)
    assert said == report.to_dict() | {"path": str(Path("out/page.html"))}
    assert Path("out/page.html").read_text("utf-8") == report.html
    assert said["verdict"]["text"] in report.html
    frame = Parsed(report._repr_html_())
    assert (frame.tags, frame.attributes["srcdoc"]) == (["iframe"], report.html)
    assert not Path("report.html").exists()


@pytest.mark.parametrize(
    "values",
    [[0], [0.5, 0.5], [0.91231, 0.91234], [-3e9, 8e9], [1e-9, 4e-9], [1e9, 1e9 + 40], [0, 1e30]],
)
def test_ticks_are_few_distinct_and_on_the_axis(values):
    axis = Axis.around("", values)
    ticks = axis.ticks()
    assert 2 <= len(set(ticks.values())) == len(ticks) <= 7
    assert all(axis.low <= value <= axis.high * (1 + 1e-9) for value in ticks)
