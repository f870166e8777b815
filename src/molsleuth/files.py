"""Where molsleuth keeps things, and how it writes them."""

import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs


def cache_folder() -> Path:
    """Holds only what can be computed again."""
    return Path(os.environ.get("MOLSLEUTH_CACHE") or platformdirs.user_cache_path("molsleuth"))


def data_folder() -> Path:
    return Path(os.environ.get("MOLSLEUTH_DATA") or platformdirs.user_data_path("molsleuth"))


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
