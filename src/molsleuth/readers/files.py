"""Decide what a file or a folder is from its content, and read it."""

import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers import instruments
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import MAX_FILE_BYTES
from molsleuth.readers.lists import contents_of
from molsleuth.readers.merge import merge
from molsleuth.readers.text.dispatch import read_text

MAX_UNPACKED_BYTES = 2 * 10**9
# Text becomes Python objects that take some thirty times its size.
MAX_TEXT_BYTES = 50 * 10**6
MAX_FILES = 200
# A Bruker experiment has about fifty.
_MAX_ZIPPED_FILES = 5000
_MAX_DEPTH = 4
_TOO_MUCH = "this folder holds too much for one sample; run it with --batch"
_UNREADABLE = {
    b"%PDF": "this is a PDF; copy the NMR text out of it and paste that",
    b"\xd0\xcf\x11\xe0": "this is an old Office file; save it as .xlsx, CSV or plain text",
    b"Mestrelab": "this is an Mnova document; export its peaks as CSV, or the spectrum as JCAMP-DX",
    b"\x1f\x8b": "this is a gzip archive; unpack it first",
    b"Rar!": "this is a RAR archive; unpack it first",
    b"7z\xbc\xaf": "this is a 7-Zip archive; unpack it first",
    b"{\\rtf": "this is rich text; save it as plain text",
    b"VjCD": "this is a ChemDraw drawing; give a spectrum or a peak list",
} | dict.fromkeys(
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*"),
    "this is a picture; export the spectrum or its peak list from the instrument's software",
)


def read_path(path: Path, technique: TechniqueName | None = None) -> Contents:
    """Read a file, or a folder that holds one sample. Errors start with the path."""
    try:
        return _read(path, technique)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None


def entries_of(folder: Path) -> list[Path]:
    """The files and subfolders, without those that operating systems and editors leave."""
    clutter = re.compile(r"\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$", re.IGNORECASE)
    return sorted(entry for entry in folder.iterdir() if not clutter.match(entry.name))


def _read(path: Path, technique: TechniqueName | None) -> Contents:
    if not path.exists():
        raise InputError("no such file or folder; check the path")
    if path.is_dir():
        return (instruments.read if instruments.recognises(path) else _read_folder)(path, technique)
    if not path.is_file():
        raise InputError("this is not a regular file; pipe the data in and name the file -")
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError("the file is over 500 MB; export only the processed spectrum")
    if instruments.recognises(path):
        contents = instruments.read(path, technique)
    elif zipfile.is_zipfile(path):
        contents = _read_zip(path, technique)
    elif size > MAX_TEXT_BYTES:
        raise InputError("this is no instrument format, and as text it is over 50 MB; use JCAMP-DX")
    else:
        contents = _read_text_file(path, technique)
    evidence = contents.evidence
    if not (evidence.techniques or evidence.formula or evidence.mw or evidence.mz):
        raise InputError("no peaks found; give an NMR or IR spectrum, or a list of its peaks")
    return contents


def _read_text_file(path: Path, technique: TechniqueName | None) -> Contents:
    text = decode(path.read_bytes())
    if path.name not in ("peaklist.xml", "peak.txt"):
        return read_text(text, technique, path.stem)
    from molsleuth.readers.topspin import acquisition_parameter, describe_experiment

    contents = read_text(text, technique, describe_experiment(path))
    solvent = acquisition_parameter(path, "SOLVENT") or None
    return replace(contents, evidence=contents.evidence.replace(solvent=solvent))


def decode(data: bytes) -> str:
    """The text of a file, which is refused if it is not text."""
    from bs4.dammit import UnicodeDammit

    if not data:
        raise InputError("the file is empty, so there is nothing to read; export it again")
    # Spectra Manager's older files are Office containers that hold its name.
    if data.startswith(b"L~S ") or "SPCMAN".encode("utf-16-le") in data[: 10**6]:
        raise InputError("this is a JASCO .jws file; in Spectra Manager, export it as JCAMP-DX")
    if reason := next((why for start, why in _UNREADABLE.items() if data.startswith(start)), None):
        raise InputError(reason)
    if data.startswith(b"PK\x03\x04"):
        raise InputError("the archive or workbook is cut short; copy it again")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if re.search(r"[\x00-\x08\x0e-\x19]", text):
        raise InputError("this is not a known format; export it as JCAMP-DX, or its peaks as CSV")
    return text


