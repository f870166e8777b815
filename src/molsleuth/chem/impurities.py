"""The 1H signals of common residual solvents and greases, in each deuterated solvent.

Shifts follow the tables of Gottlieb, Kotlyar and Nudelman (1997) and of Fulmer et al. (2010).
"""

from typing import NamedTuple

from molsleuth.chem.solvents import Solvent

SILICONE, ALKANES = "silicone grease", "hydrocarbon grease"


class Signal(NamedTuple):
    ppm: float
    multiplicity: str
    protons: int


_COLUMNS = ("CDCl3", "acetone-d6", "DMSO-d6", "C6D6", "CD3CN", "CD3OD", "D2O", "CD2Cl2")
_ROWS: list[tuple[str, str, int, tuple[float | None, ...]]] = [
    ("ethyl acetate", "q", 2, (4.12, 4.05, 4.03, 3.89, 4.06, 4.09, 4.14, 4.08)),
    ("ethyl acetate", "s", 3, (2.05, 1.97, 1.99, 1.65, 1.97, 2.01, 2.07, 2.00)),
    ("ethyl acetate", "t", 3, (1.26, 1.20, 1.17, 0.92, 1.20, 1.24, 1.24, 1.23)),
    ("diethyl ether", "q", 4, (3.48, 3.41, 3.38, 3.26, 3.42, 3.49, 3.56, 3.43)),
    ("diethyl ether", "t", 6, (1.21, 1.11, 1.09, 1.11, 1.12, 1.18, 1.17, 1.15)),
    ("ethanol", "m", 2, (3.72, 3.57, 3.44, 3.34, 3.54, 3.60, 3.65, 3.66)),
    ("ethanol", "t", 3, (1.25, 1.12, 1.06, 0.96, 1.12, 1.19, 1.17, 1.19)),
    ("THF", "m", 4, (3.76, 3.63, 3.60, 3.57, 3.64, 3.71, 3.74, 3.69)),
    ("THF", "m", 4, (1.85, 1.79, 1.76, 1.40, 1.80, 1.87, 1.88, 1.82)),
    ("DMF", "s", 1, (8.02, 7.96, 7.95, 7.63, 7.92, 7.97, 7.92, 7.96)),
    ("DMF", "s", 3, (2.96, 2.94, 2.89, 2.36, 2.89, 2.99, 3.01, 2.91)),
    ("DMF", "s", 3, (2.88, 2.78, 2.73, 1.86, 2.77, 2.86, 2.85, 2.82)),
    ("acetone", "s", 6, (2.17, 2.09, 2.09, 1.55, 2.08, 2.15, 2.22, 2.12)),
    ("dichloromethane", "s", 2, (5.30, 5.63, 5.76, 4.27, 5.44, 5.49, None, None)),
    ("chloroform", "s", 1, (None, 8.02, 8.32, 6.15, 7.58, 7.90, None, 7.32)),
    ("methanol", "s", 3, (3.49, 3.31, 3.16, 3.07, 3.28, 3.34, 3.34, 3.42)),
    ("acetic acid", "s", 3, (2.10, 1.96, 1.91, 1.52, 1.96, 1.99, 2.08, 2.06)),
    ("DMSO", "s", 6, (2.62, 2.52, 2.54, 1.68, 2.50, 2.65, 2.71, 2.55)),
    ("dioxane", "s", 8, (3.71, 3.59, 3.57, 3.35, 3.60, 3.66, 3.75, 3.65)),
    (ALKANES, "br s", 2, (1.25, 1.29, 1.24, 1.32, 1.27, 1.29, None, 1.27)),
    (SILICONE, "br s", 6, (0.07, 0.13, -0.06, 0.29, 0.08, 0.10, None, 0.09)),
]


def impurities_in(solvent: Solvent | None) -> dict[str, list[Signal]]:
    """The signals of each impurity. A solvent that has no column is taken to be like CDCl3."""
    column = _COLUMNS.index(solvent.name) if solvent and solvent.name in _COLUMNS else 0
    found: dict[str, list[Signal]] = {}
    for name, multiplicity, protons, shifts in _ROWS:
        if (ppm := shifts[column]) is not None:
            found.setdefault(name, []).append(Signal(ppm, multiplicity, protons))
    return found
