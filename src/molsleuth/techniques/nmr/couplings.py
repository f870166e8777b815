"""How often a pair of atoms gives an HMBC or a COSY peak, as counted in 128 measured sets."""

import numpy as np
from numba import njit

METHYL, METHYLENE, METHINE, UNSATURATED, HYDROXYL, AMINE = range(6)
HMBC_SHOWN = np.array(
    [
        [0.0, 0.92, 0.91, 0.02],
        [0.0, 0.64, 0.63, 0.02],
        [0.0, 0.47, 0.39, 0.01],
        [0.0, 0.34, 0.85, 0.06],
        [0.0, 0.20, 0.20, 0.01],
        [0.0, 0.19, 0.08, 0.01],
    ]
)
"""By the kind of proton, and the bonds from its atom to the carbon: 2J, 3J and 4J follow 1J."""
COSY_SHOWN = np.array([0.5, 0.82, 0.09, 0.005])
"""By the bonds between the protons' atoms: geminal, 3J, 4J and 5J."""


@njit(cache=True, nogil=True)
def proton_kind(element: int, hydrogens: int, carbon_shift: float) -> int:
    if element != 6:
        return HYDROXYL if element == 8 else AMINE
    if hydrogens > 1:
        return METHYLENE if hydrogens == 2 else METHYL
    return UNSATURATED if carbon_shift > 100 else METHINE


@njit(cache=True, nogil=True)
def chance_shown(usual: float, coverage: float) -> float:
    """In a spectrum that shows more than most (`coverage` above 1), or less."""
    return coverage * usual if coverage < 1 else 1 - (1 - usual) ** (coverage**1.5)
