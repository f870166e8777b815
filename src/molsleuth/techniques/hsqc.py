"""HSQC, edited or not."""

from collections import defaultdict
from typing import Any

from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.fit import Assigned, NmrFit
from molsleuth.techniques.nmr.match import NmrMatch
from molsleuth.techniques.nmr.pairing import is_allowed
from molsleuth.techniques.simulation import Simulation

MATCH = NmrMatch


def simulate(simulation: Simulation) -> list[dict[str, Any]]:
    return [
        {
            "atom": atom.number,
            "c": round(atom.c, 2),
            "h": round(shift, 3),
            "sign": -1 if atom.hydrogens == 2 else 1,
        }
        for atom in simulation.atoms
        for shift, _ in atom.protons
        if atom.element == 6
    ]


def fit_of(assigned: Assigned) -> NmrFit:
    pairing, carbons = assigned.carbons, assigned.observed.carbons
    c_offset, h_offset, solvent_shift = pairing.offsets
    numbers = defaultdict(list)  # A list may hold one position twice.
    for number, peak in enumerate(assigned.evidence.hsqc):
        numbers[peak.c, peak.h].append(number)
    found = [
        assigned.describe("hsqc", one, [one[s.C], (one[s.H] + one[s.OTHER_H]) / 2])
        for one in pairing.signals.tolist()
        if one[s.HYDROGENS]
    ]
    required = (peak for carbon in carbons if carbon.required for peak in carbon.cross_peaks)
    found += [assigned.stray("hsqc", n) for peak in required for n in numbers[peak.c, peak.h]]
    for i, j, signal in assigned.links(pairing):
        # Of two protons at one 13C shift, a CH or CH3 takes the first.
        peaks = carbons[i].cross_peaks[: int(bool(signal[s.HYDROGENS]) + signal[s.IS_METHYLENE])]
        allowed = bool(is_allowed(pairing.rows, i, pairing.signals, j))
        for side, peak in enumerate(peaks):
            shift = peak.h - h_offset - solvent_shift * signal[s.IS_SOLVATED]
            options = [signal[s.H + side]] if len(peaks) == 2 else signal[s.H : s.OTHER_H + 1]
            predicted = signal[s.C], min(options, key=lambda option: abs(option - shift))
            zc = (carbons[i].shift - c_offset - predicted[0]) * signal[s.C_PRECISION]
            deviation = (zc**2 + ((shift - predicted[1]) * signal[s.H_PRECISION]) ** 2) ** 0.5
            found += [
                assigned.describe("hsqc", signal, predicted, number, deviation, allowed)
                for number in numbers[peak.c, peak.h]
            ]
    return NmrFit.of("hsqc", found, [c_offset + assigned.observed.hsqc_offsets[0], h_offset])
