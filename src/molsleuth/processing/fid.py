"""A 1D FID, to a phased spectrum."""

import numpy as np
from scipy import ndimage

from molsleuth.processing.spectra import Complex, Floats

_BROADENING_HZ = {"1H": 0.3, "13C": 1.5}


def transform(fid: Complex, width_hz: float, delay: float, nucleus: str) -> tuple[Floats, Floats]:
    """Offsets from the carrier in Hz, and the absorption spectrum."""
    from nmrglue import proc_base

    # The taper spares the lines of a FID that has not died away the ripples of a sudden end.
    weighted = proc_base.tm(proc_base.em(fid, _BROADENING_HZ[nucleus] / width_hz), 0, len(fid) // 2)
    if delay == 0:
        weighted[0] /= 2
    spectrum = proc_base.fft(proc_base.zf_auto(proc_base.zf_double(weighted, 1)))
    hz = np.linspace(-width_hz / 2, width_hz / 2, len(spectrum), endpoint=False)
    return hz, phased(proc_base.ps(spectrum, p1=360 * delay), width_hz / len(hz))


def phased(spectrum: Complex, hz_per_point: float) -> Floats:
    """The absorption spectrum, from a straight line fitted to the phases of its signals."""
    position, area = _signal_areas(spectrum, hz_per_point)
    if len(area) == 0:
        return spectrum.real
    # Doubled angles let the signals of a DEPT or APT spectrum point either way.
    votes = np.sqrt(np.abs(area)) * np.exp(2j * np.angle(area))
    slopes = np.radians(np.arange(-360.0, 360.5, 0.5))
    agreement = np.exp(-2j * np.outer(slopes, position)) @ votes
    # A few signals fit many slopes, of which the gentlest is the likeliest.
    best = np.argmax(np.abs(agreement) * (1 - 0.002 * np.abs(slopes)))
    offset = np.angle(agreement[best]) / 2
    if (
        np.sqrt(np.abs(area)) * np.cos(np.angle(area) - offset - slopes[best] * position)
    ).sum() < 0:
        offset += np.pi
    everywhere = np.arange(len(spectrum)) / len(spectrum)
    return (spectrum * np.exp(-1j * (offset + slopes[best] * everywhere))).real


def _signal_areas(spectrum: Complex, hz_per_point: float) -> tuple[Floats, Complex]:
    """Each signal's position, from 0 to 1, and its complex area, whose angle is its phase."""
    # A slope over about 1 Hz ignores the baseline and the long tails of dispersion.
    lag = int(np.clip(1 / hz_per_point, 1, 64))
    slope = np.abs(np.roll(spectrum, lag) - np.roll(spectrum, -lag))
    is_signal = slope > max(5 * np.median(slope), 0.004 * slope.max())
    margin = int(np.clip(15 / hz_per_point, 4, len(spectrum) // 16))
    regions, _ = ndimage.label(ndimage.maximum_filter1d(is_signal, 2 * margin + 1))
    found = []
    for (region,) in ndimage.find_objects(regions):
        part = spectrum[region]
        if region.start == 0 or region.stop == len(spectrum):
            continue
        edge = max(margin // 2, 2)
        # Dispersion is odd about a line, so it sums to nothing, as does the baseline once removed.
        part = part - (part[:edge].mean() + part[-edge:].mean()) / 2
        found.append(((region.start + np.abs(part).argmax()) / len(spectrum), part.sum()))
    strongest = sorted(found, key=lambda signal: -abs(signal[1]))[:60]
    return np.array([at for at, _ in strongest]), np.array([area for _, area in strongest])


def with_imaginary_part(real: Floats) -> Complex:
    """The complex spectrum that has this real part, by the Hilbert transform."""
    from nmrglue import proc_base

    # Padding keeps the tails at one end from wrapping round to the other.
    padded = proc_base.zf_double(real - np.median(real), 1)
    return proc_base.ht(padded, len(padded))[: len(real)].conj()
