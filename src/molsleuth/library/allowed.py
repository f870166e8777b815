"""The library molecules that a formula, a mass and the filters leave."""

from functools import reduce

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.mass import MassWindow, mw_windows, mz_windows
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.filters import Filters
from molsleuth.library.libraries import Libraries
from molsleuth.library.selection import Selection
from molsleuth.library.store import SHARD_SIZE, Library

_EVERY_ROW = np.arange(SHARD_SIZE)


def allowed_in(libraries: Libraries, evidence: Evidence, filters: Filters = Filters()) -> Selection:  # noqa: B008
    """Those with the formula, the mass, the m/z, the organism and the class, as far as given."""
    filters.check(libraries.each)
    limits = list(_mass_limits(evidence).values())
    formula = checked_formula(evidence).plain if evidence.formula else None

    def rows_of(library: Library) -> dict[int, np.ndarray]:
        tests = [library.with_formula(formula)] if formula else list(map(library.within, limits))
        shards = sorted(set(range(len(library.shards))).intersection(*tests))
        if filters.given:
            tests.append({shard: filters.rows(library, shard) for shard in shards})
        found = {
            shard: reduce(np.intersect1d, [test[shard] for test in tests])
            if tests
            else _EVERY_ROW[: library.shard_size(shard)]
            for shard in shards
        }
        return {shard: rows for shard, rows in found.items() if len(rows)}

    return libraries.select(rows_of)


def between_masses(libraries: Libraries, low: float, high: float) -> Selection:
    return libraries.select(lambda library: library.within([MassWindow("exact_mass", low, high)]))


def checked_formula(evidence: Evidence) -> Formula:
    """The formula, provided that a mass given with it agrees."""
    formula = Formula.parse(evidence.formula or "")
    if reason := disagreement(formula, evidence):
        raise InputError(f"{reason}; correct one, or leave it out")
    return formula


def disagreement(formula: Formula, evidence: Evidence) -> str | None:
    """Why a molecule of this formula cannot be the sample, if its formula or a mass says so."""
    if evidence.formula and Formula.parse(evidence.formula).counts != formula.counts:
        return f"{formula} is not the formula given, {evidence.formula}"
    if evidence.formula and (given := Formula.parse(evidence.formula)) != given.plain:
        formula = given  # Its labels and its salt count in the mass.
    for what, windows in _mass_limits(evidence).items():
        if not any(window.holds(formula) for window in windows):
            return f"{formula} (monoisotopic {formula.exact_mass:.4f}) does not agree with {what}"
    return None


def _mass_limits(evidence: Evidence) -> dict[str, list[MassWindow]]:
    limits = {}
    if evidence.mw:
        limits[f"the mass {evidence.mw:.10g}"] = mw_windows(evidence.mw)
    if evidence.mz:
        limits[f"m/z {evidence.mz:.10g}"] = mz_windows(evidence.mz, evidence.adduct)
    return limits


def stated_mass(evidence: Evidence) -> float | None:
    """The molecule's mass, if the evidence leaves only one."""
    if evidence.formula:
        return Formula.parse(evidence.formula).average_mass
    if evidence.mz and evidence.adduct and not evidence.mw:
        return mz_windows(evidence.mz, evidence.adduct)[0].high
    return evidence.mw
