"""Whether any molecule has a formula."""

from molsleuth.chem.editing import VALENCE
from molsleuth.chem.formula import ATOMIC_NUMBERS, Formula
from molsleuth.chem.structure import MAIN_GROUP
from molsleuth.errors import InputError

# Bonds beyond the usual number that an element can make, as in a sulfone or a phosphate.
_EXTRA_VALENCE = {"S": 4, "Se": 4, "Te": 4, "P": 2, "As": 2, "Sb": 2}


def require_feasible(formula: Formula) -> None:
    """Refuse, with the reason, a formula that no closed-shell organic molecule or ion has."""
    for symbol, _ in formula.counts:
        if ATOMIC_NUMBERS[symbol] not in MAIN_GROUP:
            raise InputError(f"{formula} holds {symbol}; give the organic molecule or ion alone")
    if not formula["C"]:
        raise InputError(f"{formula} has no carbon; only organic molecules are covered")
    heavy = [(symbol, n) for symbol, n in formula.counts if symbol != "H"]
    free = 2 + sum(n * (int(VALENCE[ATOMIC_NUMBERS[symbol]]) - 2) for symbol, n in heavy)
    extra = sum(n * _EXTRA_VALENCE.get(symbol, 0) for symbol, n in heavy)
    # Hydrogen does not raise an atom's valence, as fluorine and oxygen do.
    extra = min(extra, formula.heavy_atoms - formula["C"] - 1) if extra else 0
    if formula["H"] > free + extra + abs(formula.charge):
        raise InputError(
            f"{formula} is impossible: it has more hydrogen or halogen than its other atoms can "
            "bind; check it, and leave out any water or counter-ion"
        )
    if (free + formula.charge - formula["H"]) % 2:
        raise InputError(
            f"{formula} is impossible except for a radical, since one bond is left over; give the "
            "molecule's formula rather than that of [M+H]+, or end an ion's with + or -"
        )
    if formula.heavy_atoms == 1 and formula["H"] + abs(formula.charge) < free:
        raise InputError(f"{formula} is impossible: one carbon alone needs four bonds")
