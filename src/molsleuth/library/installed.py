"""Which libraries are searched: the bundled one and the user's, unless others are named."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.files import data_folder, locked, replacing
from molsleuth.library.index import Index
from molsleuth.library.libraries import Libraries
from molsleuth.library.records import records_at, refuse_losing
from molsleuth.library.store import Library, release

BUNDLED_LIBRARY = Path(__file__).parent / "bundled.lib"
LibraryChoice = str | Path | Sequence[str | Path] | None
"""Files, or names of installed libraries; None for all that are installed."""


def libraries_folder() -> Path:
    return data_folder() / "libraries"


def installed() -> dict[str, Path]:
    try:
        own = sorted(libraries_folder().glob("*.lib"))
    except (InputError, PermissionError):  # The user has no home, or may not enter it.
        own = []
    return {path.stem: path for path in (BUNDLED_LIBRARY, *own)}


@contextmanager
def installing(name: str) -> Iterator[Path]:
    """Where to write a new library that is to be searched. One that is there is not overwritten."""
    with locked(path := libraries_folder() / f"{name}.lib"):
        if name in installed() or path.exists():
            raise InputError(f"a library named {name} is installed; remove it, or rename the file")
        yield path


def install(source: Path) -> str:
    """Check a built library, copy it to where it is always searched, and return its name."""
    # Every search imports this module, and few need the readers that the check does.
    from molsleuth.library.check import check_library

    with closing(Library(source)) as library, installing(library.name) as path:
        check_library(library)
        with replacing(path) as copy, source.open("rb") as original:
            shutil.copyfileobj(original, copy)
    return library.name


def own_library(library: str) -> Path:
    """The file to add entries to: that of a plain name is among the installed ones."""
    path = Path(library)
    if path.suffix != ".lib" and not path.is_file():
        if path.name != library or library.startswith(".") or path.is_dir():
            raise InputError(f"{library!r} is neither a .lib file nor a library's name; check it")
        path = installed().get(library, libraries_folder() / f"{library}.lib")
    if path.resolve() == BUNDLED_LIBRARY.resolve():
        raise InputError("the bundled library cannot be changed; name one of your own")
    return path


def remove(name: str, discard_spectra: bool = False) -> None:
    path = installed().get(name)
    if path is None or path == BUNDLED_LIBRARY:
        raise InputError(f"{name!r} is not a library that you added; see `molsleuth library list`")
    with locked(path):
        if not discard_spectra:
            refuse_losing(records_at(path), path, "move that file elsewhere")
        release(path)
        path.unlink()


def open_libraries(libraries: LibraryChoice = None) -> list[Library]:
    known = installed()
    names = [libraries] if isinstance(libraries, str | Path) else libraries or list(known.values())
    paths = [
        Path(name) if Path(name).is_file() else known.get(str(name), Path(name)) for name in names
    ]
    return [_open(path, _stamp(path)) for path in dict.fromkeys(path.resolve() for path in paths)]


def open_indexed(libraries: LibraryChoice = None) -> Libraries:
    return Libraries([_index(library) for library in open_libraries(libraries)])


def _stamp(path: Path) -> tuple[int, ...]:
    """Changes when the file is replaced, so that a running program sees the new one."""
    status = path.stat() if path.exists() else None
    return (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()


@lru_cache(maxsize=16)
def _open(path: Path, _stamp: tuple[int, ...]) -> Library:
    return Library(path)


_index = lru_cache(maxsize=16)(Index)
