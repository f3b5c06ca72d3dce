import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def real_data():
    """The folder of real competitions that OOFKIT_TEST_DATA names."""
    folder = Path(__file__).parents[1] / os.environ.get("OOFKIT_TEST_DATA", "no data")
    if not folder.is_dir():
        pytest.skip("OOFKIT_TEST_DATA does not name a folder of real competitions")
    return folder.resolve()


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process, in the current folder."""
    from oofkit.cli import main

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["oofkit", *map(str, args)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code or 0
        if isinstance(code, str):
            code, err = 1, err + code
        # Messages are wrapped for the terminal; tests should not depend on where.
        return subprocess.CompletedProcess(args, code, out, " ".join(err.split()))

    return run
