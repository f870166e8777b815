"""The vocabulary: SMILES with each bond joined to its atom, in Kekulé form.

An atom's token states its valence, so the hydrogens of any prefix can be counted. A ring is closed
by its age among those still open, which leaves no arbitrary digit to choose.
"""

import numpy as np

from molsleuth.chem.formula import ATOMIC_NUMBERS, Formula
from molsleuth.errors import InputError

ELEMENTS = ("C", "N", "O", "S", "P", "F", "Cl", "Br", "I", "B", "Si")
# Symbol, valence and charge. Each element's usual state comes first, in the order of ELEMENTS.
_STATES = [
    *zip(ELEMENTS, (4, 3, 2, 2, 3, 1, 1, 1, 1, 3, 4), [0] * len(ELEMENTS), strict=True),
    *[("S", 4, 0), ("S", 6, 0), ("P", 5, 0)],
    *[("N", 4, 1), ("N", 2, -1), ("O", 1, -1), ("C", 3, -1)],
]
MOST_ATOMS, MOST_OPEN_RINGS = 60, 6

END, ATOM, BRANCH, RETURN, RING, CLOSURE = range(6)
ROLE, ORDER, PLACE, NUMBER, VALENCE, CHARGE = range(6)
TOKENS = np.array(
    [(role, 0, 0, 0, 0, 0) for role in (END, BRANCH, RETURN, RING)]
    + [(CLOSURE, order, age, 0, 0, 0) for age in range(MOST_OPEN_RINGS) for order in (1, 2)]
    + [
        (ATOM, order, ELEMENTS.index(symbol), ATOMIC_NUMBERS[symbol], valence, charge)
        for symbol, valence, charge in _STATES
        for order in range(1, min(valence, 3) + 1)
    ]
)
"""Each token's ROLE and bond ORDER, the PLACE of its element or the age of the ring that it closes,
and its atom's NUMBER, VALENCE and CHARGE. Token 0 is the end, and also starts a sequence."""
USUAL_VALENCE = np.array([valence for _, valence, _ in _STATES[: len(ELEMENTS)]])
HIGHEST_VALENCE = np.array([max(v for s, v, _ in _STATES if s == symbol) for symbol in ELEMENTS])
HYDROGENS, NET_CHARGE = len(ELEMENTS), len(ELEMENTS) + 1


def counts_of(formula: Formula) -> np.ndarray:
    """How many there are of each of ELEMENTS, then HYDROGENS and NET_CHARGE."""
    if unknown := [symbol for symbol, _ in formula.counts if symbol not in (*ELEMENTS, "H")]:
        raise InputError(
            f"the IR transformer does not know {' or '.join(unknown)}; use the default method"
        )
    return np.array([*(formula[symbol] for symbol in (*ELEMENTS, "H")), formula.charge])
