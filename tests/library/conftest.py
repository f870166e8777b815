import pytest
from typer.testing import CliRunner

from molsleuth.cli import app


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run `molsleuth` in this process, with no library installed."""
    monkeypatch.setenv("MOLSLEUTH_DATA", str(tmp_path / "data"))
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
