"""Remove the solvent's own signals."""

from statistics import median

from molsleuth.chem.solvents import Solvent, find_solvent
from molsleuth.cleanup.edits import AnyPeak, changed, is_on_carbon, labelled, without
from molsleuth.cleanup.solvent_lines import SolventLines, find_solvent_lines
from molsleuth.evidence import CarbonPeak, CrossPeak, Evidence, LongRangePeak, ProtonPeak


def remove_solvent(evidence: Evidence) -> Evidence:
    """A 13C multiplet also names the solvent, and its spacing gives the frequency."""
    solvent = find_solvent(evidence.solvent)
    multiplets = find_solvent_lines(evidence.c13, solvent)
    doomed: list[AnyPeak] = labelled(evidence, "solvent")
    if multiplets:
        solvent = multiplets[0].solvent
        if solvent != find_solvent(evidence.solvent):
            note = f"The 13C lines show that the solvent is {solvent.name}."
            evidence = changed(evidence, note, solvent=solvent.name)
        if not evidence.c13_mhz and multiplets[0].lines[0].height is not None:
            evidence = changed(evidence, c13_mhz=round(multiplets[0].mhz, 1))
        doomed += _carbons(evidence, multiplets)
    doomed += chloroform_cross_peaks(evidence, solvent)
    doomed += _residual_cross_peaks(evidence, solvent)
    if solvent:
        # The solvent's own cross peak must not vouch for its 1H signal.
        doomed += _protons(without(evidence, doomed, "solvent"), solvent, evidence.h1)
    # A DEPT should cancel the solvent's lines, but seldom does so fully.
    doomed += [p for m in find_solvent_lines(evidence.dept, solvent) for p in m.lines]
    gone = [peak.shift for peak in doomed if isinstance(peak, CarbonPeak)]
    kept = [peak.shift for peak in evidence.c13 if peak.shift not in gone]
    doomed += [
        line for line in evidence.dept if _gap(line.shift, gone) < min(0.15, _gap(line.shift, kept))
    ]
    return without(evidence, doomed, solvent.name if solvent else "solvent")


def _gap(ppm: float, others: list[float]) -> float:
    return min((abs(ppm - other) for other in others), default=float("inf"))


def chloroform_cross_peaks(evidence: Evidence, solvent: Solvent | None) -> list[CrossPeak]:
    """CHCl3 lies where next to no compound has a CH. Other solvents lie among real peaks."""
    peaks = [p for p in evidence.hsqc if 75.5 < p.c < 80.5 and 7.15 < p.h < 7.4]
    if solvent and 77.16 in solvent.c13_ppm:
        return peaks
    return [] if solvent else [peak for peak in peaks if peak.height is not None]


def _residual_cross_peaks(evidence: Evidence, solvent: Solvent | None) -> list[AnyPeak]:
    """Picked peaks of the solvent's CHD2, unless a signal of the compound is known to be there."""
    if solvent is None:
        return []
    peaks: list[CrossPeak | LongRangePeak] = [*evidence.hsqc, *evidence.hmbc]
    doomed: list[AnyPeak] = []
    for c, h in solvent.hsqc_ppm:
        is_shared = any(
            abs(peak.shift - h) < 0.03 + peak.width / 2 and peak.n and not peak.foreign
            for peak in evidence.h1
        )
        # A residual proton's carbon lies a little downfield of the deuterated one.
        near = [
            peak
            for peak in peaks
            if peak.height is not None and abs(peak.h - h) < 0.04 and -0.5 < peak.c - c < 1.2
        ]
        if not evidence.h1:
            near = [peak for peak in near if abs(peak.h - h) < 0.025 and abs(peak.c - c) < 0.6]
        doomed += [] if is_shared else near
    return doomed


def _carbons(evidence: Evidence, multiplets: list[SolventLines]) -> list[CarbonPeak]:
    solvent, offset = multiplets[0].solvent, multiplets[0].offset_ppm
    lines = [line for multiplet in multiplets for line in multiplet.lines]
    doomed = list(lines)
    for multiplet in multiplets:
        doomed += _faint_neighbours(evidence, multiplet)
        # A cross peak proves that a carbon of the sample lies under the nearest line.
        low, high = multiplet.lines[0].shift - 0.1, multiplet.lines[-1].shift + 0.1
        own = [p for p in evidence.c13 if all(p is not line for line in lines)]
        for cross in evidence.hsqc:
            is_residue = cross.foreign or any(abs(cross.h - h) < 0.15 for h in solvent.h1_ppm)
            is_listed = any(abs(peak.shift - cross.c) < 0.4 for peak in own)
            if low < cross.c < high and not is_residue and not is_listed:
                nearest = min(multiplet.lines, key=lambda line: abs(line.shift - cross.c))
                doomed = [line for line in doomed if line is not nearest]
    # Carbons without deuterium, such as acetone's carbonyl, are single lines.
    for ppm, (count, _) in zip(solvent.c13_ppm, solvent.c13_splitting, strict=True):
        near = [p for p in evidence.c13 if count == 1 and abs(p.shift - offset - ppm) < 0.5]
        if near:
            doomed.append(max(near, key=lambda p: (p.height or 0, -abs(p.shift - offset - ppm))))
    return doomed


def _faint_neighbours(evidence: Evidence, multiplet: SolventLines) -> list[CarbonPeak]:
    """A septet's outer line whose twin is hidden, and the lines of less deuterated solvent."""
    lines = multiplet.lines
    centre, step = lines[len(lines) // 2], lines[1].shift - lines[0].shift
    if not centre.height:
        return []
    others = [p for p in evidence.c13 if p.height and all(p is not line for line in lines)]
    typical = median([abs(p.height or 0) for p in others if abs(p.shift - centre.shift) > 2] or [0])
    found = []
    for peak in others:
        gap, share = peak.shift - centre.shift, abs((peak.height or 0) / centre.height)
        is_outer = len(lines) == 5 and abs(abs(gap) - 3 * step) < 0.02 and share < 0.22
        is_faint = 0 < gap < 1.0 and share < min(0.08, 0.5 * typical / abs(centre.height))
        is_chloroform = multiplet.solvent.name == "CDCl3" and 0.17 < gap < 0.23 and share < 0.35
        has_proton = any(abs(p.c - peak.shift) < 0.3 and 3.4 < p.h < 6.5 for p in evidence.hsqc)
        if (is_outer or is_faint or is_chloroform) and not has_proton:
            found.append(peak)
    return found


def _protons(evidence: Evidence, solvent: Solvent, h1: tuple[ProtonPeak, ...]) -> list[ProtonPeak]:
    """Residual solvent shows in every measured spectrum, so a picked signal in its place is it."""
    picked = [peak for peak in evidence.h1 if peak.height is not None]
    doomed = []
    for ppm in solvent.h1_ppm:
        if any(p.foreign == "solvent" and abs(p.shift - ppm) < 0.1 for p in h1):
            continue
        near = [
            peak
            for peak in picked
            if abs(peak.shift - ppm) < 0.035
            and peak.width < 0.04
            # A whole integral may be chance, but only the HSQC can tell.
            and (peak.n is None or (evidence.hsqc and not is_on_carbon(evidence, peak)))
        ]
        if not near:
            continue
        tallest = max(near, key=lambda peak: peak.height or 0)
        if solvent.c13_splitting and max(count for count, _ in solvent.c13_splitting) > 3:
            # The CHD2 of DMSO, methanol or acetone is a narrow quintet.
            doomed += [peak for peak in near if abs(peak.shift - tallest.shift) < 0.014]
        elif tallest.multiplicity in (None, "s"):
            doomed.append(tallest)
    return doomed
