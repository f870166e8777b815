"""IR, as a whole spectrum or as a list of bands."""

from typing import Any

import numpy as np

from molsleuth.models.ir_grid import CENTRES_CM, MEDIA, as_absorbance
from molsleuth.techniques.infrared.match import IrMatch
from molsleuth.techniques.simulation import Simulation

MATCH = IrMatch
_WAVENUMBERS = np.arange(444, 3797, 4)


def simulate(simulation: Simulation) -> dict[str, Any]:
    root = simulation.predictors.ir_spectra(simulation.graph)[0, MEDIA.index(simulation.phase)]
    absorbance = np.interp(_WAVENUMBERS, CENTRES_CM, as_absorbance(root)).round(4).tolist()
    return {
        "wavenumber": _WAVENUMBERS.tolist(),
        "absorbance": absorbance,
        "phase": simulation.phase,
    }
