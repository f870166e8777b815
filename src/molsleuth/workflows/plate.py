"""A plate: a table with each sample's files and the structure that it should have."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from molsleuth.errors import InputError
from molsleuth.library.columns import find_columns
from molsleuth.library.sources import headed_rows
from molsleuth.techniques import TECHNIQUES

_FILES = re.compile(r"(sample|nmr|data)?s?(file|path|folder|spectr|dir)\w*")
_IDS = ("id", "sampleid", "sample", "well", "samplename", "name")
_FACTS = {
    **{name: name for name in ("formula", "mw", "mz", "adduct", "solvent", "phase")},
    **{heading: name for name, technique in TECHNIQUES.items() for heading in technique.headings},
}


class Well(NamedTuple):
    id: str
    files: list[Path]
    facts: dict[str, Any]
    """Options of `read`."""
    structures: list[str]
    fault: str | None = None
    """Why its row cannot be used."""


def wells_in(text: str, path: Path) -> list[Well]:
    """Files are named from the table's folder, and several in one cell are parted by ; or |."""
    wells = []
    for line, header, cells in headed_rows(path.name, text):
        headings = [re.sub(r"\(.*|[^a-z\d]", "", cell.lower()) for cell in header]
        row = {
            key: cell.strip() for key, cell in zip(headings, cells, strict=False) if cell.strip()
        }
        file_columns = list(filter(_FILES.fullmatch, headings))
        facts: dict[str, Any] = {_FACTS[key]: row[key] for key in row.keys() & _FACTS.keys()}
        if not (file_columns or {_FACTS.get(key) for key in headings} & TECHNIQUES.keys()):
            if "sample" not in headings:
                raise InputError(f"{path.name} names no spectra; give it a column headed 'file'")
            file_columns = ["sample"]
        names = [
            name.strip() for key in file_columns for name in re.split("[;|]", row.get(key, ""))
        ]
        files = [_beside(path, name) for name in names if name]
        for name in facts.keys() & TECHNIQUES.keys():
            if os.path.exists(file := _beside(path, facts[name])):  # noqa: PTH110 (Path's raises on a long text)
                facts[name] = file
        for name in facts.keys() & {"mw", "mz"}:
            facts[name] = facts[name].replace(",", ".")
        [place] = find_columns(tuple(header))["structure"]
        structures = [cell.strip() for cell in cells[place : place + 1] if cell.strip()]
        name = next((row[key] for key in _IDS if key in row), files[0].stem if files else str(line))
        fault = None
        if any(map(str.strip, cells[len(header) :])):
            fault = f"line {line} has more cells than headings; put quotes round a cell with commas"
        wells.append(Well(name, files, facts, structures, fault))
    if not wells:
        raise InputError(f"{path.name} has no rows under its headings")
    return wells


def _beside(table: Path, name: str) -> Path:
    """The table may have been written on Windows."""
    return table.parent / name.replace("\\", "/")
