"""Gather everything given about one sample into cleaned evidence."""

import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, runtime_checkable

from molsleuth.chem.solvents import find_solvent
from molsleuth.cleanup import clean
from molsleuth.cleanup.changes import Changes, changes_to
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.processing.blanks import BLANK, has_bands
from molsleuth.readers.contents import Contents, StoredSpectrum
from molsleuth.readers.documents import read_data
from molsleuth.readers.files import MAX_FILE_BYTES, entries_of, read_path
from molsleuth.readers.merge import is_dept, merge, without
from molsleuth.readers.text.dispatch import read_text
from molsleuth.techniques import TECHNIQUES

_FILE_NAME = re.compile(
    r"[^\n]*\.[A-Za-z][A-Za-z\d]{1,5}|(?:~|\.{0,2}|[A-Za-z]:)[/\\][^\n]*|[A-Za-z_][\w./\\-]*"
)


@runtime_checkable
class DataFrame(Protocol):
    """Of pandas, which need not be installed; or a Series."""

    @property
    def index(self) -> Any: ...
    @property
    def axes(self) -> Any: ...
    def to_csv(self, *args: Any, **options: Any) -> Any: ...
    def dropna(self) -> Any: ...


class Typed(str):
    """Text that is read as it stands, even if a file has that name."""


@dataclass(frozen=True)
class Reading:
    """What was understood about one sample."""

    evidence: Evidence
    """After clean-up, with the notes."""
    raw: Evidence
    """Before clean-up."""
    spectra: tuple[StoredSpectrum, ...]
    keep: Collection[str] = ()
    """The clean-up steps that were switched off."""

    @cached_property
    def changes(self) -> Changes:
        return changes_to(self.raw, self.keep)

    def to_json(self) -> dict[str, Any]:
        return {
            "spectra": [spectrum.to_json() for spectrum in self.spectra],
            "evidence": self.evidence.to_query(),
            "notes": list(self.evidence.notes),
        }


def read(
    *files: str | Path | DataFrame,
    text: str | None = None,
    formula: str | None = None,
    mw: float | None = None,
    mz: float | None = None,
    adduct: str | None = None,
    solvent: str | None = None,
    phase: str | None = None,
    keep: Collection[str] = (),
    **spectra: Any,
) -> Reading:
    """Read one sample's files, folders, DataFrames and text.

    A file named "-" is standard input, and `text` is never taken for a path. `spectra` are named
    by technique, as in `c13=` or `ir=`. Each is a path, text, `Typed` text, a DataFrame or data in
    the query's form, and replaces that technique in the other sources. So do the facts from
    `formula` to `phase`. `keep` names the clean-up steps to switch off, or is "all".
    """
    if unknown := [name for name in spectra if name not in TECHNIQUES]:
        raise TypeError(
            f"read() got an unexpected keyword argument {unknown[0]!r}; "
            f"the techniques are {', '.join(TECHNIQUES)}"
        )
    options = {row.name: spectra.get(row.name) for row in TECHNIQUES.values()}
    given = {
        technique: _read_option(value, technique)
        for technique, value in options.items()
        if value is not None and not (isinstance(value, str) and not value.strip())
    }
    paths = dict.fromkeys(file for file in files if not isinstance(file, DataFrame))
    sources = [(str(path), _read_file(path, None)) for path in paths]
    sources += [("the DataFrame", _read_frame(f, None)) for f in files if isinstance(f, DataFrame)]
    if text and text.strip():
        sources.append(("the text", _read_typed(text, None)))
    facts = {"formula": formula, "mw": mw, "mz": mz, "adduct": adduct, "solvent": solvent}
    parts = [
        (
            "the options",
            Contents(Evidence.from_query({k: v for k, v in facts.items() if v != ""}), ()),
        )
    ]
    parts += [(f"--{technique}", contents) for technique, contents in given.items()]
    for name, contents in sources:
        replaced = [t for t in contents.evidence.techniques if t in given]
        # A DEPT among the files adds to a 13C list that is given by option, and the reverse.
        if "c13" in replaced and not (_is_whole(contents) and _is_whole(given["c13"])):
            replaced.remove("c13")
        parts.append((name, _less(contents, replaced, f"of {name} was replaced by the option")))
    contents = merge(parts)
    raw = _finish(contents.evidence, phase)
    evidence = clean(raw, keep)
    if not evidence.techniques:
        raise InputError(
            "every peak was solvent, water or another impurity; check the data, or use --keep all"
        )
    return Reading(evidence, raw, contents.spectra, keep)


