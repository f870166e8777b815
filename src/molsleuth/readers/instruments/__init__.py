"""Spectra as instruments and their software store them: one module per format."""

import zipfile
from importlib import import_module
from itertools import islice
from pathlib import Path

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents

# Modules are named, not imported, so that asking what a file is costs nothing.
_SIGNATURES = {
    b"\x0a\x0a\xfe\xfe": "opus",
    b"Spectral Data File": "omnic",
    b"Spectral Exte File": "omnic",
    b"PEPE": "perkinelmer",
    b"JEOL.NMR": "jeol",
    b"RMN.LOEJ": "jeol",
}
_HEAD_BYTES = 4096
_FOLDER_PATTERNS = ["*/" * depth + name for depth in range(4) for name in ("acqus", "procpar")]
BRUKER_FILES = {"acqus", "acqu2s", "procs", "proc2s", "fid", "ser", "1r", "2rr", "procpar"}


def recognises(path: Path) -> bool:
    """Whether this file, zip or folder came off an instrument, judged by its content."""
    try:
        return _format(path) is not None
    except OSError:
        return False


def read(path: Path, technique: TechniqueName | None = None) -> Contents:
    """Read every spectrum in `path`. `technique` is what the user said it is, if anything."""
    try:
        name = _format(path)
        if name is None:
            raise InputError("this is not a known instrument format; export it as JCAMP-DX")
        # Overflow in a damaged file ends in a refusal, which NumPy's warnings would only clutter.
        with np.errstate(all="ignore"):
            contents: Contents = import_module(f"{__name__}.{name}").read(path, technique)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path") from None
    if technique not in (None, *contents.evidence.techniques):
        raise InputError("this is an IR spectrum, not NMR; give it with --ir")
    return contents


def _format(path: Path) -> str | None:
    if path.is_dir():
        found = any(any(islice(path.glob(pattern), 1)) for pattern in _FOLDER_PATTERNS)
        return "bruker" if found or _is_inside_experiment(path) else None
    if path.name in BRUKER_FILES:
        return "bruker"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head.startswith(b"PK"):
        return "bruker" if _is_zipped_experiment(path) else None
    # SPC has only a version byte, after flags of which the old layout lacks the top two.
    is_spc = head[1:2] in (b"K", b"L") or (head[1:2] == b"M" and head[0] < 64)
    if is_spc and b"\0\0\0\0" in head[:256]:
        return "spc"
    return "jcamp" if _is_jcamp(head) else None


def _is_inside_experiment(path: Path) -> bool:
    """Whether this is the `pdata` folder of a Bruker experiment, or one of the folders in it."""
    return (path / "procs").is_file() or (path.name == "pdata" and any(path.glob("*/procs")))


def _is_zipped_experiment(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.replace("\\", "/").rpartition("/")[2] for name in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
    return not names.isdisjoint({"acqus", "procs", "procpar"})


def _is_jcamp(head: bytes) -> bool:
    lines = [line.strip().upper() for line in head.removeprefix(b"\xef\xbb\xbf").splitlines()]
    labels = [line.replace(b" ", b"") for line in lines if line.startswith(b"##")]
    # Shimadzu's text export is two plain columns under four labels that it borrows from JCAMP-DX.
    if len(labels) == 4 and labels[-1].startswith(b"##YUNITS="):
        return False
    return any(label.startswith((b"##TITLE=", b"##JCAMP")) for label in labels)
