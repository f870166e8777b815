import os
import stat

import pytest

from molsleuth import InputError, files
from molsleuth.library.installed import installed

pytestmark = pytest.mark.skipif(os.name != "posix", reason="owners and modes are those of POSIX")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The temporary folder of a user who can write nowhere else."""
    monkeypatch.delenv("MOLSLEUTH_CACHE")
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(os, "access", lambda path, _: path.is_relative_to(tmp_path))
    monkeypatch.setattr("numba.config.reload_config", lambda: None)
    return tmp_path / f"molsleuth-{os.getuid()}"


def test_with_no_writable_home_caches_go_to_a_private_folder(temporary):
    files.place_compiled_code()
    assert files.cache_folder() == temporary
    assert os.environ["NUMBA_CACHE_DIR"] == str(temporary / "numba")
    assert stat.S_IMODE(temporary.stat().st_mode) == 0o700


def test_with_no_home_at_all_the_bundled_library_is_searched(temporary, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "MOLSLEUTH_DATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert (files.cache_folder(), list(installed())) == (temporary, ["bundled"])
    with pytest.raises(InputError, match="MOLSLEUTH_DATA"):
        files.data_folder()


def test_a_named_cache_holds_the_compiled_code(temporary, tmp_path, monkeypatch):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "named"))
    files.place_compiled_code()
    assert os.environ["NUMBA_CACHE_DIR"] == str(tmp_path / "named" / "numba")


@pytest.mark.parametrize("trap", ["open to all", "a link"])
def test_a_folder_that_another_could_fill_is_not_used(temporary, tmp_path, trap):
    if trap == "a link":
        temporary.symlink_to(tmp_path)
    else:
        temporary.mkdir()
        temporary.chmod(0o777)
    assert files.cache_folder() != temporary
    assert files.cache_folder().parent == tmp_path
