"""What every IR format hands over: a curve, and the words that describe it."""

import re

import numpy as np
from numpy.typing import ArrayLike

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, Phase
from molsleuth.processing.infrared import mid_infrared, refuse_raman, to_absorbance, to_wavenumbers
from molsleuth.readers.contents import Contents, StoredSpectrum
from molsleuth.readers.others import refuse_other_technique

# The first match counts, as in "solid, ATR" and "solution, liquid cell".
_PHASES: dict[Phase, str] = {
    "atr": r"(?<![a-z])[uh]?atr(?![a-z])|attenuated total|golden gate|miracle|\bitr\b|\bitx\b",
    "gas": r"\bgas|vapou?r|\bgc[-/ ]?(ft)?ir",
    "solution": r"solution|\bccl4|\bcs2\b|\bchcl3",
    "solid": r"solid|pellet|nujol|\bmull|powder|^(?!.*(liquid|neat|film)).*(kbr|\bdis[ck]\b)",
    "liquid": r"liquid|neat|film|melt",
}


def ir_contents(
    x: ArrayLike,
    y: ArrayLike,
    *,
    x_unit: str | None,
    y_unit: str | None,
    phase: Phase | None,
    spectra_in_file: int = 1,
) -> Contents:
    """Convert a curve. Units are free text; where they say nothing, the data decide."""
    refuse_other_technique(f"{x_unit or ''} {y_unit or ''}")
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if x.ndim != 1 or x.shape != y.shape:
        raise InputError("the IR spectrum's x and y values do not pair up; export it again")
    points = len(x)
    # Blanked regions are stored as NaN or as a huge number.
    x, y = x[np.abs(x) < 1e30], y[np.abs(x) < 1e30]
    usable = np.abs(y) < 1e30
    if usable.sum() < 20:
        raise InputError("the IR spectrum has under 20 points; export all of it")
    notes = [f"The first of {spectra_in_file} IR spectra was read."] if spectra_in_file > 1 else []
    axis = to_wavenumbers(x, x_unit, notes)
    refuse_raman(axis[usable], y[usable], y_unit)
    wavenumber, y = mid_infrared(axis[usable], y[usable])
    absorbance = to_absorbance(wavenumber, y, y_unit, notes)
    curve = {"wavenumber": wavenumber.tolist(), "absorbance": absorbance.tolist(), "phase": phase}
    return Contents(
        Evidence.from_query({"ir": curve, "notes": notes}),
        (StoredSpectrum("ir", points, float(axis.min()), float(axis.max())),),
    )


def phase_named(description: str) -> Phase | None:
    """The phase that a description of the sample or of the accessory implies."""
    text = description[:500].lower()
    return next((phase for phase, pattern in _PHASES.items() if re.search(pattern, text)), None)