def samples_in(folder: Path) -> list[tuple[str, list[Path]]]:
    """The samples of a batch, each with its id: one for every subfolder and every loose file."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; check the path")
    try:
        entries = entries_of(folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}); check the path") from None
    if not entries:
        raise InputError(
            f"{folder}: the folder is empty; put one file or subfolder in it per sample"
        )
    # The numbered experiments of a Bruker dataset are all of one sample.
    numbered = [entry for entry in entries if entry.name.isdigit() and (entry / "acqus").is_file()]
    if numbered or (folder / "acqus").is_file():
        return [(folder.resolve().name, [folder])]
    stems = [entry.stem if entry.is_file() else entry.name for entry in entries]
    return [
        (stem if stems.count(stem) == 1 else entry.name, [entry])
        for stem, entry in zip(stems, entries, strict=True)
    ]


def _read_file(file: str | Path, technique: TechniqueName | None) -> Contents:
    if file != "-":
        return read_path(
            Path(file).expanduser() if str(file)[:2] == "~/" else Path(file), technique
        )
    return _read_bytes(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), technique, "standard input")


def _read_bytes(data: bytes, technique: TechniqueName | None, name: str) -> Contents:
    """Formats are recognised and read from files, so the data are put in one."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "input")
        path.write_bytes(data)
        try:
            return read_path(path, technique)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None


def _read_frame(frame: DataFrame, technique: TechniqueName | None) -> Contents:
    """As the same table in a file. An index is a column only if it has a name."""
    has_index = any(frame.index.names)
    is_list = len(frame.axes) == 1 and not has_index
    if is_list and technique:
        return read_data(frame.dropna().to_numpy(), technique)
    has_header = len(frame.axes) == 1 or any(isinstance(name, str) for name in frame.axes[1])
    text = frame.to_csv(sep="\t", index=has_index, header=has_header)
    return _read_bytes(text.encode(errors="replace"), technique, "the DataFrame")


def _read_typed(text: str, technique: TechniqueName | None) -> Contents:
    if text.lstrip().upper().startswith("##TITLE"):
        return _read_bytes(text.encode(errors="replace"), technique, "the JCAMP-DX text")
    return read_text(text, technique)


def _read_option(value: Any, technique: TechniqueName) -> Contents:
    try:
        if isinstance(value, Path) or (isinstance(value, str) and _names_a_file(value)):
            contents = _read_file(value, technique)
        elif isinstance(value, str):
            contents = _read_typed(value, technique)
        elif isinstance(value, DataFrame):
            contents = _read_frame(value, technique)
        else:
            contents = read_data(value, technique)
    except InputError as error:
        raise InputError(f"--{technique}: {error}") from None
    found = contents.evidence.techniques
    if technique not in found:
        if not found:
            raise InputError(f"--{technique}: no peaks found; give a file or a list of numbers")
        raise InputError(
            f"--{technique}: this is {TECHNIQUES[found[0]].label} data, "
            f"not {TECHNIQUES[technique].label}; give it with --{found[0]}"
        )
    others = [other for other in found if other != technique]
    return _less(contents, others, f"given with --{technique} was not used")


def _names_a_file(value: str) -> bool:
    if isinstance(value, Typed) or len(value) > 1000:
        return False
    try:
        return value == "-" or Path(value).exists() or bool(_FILE_NAME.fullmatch(value))
    except (OSError, ValueError):  # Too long or too odd for a path.
        return False


def _is_whole(contents: Contents) -> bool:
    return bool(contents.evidence.c13) and not is_dept(contents.evidence)


def _less(contents: Contents, techniques: list[TechniqueName], why: str) -> Contents:
    if not techniques:
        return contents
    rest = without(contents, techniques)
    note = f"The {' and '.join(TECHNIQUES[name].label for name in techniques)} data {why}."
    return Contents(rest.evidence.replace(note), rest.spectra)


def _finish(evidence: Evidence, phase: str | None) -> Evidence:
    """Apply the phase, check the solvent's name, and refuse a sample with no spectrum."""
    if not evidence.techniques:
        unread = "".join(f" ({note.rstrip('.')})" for note in evidence.notes if "Not read" in note)
        raise InputError(
            f"no spectrum found{unread[:120]}; give a file, or use --c13, --h1, --hsqc or --ir"
        )
    if evidence.ir and not has_bands(evidence.ir.wavenumber, evidence.ir.absorbance):
        evidence = evidence.replace(f"Nothing can be matched with this, since {BLANK}.")
    if phase and evidence.ir:
        evidence = evidence.replace(ir=dict(evidence.ir) | {"phase": phase.lower()})
    if phase and evidence.ir_bands:
        evidence = evidence.replace(ir_bands_phase=phase.lower())
    if not evidence.solvent:
        return evidence
    if known := find_solvent(evidence.solvent):
        return evidence.replace(solvent=known.name)
    return evidence.replace(f"The solvent {evidence.solvent!r} is not known, and is ignored.")
