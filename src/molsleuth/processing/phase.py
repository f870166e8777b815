"""Automatic phase correction.

nmrglue's own minimises the entropy or the negative parts of the spectrum, so it cannot phase a
DEPT or an edited HSQC, whose signals point both ways.
"""

import numpy as np
from scipy import ndimage

from molsleuth.processing.spectra import Complex, Floats

# A probe that rings costs a wide 13C spectrum up to three points, each of them one whole turn.
_SLOPES = np.radians(np.arange(-1080.0, 1081.0))


def phase_line(position: Floats, votes: Complex, multiple: int = 2) -> tuple[float, float]:
    """The phase at position 0, and its rise up to position 1, in radians.

    A vote's length is its weight, and its angle is a `multiple` of a signal's phase: 2 lets
    signals point either way.
    """
    agreement = np.exp(-1j * multiple * np.outer(_SLOPES, position)) @ votes
    # A few signals fit many slopes, of which the gentlest is the likeliest.
    best = np.argmax(np.abs(agreement) * (1 - 0.003 * multiple * np.abs(_SLOPES)))
    return float(np.angle(agreement[best]) / multiple), float(_SLOPES[best])


def phased(spectrum: Complex, hz_per_point: float, is_edited: bool = False) -> Floats:
    """The absorption spectrum, from a straight line fitted to the phases of its signals."""
    from nmrglue import proc_base

    regions = _signal_regions(spectrum, hz_per_point)
    if not regions:
        return spectrum.real
    position, area, step = np.array([_measured(spectrum, *region) for region in regions]).T
    position, weight = position.real, np.sqrt(np.abs(area))
    multiple = 2 if is_edited else 1
    offset, slope = phase_line(position, weight * np.exp(1j * multiple * np.angle(area)), multiple)
    if weight @ np.cos(np.angle(area) - offset - slope * position) < 0:
        offset += np.pi
    # Beside a signal there is only dispersion, so in phase the baseline is level across it.
    # That is the finer measure, but only tall signals raise a step above the noise.
    noise = float(np.median(np.abs(np.diff(spectrum[::4]))))
    error = np.angle(-((step * np.exp(-1j * (offset + slope * position))) ** 2)) / 2
    precision = (np.abs(error) < 0.4) / np.hypot(
        noise / np.abs(step).clip(1e-300), 0.01 * np.sqrt(np.abs(area).max() / np.abs(area))
    )
    # The last rows hold the line to the first estimate, within 3 degrees and 10 of slope.
    centre = np.average(position, weights=weight)
    design = np.r_[np.c_[precision, precision * (position - centre)], [[1 / 0.05, 0], [0, 1 / 0.2]]]
    shift, tilt = np.linalg.lstsq(design, np.r_[precision * error, 0, 0])[0]
    p0, p1 = np.degrees([offset + shift - tilt * centre, slope + tilt])
    return proc_base.ps(spectrum, -p0, -p1).real


def _signal_regions(spectrum: Complex, hz_per_point: float) -> list[tuple[slice, int]]:
    """The strongest signals, each with a margin, and how many points at its ends are baseline."""
    # A slope over about 1 Hz ignores the baseline and the long tails of dispersion.
    lag = int(np.clip(1 / hz_per_point, 1, 64))
    slope = np.abs(np.roll(spectrum, lag) - np.roll(spectrum, -lag))
    slope[:lag] = slope[-lag:] = 0
    is_signal = slope > max(5 * np.median(slope), 0.004 * slope.max())
    margin = int(np.clip(15 / hz_per_point, 4, max(len(spectrum) // 200, 4)))
    # Neighbours lie on each other's tails, and can only be measured together.
    joined = ndimage.maximum_filter1d(is_signal, 6 * margin + 1)
    labels, _ = ndimage.label(ndimage.minimum_filter1d(joined, 4 * margin + 1))
    regions = [r for (r,) in ndimage.find_objects(labels) if r.start > 0 and r.stop < len(spectrum)]
    regions.sort(key=lambda region: -slope[region].max())
    return [(region, margin // 2) for region in regions[:60]]


def _measured(spectrum: Complex, region: slice, edge: int) -> tuple[float, complex, complex]:
    """A signal's position from 0 to 1, its complex area, and the step in the baseline across it."""
    part = spectrum[region]
    before, after = part[:edge].mean(), part[-edge:].mean()
    # Dispersion is odd about a line, so it sums to nothing, as does the baseline once removed.
    part = part - (before + after) / 2
    middle = np.average(np.arange(len(part)), weights=np.abs(part) ** 2 + 1e-300)
    return (region.start + middle) / len(spectrum), part.sum(), after - before


def with_imaginary_part(real: Floats) -> Complex:
    """The complex spectrum that has this real part, by the Hilbert transform."""
    from nmrglue import proc_base

    # Padding keeps the tails at one end from wrapping round to the other.
    padded = proc_base.zf_double(real - np.median(real), 1)
    return proc_base.ht(padded, len(padded))[: len(real)].conj()
