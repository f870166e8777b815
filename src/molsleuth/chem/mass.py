"""Which molecules a stated mass or m/z allows."""

from decimal import Decimal
from typing import NamedTuple

from molsleuth.chem.adducts import parse_adduct
from molsleuth.chem.formula import ELECTRON_MASS, Formula, MassKind

COMMON_ADDUCTS = ("[M+H]+", "[M+Na]+", "[M+NH4]+", "[M]+", "[M-H]-")


class MassWindow(NamedTuple):
    kind: MassKind
    low: float
    high: float

    def holds(self, formula: Formula) -> bool:
        """Whether the molecule's mass lies here or, for a salt, that of the whole."""
        return any(self.low <= mass <= self.high for mass in formula.masses(self.kind))


def _decimals(value: float) -> int:
    return max(0, -int(Decimal(repr(round(value, 6))).normalize().as_tuple().exponent))


def _exact_tolerance(value: float) -> float:
    """The digits that were written say what kind of instrument the figure came from."""
    return {0: 0.5, 1: 0.3, 2: 0.05}.get(_decimals(value), max(0.004, 12e-6 * value))


def mw_windows(mw: float) -> list[MassWindow]:
    """A molecular weight may be average, monoisotopic or nominal."""
    exact = _exact_tolerance(mw)
    # Tables of atomic weights differ in the third decimal.
    average = max(exact, 5e-5 * mw) + 0.005
    return [
        MassWindow("average_mass", mw - average, mw + average),
        MassWindow("exact_mass", mw - exact, mw + exact),
        MassWindow("nominal_mass", mw, mw),
    ]


def mz_windows(mz: float, adduct: str | None) -> list[MassWindow]:
    """An ion of the given kind, or of any common kind."""
    windows = []
    for name in [adduct] if adduct else COMMON_ADDUCTS:
        molecules, added, charge = parse_adduct(name)
        mass = (mz * abs(charge) + charge * ELECTRON_MASS - added) / molecules
        tolerance = _exact_tolerance(mz) * abs(charge) / molecules
        windows.append(MassWindow("exact_mass", mass - tolerance, mass + tolerance))
        if not _decimals(mz):
            windows.append(MassWindow("nominal_mass", round(mass), round(mass)))
    return windows
