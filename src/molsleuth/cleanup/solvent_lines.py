"""Find the multiplet that deuterium makes of a solvent's 13C signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from molsleuth.chem.solvents import SOLVENTS, Solvent
from molsleuth.evidence import CarbonPeak

# Elsewhere a compound's own carbons can mimic the pattern, so the solvent must be named.
_RECOGNISABLE = [s for s in SOLVENTS if s.name in ("CDCl3", "DMSO-d6", "CD3OD")]
_RECOGNISABLE_BY_HEIGHTS = [s for s in SOLVENTS if s.name in ("acetone-d6", "CD3CN", "CD2Cl2")]
# The search is cubic in the number of lines, and a noisy pick can have hundreds.
_MOST_LINES = 40


@dataclass(frozen=True)
class SolventLines:
    solvent: Solvent
    lines: tuple[CarbonPeak, ...]
    offset_ppm: float
    """Where the multiplet is, less where it should be."""
    mhz: float


def find_solvent_lines(peaks: Sequence[CarbonPeak], named: Solvent | None) -> list[SolventLines]:
    """The multiplets of the named solvent, or else of the commonest one that shows its own."""
    plain = [peak for peak in peaks if not (peak.n or peak.couplings_hz)]
    picked = any(peak.height is not None for peak in plain)
    others = _RECOGNISABLE + _RECOGNISABLE_BY_HEIGHTS * picked
    # A file may name the solvent of an earlier sample, but whoever types one means it.
    for solvent in [named, *others * picked] if named else others:
        found = [
            multiplet
            for ppm, splitting in zip(solvent.c13_ppm, solvent.c13_splitting, strict=True)
            if (multiplet := _multiplet(plain, solvent, ppm, *splitting, solvent is named))
        ]
        if found:
            return found
    return []


def _multiplet(
    peaks: list[CarbonPeak], solvent: Solvent, ppm: float, count: int, hz: float, is_named: bool
) -> SolventLines | None:
    near = [peak for peak in peaks if abs(peak.shift - ppm) < 5]
    if count % 2 == 0 or count < 3 or len(near) < 3:
        return None
    if len(near) > _MOST_LINES:
        near = sorted(near, key=lambda p: (-abs(p.height or 0), abs(p.shift - ppm)))[:_MOST_LINES]
    picked = all(peak.height is not None for peak in near)
    if not picked:
        near = [peak for peak in near if not peak.hydrogens]
    # A spectrum may be referenced badly, but a published list hardly ever is.
    reach = (3.0 if is_named else 1.5) if picked else 0.26
    # The outer lines of a septet are a seventh of the middle one, and often go unpicked.
    fewest = count if count == 3 or not (picked or is_named) else 5
    fewest = 3 if picked and is_named else fewest
    options = []
    for centre in (peak for peak in near if abs(peak.shift - ppm) <= reach):
        for neighbour in near:
            step = neighbour.shift - centre.shift
            if hz / (260 if picked else 180) <= step <= hz / (14 if picked else 48):
                lines = _evenly_spaced(near, centre, step, count // 2)
                if len(lines) >= fewest and _is_convincing(lines, near, count, picked, is_named):
                    options.append(lines)
    if not options:
        return None
    # The fullest, then the tallest, then the narrowest.
    lines = max(
        options,
        key=lambda o: (len(o), sum(abs(p.height or 0) for p in o), o[0].shift - o[-1].shift),
    )
    step = (lines[-1].shift - lines[0].shift) / (len(lines) - 1)
    return SolventLines(solvent, tuple(lines), lines[len(lines) // 2].shift - ppm, hz / step)


def _evenly_spaced(
    peaks: list[CarbonPeak], centre: CarbonPeak, step: float, arms: int
) -> list[CarbonPeak]:
    """The centre, and as many pairs of lines as lie symmetrically about it."""
    lines = [centre]
    for arm in range(1, arms + 1):
        pair = []
        for target in (lines[0].shift - step, lines[-1].shift + step):
            tolerance = 0.101 if _is_rounded(peaks) else 0.012 + 0.01 * arm
            close = [p for p in peaks if abs(p.shift - target) <= tolerance]
            close = [p for p in close if not lines[0].shift <= p.shift <= lines[-1].shift]
            if not close:
                return lines
            pair.append(min(close, key=lambda p: (-abs(p.height or 0), abs(p.shift - target))))
        lines = [pair[0], *lines, pair[1]]
    return lines


def _is_rounded(peaks: Sequence[CarbonPeak]) -> bool:
    return all(round(peak.shift, 1) == peak.shift for peak in peaks)


def _is_convincing(
    lines: list[CarbonPeak], near: list[CarbonPeak], count: int, picked: bool, is_named: bool
) -> bool:
    others = [peak for peak in near if all(peak is not line for line in lines)]
    if not picked:
        # Sugars crowd the region of CDCl3, terpenes that of DMSO, and chains that of acetone.
        if min(b.shift - a.shift for a, b in pairwise(lines)) < 0.11:
            return False
        precise = is_named and not _is_rounded(lines)
        return precise or len(lines) == 7 or len(others) <= (2 if is_named else 1)
    heights = [abs(line.height or 0) for line in lines]
    middle = heights[len(heights) // 2]
    if len({(line.height or 0) > 0 for line in lines}) > 1:
        return False
    if count == 3:
        # A carbon of the sample may lie under one of the three equal lines.
        typical = median(heights)
        alike = sum(0.8 * typical <= height <= 1.25 * typical for height in heights)
        return min(heights) > 0.65 * typical and (alike == 3 or (alike == 2 and is_named))
    flank = heights[len(heights) // 2 - 1], heights[len(heights) // 2 + 1]
    falls = all(0.55 * middle < height < 0.98 * middle for height in flank)
    towers = middle >= max((abs(peak.height or 0) for peak in others), default=0)
    return falls and (towers or len(lines) > 3)
