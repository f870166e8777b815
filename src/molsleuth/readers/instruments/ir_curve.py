"""What every IR format hands over: a curve, and the words that describe it."""

import re

import numpy as np
from numpy.typing import ArrayLike

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, Phase
from molsleuth.processing.infrared import RATIO, WANTED, mid_infrared, to_absorbance, to_wavenumbers
from molsleuth.readers.contents import Contents, StoredSpectrum

_OTHER_TECHNIQUES = {
    r"raman": f"this is a Raman spectrum; {WANTED}",
    r"\buv|ultraviolet|visible|fluoresc": f"this is a UV or visible spectrum; {WANTED}",
    r"m/z|\bmass|abundance": "this is a mass spectrum; give the ion's m/z with --mz instead",
    r"interferogram|igram|volt|retardation": f"this is an interferogram; {RATIO}",
    r"emission": f"this is an emission spectrum; {RATIO}",
    r"single.?(beam|channel)|background": f"this is a background or single-beam spectrum; {RATIO}",
}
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
    wavenumber, y = mid_infrared(axis[usable], y[usable])
    absorbance = to_absorbance(wavenumber, y, y_unit, notes)
    curve = {"wavenumber": wavenumber.tolist(), "absorbance": absorbance.tolist(), "phase": phase}
    return Contents(
        Evidence.from_query({"ir": curve, "notes": notes}),
        (StoredSpectrum("ir", points, float(axis.min()), float(axis.max())),),
    )


def refuse_other_technique(description: str) -> None:
    """Raise if a data type or unit belongs to a measurement that cannot identify a molecule."""
    for pattern, message in _OTHER_TECHNIQUES.items():
        if re.search(pattern, description.lower()):
            raise InputError(message)


def phase_named(description: str) -> Phase | None:
    """The phase that a description of the sample or of the accessory implies."""
    text = description[:500].lower()
    return next((phase for phase, pattern in _PHASES.items() if re.search(pattern, text)), None)
