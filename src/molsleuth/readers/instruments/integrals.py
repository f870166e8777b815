"""Areas, to whole numbers of protons."""

import numpy as np

from molsleuth.readers.instruments.ir_curve import Floats

IMPURITY_PROTONS = 0.35
_COUNTS = np.arange(1, 121)
# How often a signal holds each number of protons; larger ones are overlapping regions.
_PRIOR = np.r_[0.40, 0.25, 0.17, 0.04, 0.02, 0.03, 0.01, 0.01, 0.015, 0.5 / _COUNTS[9:] ** 2]
_SCATTER = 0.07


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
    whole = np.exp(-0.5 * misfit**2) @ _PRIOR / (_SCATTER * np.sqrt(2 * np.pi))
    stray = np.where(protons < 0.15, 0.1, np.where(protons < 1, 0.04, 0.01))
    # Weights keep a crowd of small impurities from setting the unit.
    weights = np.minimum(areas / (0.15 * areas[:3].mean()), 1)
    unit = float(units[np.argmax(np.log(whole + stray) @ weights)])
    # Any large area is near a whole number, so only the small ones put the unit to the test.
    telling = [area / unit for area in areas if IMPURITY_PROTONS < area / unit < 4.5]
    counted = sum(count(protons) is not None for protons in telling)
    signals = (areas > IMPURITY_PROTONS * unit).sum()
    return unit if signals >= 2 and counted >= max(1, 0.7 * len(telling)) else None


def count(protons: float) -> int | None:
    """The whole number that an integral stands for, if it is near one."""
    nearest = round(protons)
    return nearest if nearest >= 1 and abs(protons - nearest) <= 0.2 + 0.05 * nearest else None
