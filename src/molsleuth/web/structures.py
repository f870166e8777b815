"""Parting a text that holds several structures: lines, molfiles, an SD file or a ChemDraw page."""

import re

from rdkit import Chem, rdBase

from molsleuth.errors import InputError

_COUNTS_LINE = re.compile(r"[ \d]{6}.*V[23]000\s*|(?:[ \d]{2}\d){6,11}\s*")
_HEADER_LINES = 3


def structures_in(text: str) -> list[str]:
    """Each is a molfile, or a line with a SMILES or a name."""
    if "<CDXML" in text:
        return _drawn_in(text)
    found: list[str] = []
    lines: list[str] = []
    is_field = False
    for line in text.splitlines():
        # The data fields of an SD file run to the end of their record.
        is_field = is_field or (line.startswith(">") and not any(lines))
        if line.startswith("$$$$"):
            found += _each_line(lines)
            lines, is_field = [], False
        elif line.startswith("M  END"):
            found += _up_to_molfile([*lines, line])
            lines = []
        elif not is_field:
            lines.append(line)
    return found + _each_line(lines)


def _each_line(lines: list[str]) -> list[str]:
    if any(map(_COUNTS_LINE.fullmatch, lines)):
        raise InputError("a molfile is cut short; copy it down to its line “M  END”")
    return [line.strip() for line in lines if line.strip()]


def _up_to_molfile(lines: list[str]) -> list[str]:
    counts = next((row for row, line in enumerate(lines) if _COUNTS_LINE.fullmatch(line)), None)
    if counts is None:
        raise InputError("a molfile lacks its first lines; copy all of it")
    # A header is mostly blank, and pasting may have trimmed it.
    before = [""] * _HEADER_LINES + lines[:counts]
    header = before[-_HEADER_LINES:]
    molfile = "\n".join([*header, *lines[counts:], ""])
    above = [header[0].strip()] * _is_another_structure(header[0].strip(), molfile)
    return [*_each_line(before[:-_HEADER_LINES]), *above, molfile]


def _is_another_structure(title: str, molfile: str) -> bool:
    """A molfile that is pasted straight after a SMILES gets it in place of its blank title."""
    with rdBase.BlockLogs():
        titled, drawn = Chem.MolFromSmiles(title), Chem.MolFromMolBlock(molfile)
    if not (titled and drawn) or " " in title or titled.GetNumAtoms() < 4:
        return False
    return Chem.MolToSmiles(titled, False) != Chem.MolToSmiles(drawn, False)


def _drawn_in(cdxml: str) -> list[str]:
    try:
        with rdBase.BlockLogs():
            mols = Chem.MolsFromCDXML(cdxml)
    except (RuntimeError, ValueError):
        mols = ()
    if not mols:
        raise InputError("no structure can be read in the ChemDraw file; save it as a molfile")
    return list(map(Chem.MolToMolBlock, mols))
