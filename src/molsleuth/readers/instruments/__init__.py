"""Spectra as instruments and their software store them: one module per format."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents

if TYPE_CHECKING:
    from molsleuth.readers.instruments.nmr import Loaders

# Modules are named, not imported, so that asking what a file is costs nothing.
_SIGNATURES = {
    b"\x0a\x0a\xfe\xfe": "opus",
    b"Spectral Data File": "omnic",
    b"Spectral Exte File": "omnic",
    b"PEPE": "perkinelmer",
    b"JEOL.NMR": "jeol",
    b"RMN.LOEJ": "jeol",
    b"SORPATAD": "spinsolve",
}
_HEAD_BYTES = 4096
# The file by which the folder of one NMR experiment is known.
_PARAMETER_FILES = {
    "acqus": "bruker",
    "procs": "bruker",
    "procpar": "varian",
    "acqu.par": "spinsolve",
}
_BRUKER_FILES = {"acqu2s", "proc2s", "fid", "ser", "1r", "2rr"}
_ONLY_NMR = {"jeol", *_PARAMETER_FILES.values()}


def recognises(path: Path) -> bool:
    """Whether this is an instrument's file, or the folder of one experiment, by its content."""
    try:
        return _format(path) is not None
    except OSError:
        return False


def nmr_experiments(path: Path) -> "Loaders":
    """The NMR experiments that are stored in `path`, to be read together with a sample's others."""
    name = _format(path)
    if name not in (*_ONLY_NMR, "jcamp"):
        return {}
    loaders: Loaders = import_module(f"{__name__}.{name}").experiments(path)
    return loaders


def read(path: Path, technique: TechniqueName | None = None) -> Contents:
    """Read every spectrum in `path`. `technique` is what the user said it is, if anything."""
    try:
        name = _format(path)
        if name is None:
            raise InputError("this is not a known instrument format; export it as JCAMP-DX")
        if name in _ONLY_NMR:
            from molsleuth.readers.instruments.nmr import nmr_contents

            return nmr_contents(nmr_experiments(path), technique)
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
        found = (name for file, name in _PARAMETER_FILES.items() if (path / file).is_file())
        return "bruker" if path.name == "pdata" and any(path.glob("*/procs")) else next(found, None)
    if path.name in _PARAMETER_FILES or path.name in _BRUKER_FILES:
        return _format(path.absolute().parent) or "bruker"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head.startswith(b"PK\x03\x04"):
        return None
    # SPC has only a version byte, after flags of which the old layout lacks the top two.
    is_spc = head[1:2] in (b"K", b"L") or (head[1:2] == b"M" and head[0] < 64)
    if is_spc and b"\0\0\0\0" in head[:256]:
        return "spc"
    return "jcamp" if _is_jcamp(head) else None


def _is_jcamp(head: bytes) -> bool:
    lines = [line.strip().upper() for line in head.removeprefix(b"\xef\xbb\xbf").splitlines()]
    labels = [line.replace(b" ", b"") for line in lines if line.startswith(b"##")]
    # Shimadzu's text export is two plain columns under four labels that it borrows from JCAMP-DX.
    if len(labels) == 4 and labels[-1].startswith(b"##YUNITS="):
        return False
    return any(label.startswith((b"##TITLE=", b"##JCAMP")) for label in labels)
