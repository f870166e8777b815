"""A Bruker 1D FID, to a phased spectrum."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from molsleuth.readers.instruments import spectra
from molsleuth.readers.instruments.binary import damaged, numbers
from molsleuth.readers.instruments.ir_curve import Floats
from molsleuth.readers.instruments.records import Block

Complex = NDArray[np.complex128]

_BROADENING_HZ = {"1H": 0.3, "13C": 1.5}
_EXPORT = "process it in TopSpin with efp and apk, and give the folder again"
_MAX_FID_VALUES = 2**21


def bruker_spectrum(
    data: bytes, acqus: Block, zero_mhz: float, nucleus: str
) -> tuple[Floats, Floats]:
    """The ppm axis and the real spectrum. `zero_mhz` is the frequency of 0 ppm, if known."""
    count = int(acqus.number("$TD")) // 2 * 2
    # Modes 0 and 2 sample one channel at a time, so their points are not complex pairs.
    if acqus.number("$AQMOD", 3) not in (1, 3) or count > _MAX_FID_VALUES:
        raise spectra.raw_data(_EXPORT)
    order = ">" if acqus.number("$BYTORDA", 0) else "<"
    values = numbers(order + ("f8" if acqus.number("$DTYPA", 0) == 2 else "i4"), data, 0, count)
    width_hz, carrier_mhz, base_mhz = (acqus.number(name) for name in ("$SWH", "$SFO1", "$BF1"))
    if not (count >= 512 and 10 < width_hz < 1e7 and base_mhz > 1 and np.abs(values).max() < 1e100):
        raise damaged("its FID or its spectral width is impossible")
    if abs(zero_mhz / base_mhz - 1) > 2e-5:
        zero_mhz = base_mhz
    hz, spectrum = transform(
        values[::2] + 1j * values[1::2], width_hz, _group_delay(acqus), _BROADENING_HZ[nucleus]
    )
    ppm = (hz + (carrier_mhz - zero_mhz) * 1e6) / zero_mhz
    return ppm, phased(spectrum, width_hz / len(hz))


def _group_delay(acqus: Block) -> float:
    """How many points the digital filter holds the signal back."""
    delay, firmware = acqus.number("$GRPDLY", -1), acqus.number("$DSPFVS", 0)
    if 0 < delay < 1000:
        return delay
    if acqus.number("$DIGMOD", 1) == 0 or acqus.number("$DECIM", 1) <= 1:
        return 0.0
    # Consoles before 2005 do not record it. The import is slow, and only they need it.
    from nmrglue.fileio.bruker import bruker_dsp_table

    known = bruker_dsp_table.get(firmware, {}).get(acqus.number("$DECIM"))
    if known is None:
        raise spectra.raw_data(_EXPORT)
    return float(known)


def transform(
    fid: Complex, width_hz: float, delay: float, broadening_hz: float
) -> tuple[Floats, Complex]:
    """Offsets from the carrier in Hz, and the complex spectrum."""
    seconds = np.abs(np.arange(len(fid)) - delay) / width_hz
    # The taper spares the lines of a FID that has not died away the ripples of a sudden end.
    taper = np.sin(np.pi / 2 * np.minimum(np.linspace(2, 0, len(fid)), 1))
    weighted = fid * np.exp(-np.pi * broadening_hz * seconds) * taper
    if delay == 0:
        weighted[0] /= 2
    size = 2 ** int(np.ceil(np.log2(2 * len(fid))))
    cycles = np.fft.fftshift(np.fft.fftfreq(size))
    spectrum = np.fft.fftshift(np.fft.fft(weighted, size))
    return cycles * width_hz, spectrum * np.exp(2j * np.pi * delay * cycles)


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
    # Padding keeps the tails at one end from wrapping round to the other.
    size = 2 ** int(np.ceil(np.log2(2 * len(real))))
    signal = np.fft.ifft(real - np.median(real), size)
    signal[1 : size // 2] *= 2
    signal[size // 2 + 1 :] = 0
    return np.fft.fft(signal)[: len(real)]
