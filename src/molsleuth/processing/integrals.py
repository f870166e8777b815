"""Areas, to numbers of protons."""

import numpy as np
from numpy.typing import NDArray

from molsleuth.processing.spectra import Floats

# Between a third and a half, either of which is a real signal if the scale is a multiple too low.
IMPURITY_PROTONS = 0.42
# The scatter of routine integrals, which are recorded before the protons have fully relaxed.
RELATIVE_ERROR = 0.06
_COUNTS = np.arange(1, 121)
# Rough shares of signals with each number of protons, in molecules without symmetry and with it.
# Larger numbers are overlapping regions.
_PRIORS = np.c_[
    np.r_[0.48, 0.20, 0.19, 0.02, 0.015, 0.015, 0.006, 0.006, 0.015, 0.4 / _COUNTS[9:] ** 2],
    np.r_[0.15, 0.45, 0.10, 0.12, 0.015, 0.08, 0.004, 0.015, 0.02, 0.4 / _COUNTS[9:] ** 2],
]
_METHYL_PRIOR = np.where(_COUNTS % 3 == 0, 5.5 / _COUNTS**2, 0)[:, None]


def area_of_one_proton(areas: Floats, methyl_chances: Floats) -> float:
    """The unit that brings the areas nearest to likely whole numbers.

    `methyl_chances` is the probability, from its shift and shape, that each signal is of methyls.
    Areas are only ratios, so the true counts may be a multiple.
    """
    largest: NDArray[np.intp] = np.argsort(-areas)[:60]
    areas, methyl = areas[largest], methyl_chances[largest, None]
    units = areas[0] / np.geomspace(0.8, 100, 500)
    protons = areas / units[:, None]
    # The density of log(area): near a whole number, a small impurity, or (rarely) anything.
    misfit = np.log(protons[..., None] / _COUNTS) / RELATIVE_ERROR
    nearness = np.exp(-0.5 * misfit**2) / (RELATIVE_ERROR * np.sqrt(2 * np.pi))
    whole = (1 - methyl) * (nearness @ _PRIORS) + methyl * (nearness @ _METHYL_PRIOR)
    stray = np.select([protons < 0.15, protons < 0.3, protons < 1], [0.1, 0.04, 0.012], 0.025)
    stray[:, areas > 0.12 * areas[0]] = stray[:, areas > 0.12 * areas[0]].clip(max=0.015)
    # Weights keep a crowd of small impurities from setting the unit.
    weights = np.minimum(areas / (0.15 * areas[:3].mean()), 1)
    fit = (weights @ np.log(whole + stray[..., None]) + np.log([0.75, 0.25])).max(axis=1)
    # A smaller unit fits anything better, so each halving has to earn its place.
    return float(units[(fit + 0.4 * np.log(units)).argmax()])


def is_whole(protons: float) -> bool:
    nearest = round(protons)
    return nearest >= 1 and abs(protons - nearest) <= 0.08 + RELATIVE_ERROR * nearest
