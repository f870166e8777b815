"""Decide what a file or a folder is from its content, and read it."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers import instruments
from molsleuth.readers.contents import Contents
from molsleuth.readers.lists import contents_of
from molsleuth.readers.merge import merge
from molsleuth.readers.text.dispatch import read_text

MAX_FILE_BYTES = 500 * 10**6
MAX_UNPACKED_BYTES = 2 * 10**9
# Text becomes Python objects that take some thirty times its size.
MAX_TEXT_BYTES = 50 * 10**6
MAX_FILES = 200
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


def _read(path: Path, technique: TechniqueName | None, depth: int = 0) -> Contents:
    if not path.exists():
        raise InputError("no such file or folder; check the path")
    if path.is_dir():
        return _read_folder(path, technique, depth)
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


def _read_folder(folder: Path, technique: TechniqueName | None, depth: int) -> Contents:
    """Everything in a sample's folder that can be read; the rest is named in the notes."""
    entries = entries_of(folder)
    if len(entries) > MAX_FILES or depth > 3:
        raise InputError("this folder holds too much for one sample; run it with --batch")
    parts, skipped = [], []
    if instruments.recognises(folder):
        parts.append((folder.name, instruments.read(folder, technique)))
        is_experiment = any((folder / name).exists() for name in ("acqus", "procs", "procpar"))
        others = (e for e in entries if e.is_file() or not instruments.recognises(e))
        entries = [] if is_experiment else list(others)
    for entry in entries:
        try:
            parts.append((entry.name, _read(entry, None, depth + 1)))
        except InputError as error:
            skipped.append(f"{entry.name} was not read: {error}.")
    if not parts:
        why = skipped[0].rstrip(".") if skipped else "put the sample's spectra in it"
        raise InputError(f"the folder has nothing that can be read; {why}")
    return merge([*parts, ("", contents_of(skipped))])


def _read_zip(path: Path, technique: TechniqueName | None) -> Contents:
    """A workbook, an NMRium project, or a sample's folder that was zipped."""
    from tempfile import TemporaryDirectory

    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as scratch:
            names = archive.namelist()
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("the archive unpacks to over 2 GB; zip only the processed spectra")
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
            if len(names) > MAX_FILES:
                raise InputError("the archive holds too much for one sample; unpack it first")
            # Archives inside archives stay packed, so the size limit holds for the whole.
            archive.extractall(scratch, [name for name in names if not name.endswith(".zip")])
            for file in Path(scratch).rglob("*"):
                if file.is_file() and zipfile.is_zipfile(file) and file.suffix != ".xlsx":
                    file.unlink()
            return _read_folder(Path(scratch), technique, 0)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InputError(
            "the archive is damaged or encrypted; unpack it, or copy it again"
        ) from None
