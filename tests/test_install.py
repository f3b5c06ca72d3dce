"""The package as others get it: built, and installed elsewhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]


def python(*args, **options):
    return subprocess.run([sys.executable, *args], check=True, capture_output=True, **options)


def test_help_waits_for_no_numerical_library():
    imports = python("-X", "importtime", "-m", "oofkit", "--help").stderr.decode()
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "oofkit.cli" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "sklearn", "numba"}


@pytest.mark.slow
def test_the_demo_runs_from_an_installed_wheel():
    python("-m", "uv", "build", "--wheel", "--out-dir", "dist", ROOT)
    (wheel,) = Path("dist").glob("*.whl")
    shutil.unpack_archive(wheel, "site", "zip")
    env = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    assert b"site" in python("-c", "import oofkit; print(oofkit.__file__)", env=env).stdout

    python("-m", "oofkit", "demo", env=env)
    demo = Path("oofkit-demo")
    pred = pd.read_csv(demo / "submission.csv", index_col="id")
    from sklearn.datasets import load_digits

    assert (pred.to_numpy().argmax(axis=1) == load_digits().target[pred.index]).mean() > 0.97
    assert (demo / "report.html").is_file()


def test_the_demo_leaves_a_folder_in_use_alone(cli):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("notes")
    done = cli("demo", "mine")
    assert done.returncode == 1
    assert "already in use" in done.stderr
    assert Path("mine/README.md").read_text() == "notes"
