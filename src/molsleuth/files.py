"""Where molsleuth keeps things, and how it writes them."""

import glob
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from molsleuth.errors import InputError


def cache_folder() -> Path:
    """Holds only what can be computed again."""
    return Path(os.environ.get("MOLSLEUTH_CACHE") or platformdirs.user_cache_path("molsleuth"))


def data_folder() -> Path:
    return Path(os.environ.get("MOLSLEUTH_DATA") or platformdirs.user_data_path("molsleuth"))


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
