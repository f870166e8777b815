"""Where molsleuth keeps things, and how it writes them."""

import atexit
import glob
import os
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import platformdirs

from molsleuth.errors import InputError


def cache_folder() -> Path:
    """Holds only what can be computed again."""
    if named := os.environ.get("MOLSLEUTH_CACHE"):
        return Path(named)
    return _writable(_in_home(platformdirs.user_cache_path))


def place_compiled_code() -> None:
    """Numba keeps it beside the source, and fails if neither that nor a home can be written to."""
    if not os.access(Path(__file__).parent, os.W_OK) and not os.environ.get("NUMBA_CACHE_DIR"):
        os.environ["NUMBA_CACHE_DIR"] = str(_writable(cache_folder().absolute()) / "numba")
        if numba := sys.modules.get("numba"):
            numba.config.reload_config()


def _writable(folder: Path | None) -> Path:
    """This folder if it can be made and written to, or else a temporary one."""
    if folder:
        nearest = next(filter(os.path.exists, (folder, *folder.parents)), folder)
        if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
            return folder
    return _temporary_cache(tempfile.gettempdir())


@cache
def _temporary_cache(parent: str) -> Path:
    """The same for a user's later runs. It will hold code, so nobody else may have a hand in it."""
    if not hasattr(os, "getuid"):  # On Windows each user has their own temporary folder.
        return Path(parent, "molsleuth")
    folder = Path(parent, f"molsleuth-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    status = folder.lstat()
    if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o022:
        return folder
    atexit.register(shutil.rmtree, own := tempfile.mkdtemp(dir=parent), ignore_errors=True)
    return Path(own)


def data_folder() -> Path:
    if folder := os.environ.get("MOLSLEUTH_DATA") or _in_home(platformdirs.user_data_path):
        return Path(folder)
    raise InputError("there is no home folder to keep libraries in; name one in MOLSLEUTH_DATA")


def _in_home(find: Callable[[str], Path]) -> Path | None:
    """With no home, platformdirs raises, or in its earlier versions leaves the "~" in the path."""
    with suppress(RuntimeError):
        if (folder := find("molsleuth")).is_absolute():
            return folder
    return None


def refuse_overwriting(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse an output that is an input under any name, or a file in a folder that is one.

    Inputs that name nothing on disk, such as typed peaks, are passed over.
    """
    if not _identities([output]):
        return
    real = Path(output).resolve()
    places = _identities([real, *real.parents])
    for given in inputs:
        # A folder's links lead to files that are read too.
        if _identities([given]) and places & _identities([given, *Path(given).rglob("*")]):
            raise InputError(f"{output} is an input, and would be overwritten; name a new file")


def _identities(paths: Iterable[str | Path]) -> set[tuple[int, int]]:
    """Of those that exist; the same through any link, and in any case that the system accepts."""
    found = (Path(path).stat() for path in paths if os.path.exists(path))  # noqa: PTH110 (Path's raises on a long text)
    return {(status.st_dev, status.st_ino) for status in found}


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: until the block ends well, the old one stays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait to be the only writer of this file. The system frees the lock of a killed process."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock"), is_singleton=True):
        for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}.partial"):
            left_by_a_kill.unlink()
        yield
