from pathlib import Path

import pytest

import molsleuth


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or writes the user's own cache, libraries or models."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOLSLEUTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MOLSLEUTH_DATA", str(tmp_path_factory.mktemp("data")))
        patch.delenv("MOLSLEUTH_MODELS", raising=False)
        yield


@pytest.fixture(scope="session")
def small_library(tmp_path_factory):
    output = tmp_path_factory.mktemp("library") / "small.lib"
    return molsleuth.build_library([Path(__file__).with_name("compounds.smi")], output).path
