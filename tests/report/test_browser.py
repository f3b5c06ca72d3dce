import shutil

import pytest

from tests.report.marked import AUTHOR, NAME, marked

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program) as it,
    ):
        yield it


def opened(browser, path, width):
    """The page, and everything that it did besides showing itself."""
    page, events = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
    address = path.resolve().as_uri()
    for kind in "console", "pageerror", "dialog":
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url != address and events.append(request))
    page.goto(address)
    return page, events


def column(page, place):
    return page.locator(f"#leaderboard tbody tr:visible td:nth-child({place})").all_inner_texts()


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_the_page_works_offline_on_a_desktop_and_a_phone(browser, kind):
    report = marked(kind).report()
    ranking = [model.name for model in report.summary.models]
    for width in 1280, 360:
        page, events = opened(browser, report.path, width)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert column(page, 1) == ranking
        board = page.locator("#leaderboard")
        board.get_by_role("button", name=report.summary.competition.metric).click()
        assert column(page, 1) == ranking[::-1]
        board.get_by_role("button", name="Model").click()
        assert column(page, 1) == [NAME, "ensemble", *(f"m{n}" for n in range(13))]
        page.fill("#filter", AUTHOR[:8])
        assert column(page, 1) == [NAME]
        assert AUTHOR in board.inner_text()
        assert events == []
        page.close()


def test_the_page_sorts_inside_a_notebooks_frame(browser, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        f"<meta charset=utf-8>{marked('binary').report(None)._repr_html_()}", "utf-8"
    )
    page, events = opened(browser, notebook, 900)
    frame = page.frame_locator("iframe")
    frame.locator("#leaderboard").get_by_role("button", name="Model").click()
    assert column(frame, 1)[:3] == [NAME, "ensemble", "m0"]
    assert events == []
