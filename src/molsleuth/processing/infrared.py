"""An IR curve in any units, to absorbance against wavenumber."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from molsleuth.errors import InputError
from molsleuth.processing.spectra import Floats

KEPT_CM = (380.0, 4100.0)
MAX_POINTS = 16_000
# Under 0.1% transmittance a spectrometer records only noise.
_DARKEST = 1e-3
_ABSORBANCE = r"abso|\babs\b|^a$|log|kubelka|mol|optical density|extinction|\batr\b"
_TRANSMITTANCE = r"trans|refle|%|^[tr]$"
WANTED = "give a mid-infrared or NMR spectrum"
RATIO = "export the sample's absorbance or transmittance spectrum"


def to_wavenumbers(x: Floats, unit: str | None, notes: list[str]) -> Floats:
    """An axis in cm-1, micrometres or nanometres, in cm-1."""
    name = (unit or "").lower()
    low, high = x.min(), x.max()
    if re.search(r"cm|wavenumber", name):
        return x
    if re.search(r"nano|\bnm\b", name):
        if high < 2700 or low <= 0:
            raise InputError(f"{low:g} to {high:g} nm is UV, visible or near-infrared; {WANTED}")
        notes.append("Nanometres were converted to cm-1.")
        return 1e7 / x
    if re.search(r"\b(s|sec|seconds?|min|minutes?|hz|ppm|ev|points?|degrees?)\b", name):
        raise InputError(f"the x axis is in {unit}, not cm-1 or micrometres; {WANTED}")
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


def refuse_raman(wavenumber: Floats, y: Floats, unit: str | None) -> None:
    """Raman software often leaves its format's default units, which are IR's.

    Its spectra are counts, and start and end lower than an IR spectrometer's.
    """
    starts_low, ends_low = wavenumber.min() < 300, wavenumber.max() < 3500
    top, is_ratio = y.max(), bool(re.search(_TRANSMITTANCE, (unit or "").lower().strip()))
    if top > 150 and not is_ratio and (starts_low or ends_low) and not re.search("mol", unit or ""):
        raise InputError(f"no absorbance reaches {top:.0f}, so this looks like Raman; {WANTED}")
    is_absorbance = top < 10 and re.search(_ABSORBANCE, (unit or "").lower().strip())
    if starts_low and ends_low and wavenumber.max() > 800 and not (is_ratio or is_absorbance):
        raise InputError(
            f"an intensity from {wavenumber.min():.0f} to {wavenumber.max():.0f} cm-1 looks like "
            "Raman; if it is IR, label it 'absorbance' or 'transmittance'"
        )


def mid_infrared(wavenumber: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The mid-infrared part, in rising order, averaged down if it is needlessly fine."""
    low, high = wavenumber.min(), wavenumber.max()
    if low < -50:
        raise InputError(f"negative wavenumbers mark a Raman spectrum; {WANTED}")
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


def to_absorbance(wavenumber: Floats, y: Floats, unit: str | None, notes: list[str]) -> Floats:
    if np.ptp(y) == 0:
        raise InputError(f"the IR spectrum is flat; {RATIO}")
    name = (unit or "").lower().strip()
    direction = _band_direction(wavenumber, y)
    top = np.percentile(y, 98)
    if re.search(_ABSORBANCE, name):
        full_scale = 100.0 if top > 2 else 1.0
        if direction > -0.7 or not 0.5 * full_scale < np.median(y) <= top < 1.2 * full_scale:
            return y
        kind = "percent transmittance" if top > 2 else "transmittance"
        notes.append(f"The IR values are labelled absorbance, but are {kind}.")
    elif re.search(_TRANSMITTANCE, name):
        if direction > 0.7 and np.median(y) < 0.15 * top and _likeness(wavenumber, y) > 0.55:
            notes.append(f"The IR values are labelled {unit}, but the bands point up: absorbance.")
            return y
    elif _is_single_beam(wavenumber, y):
        raise InputError(f"this looks like a background or single-beam spectrum; {RATIO}")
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
        raise InputError(f"the transmittance is not above zero; {RATIO}")
    full_scale = 1.0 if top <= 2 else 100.0 if top <= 200 else top
    kind = "reflectance" if "refle" in name else "transmittance"
    notes.append(
        f"The {'percent ' if full_scale == 100 else ''}{kind} was converted to absorbance."
    )
    return -np.log10(np.maximum(y / full_scale, _DARKEST))


def _is_single_beam(wavenumber: Floats, y: Floats) -> bool:
    """Whether the curve is the source's dome, dying away at both ends, with CO2's dip in it."""
    low_end, high_end, carbon_dioxide, beside = (
        y[(low <= wavenumber) & (wavenumber <= high)]
        for low, high in ((0, wavenumber[0] + 60), (3800, 4100), (2330, 2370), (2410, 2500))
    )
    if not (len(high_end) and len(carbon_dioxide) and len(beside)) or np.median(y) < 0.2 * y.max():
        return False
    is_dome = max(low_end.max(), high_end.max()) < 0.5 * y.max()
    return bool(is_dome and carbon_dioxide.min() < 0.9 * beside.min())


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
