"""A labelled row's NMR as a chemist would list it: one peak a signal, HSQC derived if need be."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from molsleuth.chem.structure import given_numbers, parse_smiles
from molsleuth.evaluation.labelled import Row, peaks_of
from molsleuth.models.spectre import CARBON, COLUMNS, HSQC, proton_tokens


def listed_peaks(row: Row) -> np.ndarray:
    """float32 [peaks, COLUMNS], as SPECTRE's tokens."""
    carbons, protons = peaks_of(row, "c13"), peaks_of(row, "h1")
    peaks = {(CARBON, peak["shift"], 0, 0, 0, 0) for peak in carbons}
    peaks |= proton_tokens((peak["shift"], peak.get("n"), None) for peak in protons)
    cross = {(HSQC, p["c"], p["h"], p.get("sign") or 0, 0, 0) for p in row.get("hsqc") or ()}
    return np.array(
        sorted(peaks | (cross or _derived(_counted(carbons, row), protons))), np.float32
    ).reshape(-1, COLUMNS)


def _counted(carbons: list[Mapping], row: Row) -> list[Mapping]:
    """An assigned carbon has the hydrogens of its atom."""
    if all(peak.get("atom") is None for peak in carbons):
        return carbons
    atoms = parse_smiles(row["smiles"]).GetAtoms()
    counts = dict(
        zip(given_numbers(row["smiles"]), (a.GetTotalNumHs() for a in atoms), strict=True)
    )
    return [{**peak, "nh": counts.get(peak.get("atom"), peak.get("nh"))} for peak in carbons]  # type: ignore[arg-type]


def _derived(carbons: list[Mapping], protons: list[Mapping]) -> set[tuple]:
    """Nothing unless every carbon that bears hydrogen is paired with its protons."""

    def owner(peak: Mapping) -> tuple[str, int] | None:
        return next(((k, peak[k]) for k in ("atom", "site") if peak.get(k) is not None), None)

    shifts = defaultdict(list)
    for peak in protons:
        shifts[owner(peak)].append(peak["shift"])
    shifts.pop(None, None)
    bearers = [peak for peak in carbons if peak.get("nh") != 0]
    if not all(peak.get("nh") and owner(peak) in shifts for peak in bearers):
        return set()
    return {
        (HSQC, peak["shift"], h, -1 if peak["nh"] == 2 else 1, 0, 0)
        for peak in bearers
        for h in shifts[owner(peak)]
    }
