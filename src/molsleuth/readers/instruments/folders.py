"""The files of a folder or a zip, by name. A zip is read in place and never unpacked."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from molsleuth.errors import InputError, damaged

MAX_UNPACKED_BYTES = 2 * 10**9
MAX_FILE_BYTES = 500 * 10**6
# Three folders down to an experiment, then pdata/1/1r.
_DEPTH = 6
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)

Files = dict[PurePosixPath, Callable[[], bytes]]


@contextmanager
def open_files(path: Path, names: set[str]) -> Iterator[Files]:
    """The files that have one of `names`, each with a function that reads it."""
    if path.is_dir():
        found = (file for depth in range(_DEPTH) for file in path.glob("*/" * depth + "*"))
        yield {
            PurePosixPath(file.relative_to(path).as_posix()): partial(_read_file, file)
            for file in found
            if file.name in names and file.is_file()
        }
        return
    with zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist()}
        for name in members:
            if name.is_absolute() or ".." in name.parts or re.match(r"[A-Za-z]:", str(name)):
                raise InputError(
                    f"the archive would unpack outside its folder ({str(name)[:60]!r}); "
                    "zip the experiment folder again"
                )
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("the archive unpacks to over 2 GB; zip only the experiments needed")
        yield {
            name: partial(_read_member, archive, member)
            for name, member in members.items()
            if name.name in names and not member.is_dir() and "__MACOSX" not in name.parts
        }


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is over 500 MB; process the spectrum with fewer points")


def _read_file(file: Path) -> bytes:
    _check_size(file.name, file.stat().st_size)
    return file.read_bytes()


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    _check_size(member.filename, member.file_size)
    try:
        with archive.open(member) as file:
            # Asking for the declared size bounds the memory that a lying header can take.
            return file.read(member.file_size)
    except RuntimeError:
        raise InputError(
            "the archive is encrypted or oddly compressed; unpack it and give the folder"
        ) from None
    except _ZIP_FAULTS:
        raise damaged(f"{member.filename!r:.60} cannot be unpacked") from None
