"""Areas, to whole numbers of protons."""

import numpy as np

from molsleuth.processing.spectra import Floats

IMPURITY_PROTONS = 0.35
_COUNTS = np.arange(1, 121)
# How often a signal holds each number of protons, in molecules without symmetry and with it.
# Larger numbers are overlapping regions.
_PRIORS = np.c_[
    np.r_[0.48, 0.20, 0.19, 0.02, 0.015, 0.015, 0.006, 0.006, 0.015, 0.4 / _COUNTS[9:] ** 2],
    np.r_[0.15, 0.45, 0.10, 0.12, 0.015, 0.08, 0.004, 0.015, 0.02, 0.4 / _COUNTS[9:] ** 2],
]
_SCATTER = 0.06


def area_of_one_proton(areas: Floats) -> float | None:
    """The unit that makes the areas whole numbers, or None if there is no telling.

    Areas are only ratios, so for a symmetric molecule the true counts may be a multiple.
    """
    areas = np.sort(areas[areas > 0])[::-1][:80]
    if len(areas) < 2:
        return None
    units = areas[0] / np.geomspace(0.8, 100, 700)
    protons = areas / units[:, None]
    # The density of log(area): near a whole number, a small impurity, or (rarely) anything.
    misfit = np.log(protons[..., None] / _COUNTS) / _SCATTER
    whole = np.exp(-0.5 * misfit**2) @ _PRIORS / (_SCATTER * np.sqrt(2 * np.pi))
    stray = np.select([protons < 0.15, protons < 0.3, protons < 1], [0.1, 0.04, 0.012], 0.025)
    # Weights keep a crowd of small impurities from setting the unit.
    weights = np.minimum(areas / (0.15 * areas[:3].mean()), 1)
    fit = (weights @ np.log(whole + stray[..., None])).max(axis=1)
    # A smaller unit fits anything better, so each halving has to earn its place.
    fit += 0.4 * np.log(units)
    unit = float(units[fit.argmax()])
    # A close rival that is not a mere multiple, such as 3:2 beside 2:1, leaves the counts open.
    multiple = unit / units
    is_rival = abs(np.log(multiple / np.maximum(multiple.round(), 1))) > 0.2
    if (fit[is_rival] > fit.max() - 0.5).any():
        return None
    # Any large area is near a whole number, so only the small ones put the unit to the test.
    telling = [area / unit for area in areas if IMPURITY_PROTONS < area / unit < 4.5]
    counted = sum(count(protons) is not None for protons in telling)
    signals = (areas > IMPURITY_PROTONS * unit).sum()
    return unit if signals >= 2 and counted >= max(1, 0.75 * len(telling)) else None


def count(protons: float) -> int | None:
    """The whole number that an integral stands for, if it is near one."""
    nearest = round(protons)
    return nearest if nearest >= 1 and abs(protons - nearest) <= 0.2 + 0.05 * nearest else None
