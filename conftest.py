import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Tests and docstring examples write where they stand, and never to the user's home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OOFKIT_HOME", str(tmp_path_factory.getbasetemp() / "home"))


@pytest.fixture(autouse=True)
def _example(doctest_namespace):
    from tests.example import example

    doctest_namespace["example"] = example
