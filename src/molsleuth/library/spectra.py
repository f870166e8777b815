"""Measured reference spectra, in the form in which a library stores them."""

import json
import os
from pathlib import Path

from molsleuth.cleanup import clean
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.readers.contents import Contents
from molsleuth.readers.files import read_path
from molsleuth.readers.merge import merge
from molsleuth.readers.text.dispatch import read_text
from molsleuth.techniques import TECHNIQUES
from molsleuth.techniques.infrared.similarity import CurveSimilarity

_KEPT = (*TECHNIQUES, "c13_details", "solvent")


def as_stored(evidence: Evidence) -> str:
    query = {key: value for key, value in evidence.to_query().items() if key in _KEPT}
    if not query.keys() - {"solvent"}:
        raise InputError("a reference needs NMR peaks or a whole IR spectrum, not a list of bands")
    if evidence.ir:
        CurveSimilarity(evidence.ir)  # It refuses a range that is too narrow to match.
    return json.dumps(query, separators=(",", ":"))


def read_cells(cells: dict[str, str], folder: Path) -> Evidence:
    """Each cell is typed peaks, or names a file in the folder."""
    parts = [("the row", Contents(Evidence.from_query({"solvent": cells.get("solvent")}), ()))]
    if "file" in cells:
        parts.append((cells["file"], read_path(_path(folder, cells["file"]))))
    for technique in (row.name for row in TECHNIQUES.values()):
        if text := cells.get(technique):
            path = _path(folder, text)
            is_file = os.path.exists(path)  # noqa: PTH110 (Path's raises on a long text)
            own = read_path(path, technique) if is_file else read_text(text, technique)
            if technique not in own.evidence.techniques:
                raise InputError(f"{text[:40]!r} is neither a file nor {technique} peaks; check it")
            parts.append((technique, own))
    evidence = merge(parts).evidence
    if evidence.ir and "phase" in cells:
        evidence = evidence.replace(ir=dict(evidence.ir) | {"phase": cells["phase"].lower()})
    return clean(evidence, ())


def _path(folder: Path, cell: str) -> Path:
    """The table may have been written on Windows."""
    return folder / cell.replace("\\", "/")
