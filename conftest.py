import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    """Tests and docstring examples write where they stand."""
    monkeypatch.chdir(tmp_path)
