"""Which libraries are searched: the bundled one and the user's, unless others are named."""

import shutil
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.files import data_folder, replacing
from molsleuth.library.index import Index
from molsleuth.library.store import Library
from molsleuth.models.predictors import Predictors

BUNDLED_LIBRARY = Path(__file__).parent / "bundled.lib"
Libraries = str | Path | Sequence[str | Path] | None


def libraries_folder() -> Path:
    return data_folder() / "libraries"


def installed() -> dict[str, Path]:
    own = sorted(libraries_folder().glob("*.lib"))
    return {path.stem: path for path in (BUNDLED_LIBRARY, *own)}


def place_for(source: Path) -> Path:
    """Where the library made from this file is installed. One that is there is not overwritten."""
    name = Path(source.name.removesuffix(".gz")).stem
    if name in installed():
        raise InputError(f"a library named {name} is installed; remove it, or rename the file")
    return libraries_folder() / f"{name}.lib"


def install(source: Path) -> str:
    """Copy a built library to where it is always searched, and return its name."""
    name = Library(source).name
    with replacing(place_for(source)) as copy, source.open("rb") as original:
        shutil.copyfileobj(original, copy)
    return name


def remove(name: str) -> None:
    path = installed().get(name)
    if path is None or path == BUNDLED_LIBRARY:
        raise InputError(f"{name!r} is not a library that you added; see `molsleuth library list`")
    path.unlink()


def open_libraries(libraries: Libraries = None) -> list[Library]:
    """Each is a file, or the name of an installed library."""
    known = installed()
    names = [libraries] if isinstance(libraries, str | Path) else libraries or list(known.values())
    paths = [
        Path(name) if Path(name).is_file() else known.get(str(name), Path(name)) for name in names
    ]
    return [_open(path, _stamp(path)) for path in dict.fromkeys(path.resolve() for path in paths)]


def open_indexes(libraries: Libraries, predictors: Predictors) -> list[Index]:
    return [_index(library, predictors) for library in open_libraries(libraries)]


def _stamp(path: Path) -> tuple[int, ...]:
    """Changes when the file is replaced, so that a running program sees the new one."""
    status = path.stat() if path.exists() else None
    return (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()


@lru_cache(maxsize=16)
def _open(path: Path, _stamp: tuple[int, ...]) -> Library:
    return Library(path)


_index = lru_cache(maxsize=16)(Index)
