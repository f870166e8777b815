"""Measured NMR peaks in the form that the matcher takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from molsleuth.chem.solvents import Solvent, find_solvent
from molsleuth.evidence import CrossPeak, Evidence, ProtonPeak, TechniqueName
from molsleuth.score.matching import CARBONS, CROSS_PEAKS, PROTON_SIGNALS, PROTONS, REQUIRED

_ANY = 255
_HETEROATOM = 4
_MOST_PROTONS = 400
_HYDROGENS_BY_SIGN = {-1: (2,), 0: (), 1: (1, 3)}
# The counts of vicinal protons that can give a pattern. Small couplings go unresolved and geminal
# or long-range ones add lines, so only what is hard to explain is left out.
_VICINAL_BY_PATTERN = {
    "s": (0,),
    "d": (0, 1, 2),
    "t": (1, 2, 3, 4),
    "q": (2, 3, 4),
    "dd": (0, 1, 2, 3),
    "quin": (3, 4, 5),
    "sext": (4, 5, 6),
    "sept": (6, 7),
}


@dataclass(frozen=True)
class PeakList:
    technique: TechniqueName
    mode: int
    versions: tuple[np.ndarray, ...]
    """float32 [rows, 7] each; two where HSQC signs may be either way up."""
    origins: np.ndarray
    """For each row, its peak's place in the evidence."""
    exchanges: bool = False
    """Whether the solvent hides OH and NH protons."""

    @property
    def size(self) -> int:
        return max(1, int(self.versions[0][:, REQUIRED].sum()))


def peak_lists(evidence: Evidence) -> list[PeakList]:
    solvent = find_solvent(evidence.solvent)
    makers = ((evidence.c13, _carbons), (evidence.h1, _protons), (evidence.hsqc, _cross_peaks))
    return [make(evidence, solvent) for peaks, make in makers if peaks]


def _mask(allowed: Iterable[int]) -> int:
    return sum(1 << count for count in set(allowed)) or _ANY


def _near(shift: float, lines: Iterable[float], ppm: float) -> bool:
    return any(abs(shift - line) <= ppm for line in lines)


def _table(rows: Sequence[tuple[int, tuple[float, ...]]]) -> tuple[np.ndarray, np.ndarray]:
    """Sorted, so that the order in which peaks were typed cannot matter."""
    rows = sorted(rows, key=lambda row: row[1])
    return np.array([row for _, row in rows], np.float32), np.array([origin for origin, _ in rows])


def _carbons(evidence: Evidence, solvent: Solvent | None) -> PeakList:
    rows, seen = [], set()
    for number, peak in enumerate(evidence.c13):
        # A row that is not required may explain a signal, but costs nothing if it explains none:
        # right for a line that may be solvent, and for the second of two at one shift.
        doubtful = solvent is not None and _near(peak.shift, solvent.c13_ppm, 0.45)
        for _ in range(min(peak.n or 1, 4)):
            required = not doubtful and peak.shift not in seen
            rows.append((number, (peak.shift, 0, 1, 0, _mask(peak.hydrogens), _ANY, required)))
            seen.add(peak.shift)
    table, origins = _table(rows)
    return PeakList("c13", CARBONS, (table,), origins)


def _protons(evidence: Evidence, solvent: Solvent | None) -> PeakList:
    counts = _whole_protons(evidence.h1)
    lines = (*solvent.h1_ppm, *solvent.water_ppm) if solvent else ()
    rows = []
    for number, peak in enumerate(evidence.h1):
        doubtful = peak.n is None and _near(peak.shift, lines, 0.02)
        bearers = _mask([_HETEROATOM] * peak.exchangeable)
        splitting = _mask(_VICINAL_BY_PATTERN.get(peak.multiplicity or "", ()))
        known = counts[number] if counts else 1
        # Among integrated peaks, one without an integral is one proton and perhaps two more.
        for copy in range(known or 3):
            required = not doubtful and copy < (known or 1)
            weight = (known or 1) ** -0.5
            row = (0, peak.shift, weight, 0.35 * peak.width, bearers, splitting, required)
            rows.append((number, row))
    table, origins = _table(rows)
    mode = PROTONS if counts else PROTON_SIGNALS
    return PeakList("h1", mode, (table,), origins, exchanges=bool(solvent and solvent.protic))


def _whole_protons(peaks: Sequence[ProtonPeak]) -> list[int]:
    """Each peak's protons, with 0 for unknown; or nothing, if the integrals cannot be used."""
    given = np.array([peak.n for peak in peaks if peak.n])
    if len(given) < 0.7 * len(peaks):
        return []
    # Take the first scale at which all are close to whole numbers: protons, unless they look like
    # areas, and otherwise the simplest ratio.
    are_areas = given.min() > (18 if (given % 1 == 0).all() else 6.5)
    units = [1.0] * (not are_areas) + [given.min() / k for k in (1, 2, 3)]
    for unit in units:
        whole = np.maximum(np.round(given / unit), 1)
        close = np.abs(given / unit - whole) <= 0.2 + 0.05 * whole
        if close.mean() >= 0.8 and whole.sum() <= _MOST_PROTONS:
            return [max(1, round(peak.n / unit)) if peak.n else 0 for peak in peaks]
    return []


def _cross_peaks(evidence: Evidence, solvent: Solvent | None) -> PeakList:
    rows, seen = [], set()
    for number, peak in enumerate(evidence.hsqc):
        doubtful = solvent is not None and any(
            abs(peak.c - c) < 1 and abs(peak.h - h) < 0.04 for c, h in solvent.hsqc_ppm
        )
        required = not doubtful and (peak.c, peak.h) not in seen
        rows.append((number, (peak.c, peak.h, 1, 0, 0, _ANY, required)))
        seen.add((peak.c, peak.h))
    table, origins = _table(rows)
    versions = []
    for way_up in ways_up(evidence.hsqc):
        table[:, 4] = [_mask(_HYDROGENS_BY_SIGN[way_up * evidence.hsqc[i].sign]) for i in origins]
        versions.append(table.copy())
    return PeakList("hsqc", CROSS_PEAKS, tuple(versions), origins)


def ways_up(peaks: Sequence[CrossPeak], votes_needed: int = 4) -> tuple[int, ...]:
    """Whether the signs are as given (1) or inverted (-1); both, if the spectrum does not tell."""
    if not any(peak.sign for peak in peaks):
        return (1,)
    # Aromatic and upfield peaks are CH and CH3, and two protons on one carbon are a CH2.
    vote: int = sum(p.sign for p in peaks if p.h > 6.5 or (p.c < 17.5 and p.h > 0.7))
    carbons = [p.c for p in set(peaks) if p.c < 100]
    vote -= sum(p.sign for p in set(peaks) if carbons.count(p.c) == 2) // 2
    return (1, -1) if abs(vote) < votes_needed else (1 if vote > 0 else -1,)
