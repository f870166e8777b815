"""13C peaks, typed as C, CH, CH2 or CH3 by the DEPT and APT spectra beside them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from molsleuth.chem.solvents import find_solvent
from molsleuth.readers.instruments.carbon import carbon_lines, sample_lines
from molsleuth.readers.instruments.picking import Line
from molsleuth.readers.instruments.spectra import Trace

Counts = frozenset[int]
ANY: Counts = frozenset({0, 1, 2, 3})
_SAME_CARBON_PPM = 0.12


@dataclass(frozen=True)
class Editing:
    """The H counts of a carbon whose line points up, points down, or is absent."""

    name: str
    up: Counts
    down: Counts
    absent: Counts


PLAIN = Editing("13C", ANY, ANY, ANY)
APT = Editing("APT", frozenset({1, 3}), frozenset({0, 2}), ANY)
DEPT_135 = Editing("DEPT-135", frozenset({1, 3}), frozenset({2}), frozenset({0}))
DEPT_90 = Editing("DEPT-90", frozenset({1}), frozenset({1}), frozenset({0, 2, 3}))
DEPT_45 = Editing("DEPT-45", frozenset({1, 2, 3}), frozenset({1, 2, 3}), frozenset({0}))


@dataclass(frozen=True)
class CarbonSpectrum:
    trace: Trace
    editing: Editing
    lines: list[Line]
    threshold: float
    is_oriented: bool
    """Whether up is known to mean CH and CH3: automatic phasing may turn a spectrum over."""

    def counts(self, line: Line) -> Counts:
        if not self.is_oriented:
            return self.editing.up | self.editing.down
        return self.editing.up if line.height > 0 else self.editing.down


def pick_carbons(trace: Trace) -> CarbonSpectrum:
    lines, threshold = carbon_lines(trace)
    heights = np.array([line.height for line in sample_lines(trace, lines) or lines] or [1.0])
    has_both_signs = min(heights.max(), -heights.min()) > 0.15 * np.abs(heights).max()
    editing = _editing(trace, lines, has_both_signs)
    if editing in (APT, DEPT_135):
        up = _methyl_direction(trace, lines, editing)
        # With lines of both signs, the convention for DEPT-135 is all but universal.
        up = up or int(editing is DEPT_135 and has_both_signs)
        lines = [Line(line.ppm, line.height * (up or 1)) for line in lines]
        return CarbonSpectrum(trace, editing, lines, threshold, is_oriented=bool(up))
    up = 1 if heights.sum() >= 0 else -1
    lines = [Line(line.ppm, line.height * up) for line in lines if line.height * up >= 0]
    return CarbonSpectrum(trace, editing, lines, threshold, is_oriented=True)


def _editing(trace: Trace, lines: list[Line], has_both_signs: bool) -> Editing:
    program = trace.experiment.pulse_program.lower()
    if re.search(r"deptq|(?<![a-z])c?apt|jmod|pendant", program):
        return APT
    if "dept" in program:
        if has_both_signs or "135" in program:
            return DEPT_135
        return DEPT_90 if "90" in program else DEPT_45
    if has_both_signs:
        # Only the solvent's line proves that carbons without H are shown.
        return APT if _solvent_direction(trace, lines) else DEPT_135
    return PLAIN


def _solvent_direction(trace: Trace, lines: list[Line]) -> int:
    solvent = find_solvent(trace.experiment.solvent)
    centre = solvent.c13_ppm[0] if solvent and solvent.c13_ppm else 77.16
    heights = [line.height for line in lines if abs(line.ppm - centre) < 0.8]
    direction = int(np.sign(sum(heights)))
    return direction if sum(height * direction > 0 for height in heights) >= 3 else 0


def _methyl_direction(trace: Trace, lines: list[Line], editing: Editing) -> int:
    """+1 if CH and CH3 point up, -1 if they point down, and 0 if the spectrum does not say."""
    lines_clear = sample_lines(trace, lines)
    if editing is DEPT_135:
        return methyl_direction((line.ppm, line.height) for line in lines_clear)
    if direction := _solvent_direction(trace, lines):
        return -direction
    votes = sum(np.sign(line.height) for line in lines_clear if 8 < line.ppm < 18)
    votes -= sum(np.sign(line.height) for line in lines_clear if 160 < line.ppm < 185)
    return int(np.sign(votes))


def methyl_direction(peaks: Iterable[tuple[float, float]]) -> int:
    """The sign of CH and CH3 among (13C shift, height) of protonated carbons; 0 if unsure."""
    peaks = list(peaks)
    tallest = max((abs(height) for _, height in peaks), default=0)
    # A CH2 is rare under 18 ppm, and over 121 ppm outside acrylates.
    signs = [
        np.sign(height)
        for ppm, height in peaks
        if (8 < ppm < 18 or ppm > 121) and abs(height) > 0.1 * tallest
    ]
    return int(np.sign(sum(signs)))


def typed_peaks(spectra: list[CarbonSpectrum]) -> list[tuple[Line, Counts]]:
    """The lines of the first spectrum, each with the H counts that all the spectra allow."""
    first, *others = spectra
    peaks = [(line, first.counts(line)) for line in first.lines]
    if first.editing not in (PLAIN, APT):
        # Imperfect pulses leave traces of the carbons that DEPT should cancel.
        typical = np.median([abs(line.height) for line in first.lines])
        peaks = [peak for peak in peaks if abs(peak[0].height) > 0.15 * typical]
    for other in others:
        peaks = _refine(peaks, other)
    return sorted(peaks, key=lambda peak: -peak[0].ppm)


def _refine(peaks: list[tuple[Line, Counts]], other: CarbonSpectrum) -> list[tuple[Line, Counts]]:
    ours, theirs = np.array([line.ppm for line, _ in peaks]), np.array([o.ppm for o in other.lines])
    gaps = theirs[:, None] - ours
    # Two experiments are often referenced apart: take the offset that most lines agree on.
    offsets = np.sort(gaps[np.abs(gaps) < 3])
    agreeing = offsets.searchsorted(offsets + 0.04) - offsets.searchsorted(offsets - 0.04)
    offset = offsets[np.argmax(agreeing - 0.3 * np.abs(offsets))] if len(offsets) else 0.0
    distance = np.abs(gaps - offset)
    partner = {
        int(mine): other.lines[index]
        for index, mine in enumerate(distance.argmin(axis=1))
        if distance[index, mine] < _SAME_CARBON_PPM and distance[:, mine].argmin() == index
    }
    if 2 * len(partner) < min(len(ours), len(theirs)):
        return peaks
    ratios = {i: abs(line.height) / (abs(peaks[i][0].height) or 1) for i, line in partner.items()}
    strongest = sorted(partner, key=lambda i: -abs(partner[i].height))[: len(partner) // 2 + 1]
    usual_ratio = float(np.median([ratios[i] for i in strongest]))
    usual_height = float(np.median([abs(partner[i].height) for i in strongest]))
    refined = []
    for index, (line, counts) in enumerate(peaks):
        if index in partner and (other.editing is APT or ratios[index] > 0.3 * usual_ratio):
            allowed = other.counts(partner[index])
        elif usual_height < 2.5 * other.threshold or (
            index not in partner and distance[:, index].min() < 0.04
        ):
            # An absence proves nothing in a noisy spectrum, or where two lines may have merged.
            allowed = ANY
        else:
            # The large coupling of an alkyne's CH all but cancels it in DEPT.
            allowed = other.editing.absent | ({1} if 65 < line.ppm < 90 else set())
        refined.append((line, counts & allowed or ANY))
    # A strong line with no partner was hidden by the solvent, the noise or another line.
    hidden = [
        Line(line.ppm - offset, line.height / (usual_ratio or 1))
        for line in other.lines
        if line not in partner.values() and abs(line.height) > 0.3 * usual_height
    ]
    return refined + [(line, other.counts(line)) for line in hidden]
