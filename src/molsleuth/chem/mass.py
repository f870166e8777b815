"""Which molecules a stated mass or m/z allows."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

from molsleuth.chem.formula import ELECTRON_MASS, Formula
from molsleuth.errors import InputError

COMMON_ADDUCTS = ("[M+H]+", "[M+Na]+", "[M+NH4]+", "[M]+", "[M-H]-")
_ABBREVIATIONS = {"ACN": "C2H3N", "MeCN": "C2H3N", "FA": "CH2O2", "MeOH": "CH4O", "OAc": "C2H3O2"}
_ADDUCT = re.compile(r"\[?([1-9]?)M((?:[+-]\d?[A-Z][A-Za-z0-9]*)*)(?:\]([1-9]?))?([+-]?)[.•·]?")


class MassWindow(NamedTuple):
    kind: Literal["average_mass", "exact_mass", "nominal_mass"]
    low: float
    high: float

    def holds(self, formula: Formula) -> bool:
        return self.low <= getattr(formula, self.kind) <= self.high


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
        molecules, added, charge = _parse_adduct(name)
        mass = (mz * abs(charge) + charge * ELECTRON_MASS - added) / molecules
        tolerance = _exact_tolerance(mz) * abs(charge) / molecules
        windows.append(MassWindow("exact_mass", mass - tolerance, mass + tolerance))
        if not _decimals(mz):
            windows.append(MassWindow("nominal_mass", round(mass), round(mass)))
    return windows


def _parse_adduct(text: str) -> tuple[int, float, int]:
    """The molecules in the ion, the mass that was added to them, and the charge."""
    found = _ADDUCT.fullmatch(re.sub(r"\s", "", text).translate(str.maketrans("−–⁺⁻", "--+-")))
    if not found:
        raise InputError(f"{text[:40]!r} is not an adduct; write it like [M+H]+ or [M-H]-")
    parts = re.findall(r"([+-])(\d?)(\w+)", found[2])
    added = sum(
        int(sign + (count or "1")) * Formula.parse(_ABBREVIATIONS.get(name, name)).exact_mass
        for sign, count, name in parts
    )
    negative = found[4] == "-" or (not found[4] and found[2] in ("-H", "+Cl"))
    return int(found[1] or 1), added, int(found[3] or 1) * (-1 if negative else 1)