def _read_folder(folder: Path, technique: TechniqueName | None) -> Contents:
    """Everything in a sample's folder that can be read; the rest is named in the notes."""
    sources = list(islice(_sources(folder, _MAX_DEPTH), MAX_FILES + 1))
    if len(sources) > MAX_FILES:
        raise InputError(_TOO_MUCH)
    parts, skipped = [], []
    experiments: dict[str, Any] = {}
    # An archive often wraps the sample in a folder, whose name would only lengthen the notes.
    common = os.path.commonpath([source.parent for source in sources] or [folder])
    for source in sources:
        name = source.relative_to(common).as_posix()
        try:
            found = instruments.nmr_experiments(source)
            if not found:
                parts.append((name, _read(source, None)))
        except InputError as error:
            skipped.append(f"{name} was not read: {error}.")
            continue
        name = f"experiment {name}" if source.is_dir() else name
        experiments |= {f"{name} {block}".strip(): load for block, load in found.items()}
    if experiments:
        from molsleuth.readers.instruments.nmr import NothingUsable, nmr_contents

        try:
            parts.insert(0, ("the spectra", nmr_contents(experiments, technique)))
        except NothingUsable as error:
            if not parts:
                raise
            skipped.append(f"Not read: {error}.")
    if not parts:
        why = skipped[0].rstrip(".") if skipped else "put the sample's spectra in it"
        raise InputError(f"the folder has nothing that can be read; {why}")
    return merge([*parts, ("", contents_of(skipped))])


def _sources(folder: Path, depth: int) -> Iterator[Path]:
    """The files and the folders of single experiments, with 2 before 10."""
    if depth < 0:
        raise InputError(_TOO_MUCH)
    for entry in sorted(entries_of(folder), key=lambda e: len(e.name) * e.name.isdigit()):
        if entry.is_dir() and not instruments.recognises(entry):
            yield from _sources(entry, depth - 1)
        else:
            yield entry


def _read_zip(path: Path, technique: TechniqueName | None) -> Contents:
    """A workbook, an NMRium project, or a sample's folder that was zipped."""
    from tempfile import TemporaryDirectory

    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as scratch:
            names = archive.namelist()
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    "the archive unpacks to over 2 GB; zip only the experiments needed"
                )
            if any(re.search(r"^[/\\]|^\w:|(?:^|[/\\])\.\.(?:[/\\]|$)", name) for name in names):
                raise InputError("the archive would unpack outside its folder; zip it again")
            if "xl/workbook.xml" in names:
                from molsleuth.readers.tables.workbook import read_workbook

                return read_workbook(path, technique)
            if {"mimetype", "[Content_Types].xml"} & set(names) and "state.json" not in names:
                raise InputError("this kind of document is not read; save it as .xlsx, CSV or text")
            projects = [name for name in names if name.endswith((".nmrium", "state.json"))]
            if len(projects) == 1:
                return read_text(decode(archive.read(projects[0])))
            if len(names) > _MAX_ZIPPED_FILES:
                raise InputError("the archive holds too much for one sample; unpack it first")
            _unpack(archive, Path(scratch))
            return _read(Path(scratch), technique)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError):
        raise InputError(
            "the archive is damaged or encrypted; unpack it, or copy it again"
        ) from None


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    for member in archive.infolist():
        # Some Windows programs write their own separator.
        name = member.filename.replace("\\", "/")
        if name.endswith("/"):
            continue
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, file.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        # Archives inside archives are left out, so that the size limit holds for the whole.
        if zipfile.is_zipfile(file) and file.suffix != ".xlsx":
            file.unlink()
