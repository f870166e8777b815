"""Turn the lines that software picked, one by one, into signals."""

from molsleuth.chem.solvents import SOLVENTS
from molsleuth.cleanup.edits import AnyPeak, changed, without
from molsleuth.evidence import CrossPeak, Evidence, ProtonPeak

_C13_RANGE_PPM = (-25.0, 230.0)
# Neighbouring lines of a multiplet are seldom more than 10 Hz apart, which is this at 400 MHz.
_GAP_PPM = 0.025
_TALL_STRANGERS_PPM = [0.0, *(ppm for s in SOLVENTS[:3] for ppm in s.h1_ppm + s.water_ppm)]


def remove_noise(evidence: Evidence) -> Evidence:
    """Drop picked lines that are far too low to be the compound's, or far off the 13C scale."""
    doomed: list[AnyPeak] = []
    # A quaternary carbon can be a twentieth of the tall lines, but a DEPT has none.
    for peaks, fraction in ((evidence.c13, 0.02), (evidence.dept, 0.1)):
        lines = [peak for peak in peaks if peak.height is not None]
        # The second tallest, because one tert-butyl or a solvent line would set the bar too high.
        heights = sorted(abs(peak.height or 0) for peak in lines)[-2:]
        for peak in lines:
            in_range = _C13_RANGE_PPM[0] < peak.shift < _C13_RANGE_PPM[1]
            is_faint = abs(peak.height or 0) < fraction * heights[0]
            if (is_faint and not peak.couplings_hz) or not in_range:
                doomed.append(peak)
    protons = [peak for peak in evidence.h1 if _is_line(peak)]
    own = [p for p in protons if all(abs(p.shift - ppm) > 0.04 for ppm in _TALL_STRANGERS_PPM)]
    tallest = max((peak.height or 0 for peak in own), default=0)
    doomed += [peak for peak in protons if (peak.height or 0) < 0.015 * tallest]
    return without(evidence, doomed, "noise")


def group_multiplets(evidence: Evidence) -> Evidence:
    """Join the lines of a 1H multiplet, and the maxima of a cross peak that was picked twice."""
    lines = sorted(filter(_is_line, evidence.h1), key=lambda peak: -peak.shift)
    groups: list[list[ProtonPeak]] = []
    for line in lines:
        if groups and groups[-1][-1].shift - line.shift <= _GAP_PPM:
            groups[-1].append(line)
        else:
            groups.append([line])
    if len(groups) < len(lines):
        h1 = [peak for peak in evidence.h1 if not _is_line(peak)] + list(map(_signal, groups))
        note = f"{len(lines)} picked 1H lines were grouped into {len(groups)} signals."
        evidence = changed(evidence, note, h1=tuple(h1))
    kept: list[CrossPeak] = []
    twins: list[AnyPeak] = []
    for peak in sorted((p for p in evidence.hsqc if p.height), key=lambda p: -abs(p.height or 0)):
        is_twin = any(
            abs(peak.c - other.c) < 0.03 and abs(peak.h - other.h) < _GAP_PPM for other in kept
        )
        (twins if is_twin else kept).append(peak)
    return without(evidence, twins, "a second maximum of one cross peak")


def _is_line(peak: ProtonPeak) -> bool:
    return peak.height is not None and not (peak.n or peak.multiplicity or peak.width)


def _signal(lines: list[ProtonPeak]) -> ProtonPeak:
    if len(lines) == 1:
        return lines[0]
    high, low = lines[0].shift, lines[-1].shift
    return ProtonPeak(shift=round((high + low) / 2, 4), width=round(high - low, 4))
