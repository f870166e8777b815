"""The library molecules that a formula, a mass and the filters leave."""

from collections.abc import Sequence

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.mass import MassWindow, mw_windows, mz_windows
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.filters import Filters
from molsleuth.library.index import Index
from molsleuth.library.store import Library
from molsleuth.propose.places import Rows


def allowed_in(indexes: Sequence[Index], evidence: Evidence, filters: Filters) -> list[Rows]:
    filters.check([index.library for index in indexes])
    return [allowed_rows(index.library, evidence, filters) for index in indexes]


def allowed_rows(library: Library, evidence: Evidence, filters: Filters | None = None) -> Rows:
    """Those with the formula, the mass, the m/z, the organism and the class, as far as given."""
    allowed = _by_mass(library, evidence)
    if not (filters and filters.given):
        return allowed
    kept: Rows = {}
    for shard, rows in allowed.items():
        passed = filters.rows(library, shard)
        if len(both := passed if rows is None else np.intersect1d(rows, passed)):
            kept[shard] = both
    return kept


def _by_mass(library: Library, evidence: Evidence) -> Rows:
    limits = list(_mass_limits(evidence).values())
    if evidence.formula:
        return dict(library.with_formula(checked_formula(evidence)))
    if not limits:
        return dict.fromkeys(range(len(library.shards)))
    first, last = library.within(limits[0]), library.within(limits[-1])
    both = {
        shard: np.intersect1d(first[shard], last[shard], assume_unique=True)
        for shard in first
        if shard in last
    }
    return {shard: rows for shard, rows in both.items() if len(rows)}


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
