"""The code and commands of each page, run in order in one folder that holds ``data/``."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.example import write_data

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def program(page):
    """One Python program, in which each block of commands is a call of the shell."""
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            yield code
        elif language == "sh" and not skipped:
            yield f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)\n"


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if any(program(p))], ids=lambda page: page.name)
def test_a_page_runs(page):
    write_data()
    Path("page.py").write_text("\n".join(program(page)), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path}
    done = subprocess.run([sys.executable, "page.py"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings
            }
