import pytest

from molsleuth.readers import instruments


@pytest.fixture
def read_data(tmp_path):
    """Read text or bytes from a file whose name says nothing about its format."""

    def read(data, technique=None):
        path = tmp_path / "spectrum"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return instruments.read(path, technique)

    return read
