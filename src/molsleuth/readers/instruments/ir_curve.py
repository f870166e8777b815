"""An IR curve in any units, to absorbance against wavenumber."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, Phase
from molsleuth.readers.contents import Contents, StoredSpectrum

Floats = NDArray[np.float64]

KEPT_CM = (380.0, 4100.0)
MAX_POINTS = 16_000
# Under 0.1% transmittance a spectrometer records only noise.
_DARKEST = 1e-3
_WANTED = "give a mid-infrared or NMR spectrum"
_RATIO = "export the sample's absorbance or transmittance spectrum"

_OTHER_TECHNIQUES = {
    r"raman": f"this is a Raman spectrum; {_WANTED}",
    r"\buv|ultraviolet|visible|fluoresc": f"this is a UV or visible spectrum; {_WANTED}",
    r"m/z|\bmass|abundance": "this is a mass spectrum; give the ion's m/z with --mz instead",
    r"interferogram|igram|volt|retardation": f"this is an interferogram; {_RATIO}",
    r"emission": f"this is an emission spectrum; {_RATIO}",
    r"single.?(beam|channel)|background": f"this is a background or single-beam spectrum; {_RATIO}",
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
    wavenumber, y = _mid_infrared(axis[usable], y[usable])
    absorbance = _to_absorbance(wavenumber, y, y_unit, notes)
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


def to_wavenumbers(x: Floats, unit: str | None, notes: list[str]) -> Floats:
    """An axis in cm-1, micrometres or nanometres, in cm-1."""
    name = (unit or "").lower()
    low, high = x.min(), x.max()
    if re.search(r"cm|wavenumber", name):
        return x
    if re.search(r"nano|\bnm\b", name):
        if high < 2700 or low <= 0:
            raise InputError(f"{low:g} to {high:g} nm is UV, visible or near-infrared; {_WANTED}")
        notes.append("Nanometres were converted to cm-1.")
        return 1e7 / x
    if re.search(r"\b(s|sec|seconds?|min|minutes?|hz|ppm|ev|points?|degrees?)\b", name):
        raise InputError(f"the x axis is in {unit}, not cm-1 or micrometres; {_WANTED}")
    if re.search(r"micro|\b[uµμ]m\b", name) or (low >= 1 and 5 <= high <= 60):
        if low < 1e-3:
            raise InputError("the wavelengths are not all positive; check the x axis")
        notes.append("Micrometres were converted to cm-1.")
        return 1e4 / x
    if low < 150 or not 1500 <= high <= 16_000:
        raise InputError(
            f"an x axis from {low:g} to {high:g} without a unit is not that of an IR spectrum "
            "(Raman and UV cannot be used); if it is IR, head the column 'cm-1' or 'um'"
        )
    return x


def _mid_infrared(wavenumber: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The mid-infrared part, in rising order, averaged down if it is needlessly fine."""
    low, high = wavenumber.min(), wavenumber.max()
    if low < -50:
        raise InputError(f"negative wavenumbers mark a Raman spectrum; {_WANTED}")
    kept = (wavenumber >= KEPT_CM[0]) & (wavenumber <= KEPT_CM[1])
    if min(high, 3200) - max(low, 600) < 400 or kept.sum() < 20:
        raise InputError(
            f"the spectrum covers {low:.0f} to {high:.0f} cm-1, too little of the mid-infrared; "
            "give one that covers about 650 to 4000 cm-1"
        )
    order = np.argsort(wavenumber[kept], kind="stable")
    wavenumber, y = wavenumber[kept][order], y[kept][order]
    run = -(-len(y) // MAX_POINTS)
    end = len(y) // run * run
    return wavenumber[:end].reshape(-1, run).mean(1), y[:end].reshape(-1, run).mean(1)


def _to_absorbance(wavenumber: Floats, y: Floats, unit: str | None, notes: list[str]) -> Floats:
    if np.ptp(y) == 0:
        raise InputError(f"the IR spectrum is flat; {_RATIO}")
    name = (unit or "").lower().strip()
    direction = _band_direction(wavenumber, y)
    top = np.percentile(y, 98)
    if re.search(r"abso|\babs\b|^a$|log|kubelka|mol|optical density|extinction|\batr\b", name):
        if direction > -0.7 or not 50 < np.median(y) <= top < 120:
            return y
        notes.append("The IR values are labelled absorbance, but are percent transmittance.")
    elif re.search(r"trans|refle|%|^[tr]$", name):
        if direction > 0.7 and np.median(y) < 0.15 * top and _likeness(wavenumber, y) > 0.55:
            notes.append(f"The IR values are labelled {unit}, but the bands point up: absorbance.")
            return y
    elif top > 150 or -0.15 < (likeness := _likeness(wavenumber, y)) < 0.25:
        raise InputError(
            "cannot tell whether the y values are absorbance or transmittance (Raman and single-"
            "beam spectra cannot be used); label them 'absorbance' or 'transmittance'"
        )
    elif likeness > 0:
        notes.append("The IR values have no unit; the bands point up, so they are absorbance.")
        return y
    else:
        notes.append("The IR values have no unit; the bands point down, so they are transmittance.")
    if top <= 0:
        raise InputError(f"the transmittance is not above zero; {_RATIO}")
    full_scale = 1.0 if top <= 2 else 100.0 if top <= 200 else top
    kind = "reflectance" if "refle" in name else "transmittance"
    notes.append(
        f"The {'percent ' if full_scale == 100 else ''}{kind} was converted to absorbance."
    )
    return -np.log10(np.maximum(y / full_scale, _DARKEST))


def _likeness(wavenumber: Floats, y: Floats) -> float:
    """From -1, if the curve looks like transmittance, to +1 if it looks like absorbance.

    The gaps between the bands of a very dark transmittance curve point up, like bands. But its
    logarithm looks better still, and it is lowest where organic compounds absorb.
    """
    signs = [_band_direction(wavenumber, y)]
    if y.max() > 0:
        signs.append(_band_direction(wavenumber, np.log10(np.maximum(y / y.max(), _DARKEST))))
    fingerprint, stretches, quiet = (
        y[(low < wavenumber) & (wavenumber < high)]
        for low, high in ((1000, 1650), (2830, 3100), (1850, 1950))
    )
    if min(len(fingerprint), len(quiet)) >= 5:
        busy, quiet = np.concatenate([fingerprint, stretches]), np.sort(quiet)
        ranks = np.searchsorted(quiet, busy, "left") + np.searchsorted(quiet, busy, "right")
        signs.append(ranks.mean() / len(quiet) - 1)
    return float(np.mean(signs))


def _band_direction(wavenumber: Floats, y: Floats) -> float:
    """From -1, if all bands point down from the baseline, to +1 if they all point up."""
    grid = np.linspace(max(wavenumber[0], 600), min(wavenumber[-1], 3800), 600)
    even = np.interp(grid, wavenumber, y)
    # A running median follows a sloping baseline, and the cubes let bands outweigh noise.
    bands = even - np.median(sliding_window_view(np.pad(even, 75, "reflect"), 151), axis=1)
    skew = float((bands**3).sum() / max((np.abs(bands) ** 3).sum(), 1e-300))
    # Broad, saturated bands hide their skew, but little absorbs from 1850 to 2650 cm-1.
    quiet = even[(grid > 1850) & (grid < 2650)]
    if len(quiet) < 20 or np.ptp(even) == 0:
        return skew
    return (skew + 1 - 2 * float((np.median(quiet) - even.min()) / np.ptp(even))) / 2
