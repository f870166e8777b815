"""The formulas that an accurate m/z allows, and how well each suits the NMR lists."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from molsleuth.chem.editing import VALENCE
from molsleuth.chem.formula import ATOMIC_NUMBERS, Formula
from molsleuth.chem.mass import MassWindow, mz_windows
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.techniques.nmr import observed as o

# For each element: the most atoms, then minus the log-odds of one atom and of each further one, as
# counted in the bond network's training structures.
_ELEMENTS = {
    "N": (12, 1.3, 0.5),
    "S": (4, 2.4, 1.5),
    "P": (2, 3.2, 1.8),
    "F": (9, 4.0, 0.5),
    "Cl": (5, 3.1, 1.0),
    "Br": (4, 3.9, 1.1),
    "I": (2, 5.3, 1.6),
}
_MOST_OXYGENS = 30
_WIDEST_WINDOW = 0.03
"""In Da. Beyond it, there are too many formulas."""
_MASS_ERROR_PPM, _MASS_ERROR_DA = 2.0, 0.0003
"""By judgement: the usual error of a mass that a paper reports."""


class Composition(NamedTuple):
    formula: Formula
    error_ppm: float
    """Measured less calculated."""
    log_odds: float
    """From the mass, the elements, and the counts of carbons and protons; 0 for the best."""


def compositions(evidence: Evidence, most_heavy_atoms: int) -> list[Composition]:
    """Neutral molecules, the likeliest first."""
    windows = mz_windows(evidence.mz or 0, evidence.adduct)
    if any(window.high - window.low > _WIDEST_WINDOW for window in windows):
        raise InputError(
            f"m/z {evidence.mz:g} is not accurate enough to find the formula; give it to three or "
            "four decimals, or give --formula"
        )
    found: dict[Formula, Composition] = {}
    for window in windows:
        counts, error = _within(window, evidence, most_heavy_atoms)
        mass = (window.low + window.high) / 2
        spread = np.hypot(1e-6 * _MASS_ERROR_PPM * mass, _MASS_ERROR_DA)
        costs = 2.5 * np.log1p((error / spread) ** 2 / 4) + _rarity(counts, evidence)
        costs += _misfit(counts, evidence)
        for row in np.argsort(costs)[:100]:
            formula = Formula.of(Counter({k: int(v[row]) for k, v in counts.items()}))
            found.setdefault(formula, Composition(formula, 1e6 * error[row] / mass, -costs[row]))
    ranked = sorted(found.values(), key=lambda one: -one.log_odds)
    return [one._replace(log_odds=float(one.log_odds - ranked[0].log_odds)) for one in ranked]


def _mass(symbol: str) -> float:
    return Formula.parse(symbol).exact_mass


def _within(
    window: MassWindow, evidence: Evidence, most_heavy_atoms: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each element's count in every closed-shell formula of this mass, and the mass left over."""
    counts: dict[str, np.ndarray] = {}
    left, kinds = np.array([(window.low + window.high) / 2]), np.zeros(1, int)
    most = {symbol: row[0] for symbol, row in _ELEMENTS.items()} | {"O": _MOST_OXYGENS}
    most = dict.fromkeys(sorted(set(evidence.elements) - {"C", "H"}), 4) | most
    for symbol, limit in (*most.items(), ("C", most_heavy_atoms)):
        is_known = symbol in ("C", *evidence.elements)
        options = np.arange(int(is_known), limit + 1)
        is_rare = (options > 0) & (symbol not in ("N", "O") and not is_known)
        rest = left[:, None] - options * _mass(symbol)
        # No molecule has over a third of its mass in hydrogen; few have three rare elements.
        fits = (rest > -1) & (kinds[:, None] + is_rare < 3)
        rows, chosen = np.nonzero(fits & ((rest < window.high / 3) | (symbol != "C")))
        counts = {k: v[rows] for k, v in counts.items()} | {
            symbol: options[chosen].astype(np.int16)
        }
        left, kinds = rest[rows, chosen], kinds[rows] + is_rare[chosen]
    heavy, counts["H"] = sum(counts.values()), np.rint(left / _mass("H")).astype(np.int16)
    error, unsaturation = left - counts["H"] * _mass("H"), _twice_unsaturation(counts)
    kept = (np.abs(error) <= (window.high - window.low) / 2) & (heavy <= most_heavy_atoms)
    kept &= (counts["H"] >= 0) & (unsaturation >= 0) & (unsaturation % 2 == 0)
    return {symbol: own[kept] for symbol, own in counts.items()}, error[kept]


def _twice_unsaturation(counts: dict[str, np.ndarray]) -> np.ndarray:
    spare = {"H": -1} | {s: int(VALENCE[ATOMIC_NUMBERS[s]]) - 2 for s in counts if s != "H"}
    return 2 + np.sum([spare[symbol] * own for symbol, own in counts.items()], 0)


def _rarity(counts: dict[str, np.ndarray], evidence: Evidence) -> np.ndarray:
    costs = np.zeros(len(counts["C"]))
    for symbol, (_, first, further) in _ELEMENTS.items():
        first = 0 if symbol in evidence.elements else first
        costs += (counts[symbol] > 0) * (first + further * (counts[symbol] - 1))
    others = sum(own for symbol, own in counts.items() if symbol not in ("C", "H"))
    return costs + 4 * np.maximum(others / counts["C"] - 0.6, 0)


def _misfit(counts: dict[str, np.ndarray], evidence: Evidence) -> np.ndarray:
    """By judgement: lines beyond the formula's atoms are dear, and atoms beyond the lines cheap."""
    table = o.observe(evidence, o.ways_up(evidence.hsqc)[0]).carbon_table
    table = table[table[:, o.IS_SECOND] == 0]
    carbons, hydrogens = counts["C"], counts["H"]
    costs = np.zeros(len(carbons))
    if len(table):
        costs += 4 * np.log1p(np.maximum(table[:, o.REQUIRED].sum() - carbons, 0))
        unseen = np.maximum(carbons - len(table), 0)
        costs += (2.0 if evidence.c13 else 1.0) * np.log1p(unseen)
    if evidence.hsqc:
        bearers = table[(table[:, o.PROTONS] > 0) & (table[:, o.REQUIRED] > 0)]
        allowed = bearers[:, o.ALLOWED_HYDROGENS].astype(int)[:, None] >> np.arange(1, 4) & 1
        fewest = (1 + allowed.argmax(1)).sum()
        # Above 65 ppm a carbon is no methyl.
        most = np.minimum(3 - allowed[:, ::-1].argmax(1), 2 + (bearers[:, o.C] < 65)).sum()
        most += 3 * np.maximum(carbons - len(table), 0) + counts["O"] + 2 * counts["N"]
        costs += 3 * np.log1p(np.maximum(fewest - hydrogens, 0) + np.maximum(hydrogens - most, 0))
    if protons := round(sum(peak.n or 0 for peak in evidence.h1)):
        costs += 2 * np.log1p(np.maximum(protons - hydrogens, 0))
        costs += 0.7 * np.log1p(np.maximum(hydrogens - protons, 0))
    return costs
