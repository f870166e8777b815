"""The lines of a 13C spectrum, plain or edited."""

import numpy as np

from molsleuth.chem.solvents import find_solvent
from molsleuth.processing import picking
from molsleuth.processing.heights import typical_height
from molsleuth.processing.picking import Line
from molsleuth.processing.spectra import Floats, Trace

_RANGE_PPM = (-25.0, 245.0)
_BROADENINGS_HZ = (0.0, 1.5, 3.0, 6.0)
# A slowly relaxing quaternary carbon reaches about a tenth of a typical line.
_IMPURITY_FRACTION = 0.04
_FAINT_SIGNAL_TO_NOISE = 4.5
_SOLVENT_HALF_WIDTH_PPM = 1.5
_COMMON_SOLVENTS_PPM = (77.16, 39.52, 49.0)


def carbon_lines(trace: Trace) -> tuple[list[Line], float]:
    """The lines of either sign, and the height under which a line would be missed."""
    if trace.is_line_list:
        return [Line(*row) for row in zip(trace.ppm, trace.intensity, strict=True)], 0.0
    step_ppm = abs(trace.ppm[1] - trace.ppm[0])
    flat = picking.above_running_median(trace.intensity, round(3 / step_ppm))
    # Broadening lifts weak lines out of the noise but merges close ones: most lines wins.
    return max(
        (
            _lines(trace, picking.smoothed(flat, hz / trace.mhz / step_ppm))
            for hz in _BROADENINGS_HZ
        ),
        key=lambda found: len(sample_lines(trace, found[0])),
    )


def sample_lines(trace: Trace, lines: list[Line]) -> list[Line]:
    """The lines that are clear of the solvent and TMS, which distort any measure of the sample."""
    solvent = find_solvent(trace.experiment.solvent)
    shifts = (0.0, *(solvent.c13_ppm if solvent else _COMMON_SOLVENTS_PPM))
    return [
        line
        for line in lines
        if all(abs(line.ppm - shift) > _SOLVENT_HALF_WIDTH_PPM for shift in shifts)
    ]


def _lines(trace: Trace, intensity: Floats) -> tuple[list[Line], float]:
    noise = picking.noise_level(intensity)
    threshold = _FAINT_SIGNAL_TO_NOISE * noise
    lines = [
        Line(line.ppm, sign * line.height, line.index)
        for sign in (1, -1)
        for line in picking.pick_lines(trace.ppm, sign * intensity, noise, threshold, dip=0.25)
        if _RANGE_PPM[0] < line.ppm < _RANGE_PPM[1]
    ]
    lines = _without_side_lobes(trace, intensity, lines)
    typical = typical_height(np.array([x.height for x in sample_lines(trace, lines) or lines]))
    # Where even the typical line is faint, one a little fainter is likelier real than noise.
    if not 6 * noise < typical < 15 * noise:
        threshold = max(picking.MIN_SIGNAL_TO_NOISE * noise, _IMPURITY_FRACTION * typical)
    lines = [line for line in lines if abs(line.height) >= threshold]
    return sorted(lines, key=lambda line: -line.ppm), threshold


def _without_side_lobes(trace: Trace, intensity: Floats, lines: list[Line]) -> list[Line]:
    """Truncation, poor shims and a phase error all put small lobes beside a tall line."""
    hz_per_point = abs(trace.ppm[1] - trace.ppm[0]) * trace.mhz
    near = {sign: picking.tallest_within(sign * intensity, 6 / hz_per_point) for sign in (1, -1)}
    far = picking.tallest_within(np.abs(intensity), 50 / hz_per_point)
    # Decoupling adds sidebands, which show only beside a very tall line such as that of TMS.
    farthest = picking.tallest_within(np.abs(intensity), 1500 / hz_per_point)
    sidebands = np.where(np.abs(trace.ppm) < 10, 0.02, 0.002) * farthest
    return [
        line
        for line in lines
        for sign in [1 if line.height > 0 else -1]
        if abs(line.height) > 0.15 * near[sign][line.index]
        and abs(line.height) > 0.8 * near[-sign][line.index]
        and abs(line.height) > max(0.02 * far[line.index], sidebands[line.index])
    ]
