"""1H."""

from typing import Any

from molsleuth.models import sites as site
from molsleuth.techniques.nmr import observed as o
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
            "shift": round(shift, 3),
            "n": count,
            "error": round(atom.h_error, 3),
            "exchangeable": atom.element in (7, 8, 16),
        }
        for atom in simulation.atoms
        for shift, count in atom.protons
    ]


def fit_of(assigned: Assigned) -> NmrFit:
    pairing, rows, sites = assigned.protons, assigned.protons.rows.tolist(), assigned.sites.tolist()
    # Signals that the HSQC shows were matched at its shifts, and are shown at the predicted ones.
    offset = pairing.offsets[1]
    if assigned.evidence.hsqc:
        offset += assigned.carbons.offsets[1] - assigned.observed.hsqc_offsets[1]
    found = [assigned.describe("h1", one, [one[s.H]]) for one in pairing.signals.tolist()]
    found += [assigned.stray("h1", int(row[o.PEAK])) for row in rows if row[o.REQUIRED]]
    for i, j, signal in assigned.links(pairing):
        own, shift = sites[int(signal[s.SITE])], rows[i][o.H] - offset
        options = own[site.LOW_H] * site.H_UNIT, own[site.HIGH_H] * site.H_UNIT
        predicted = min(options, key=lambda option: abs(option - shift))
        error = own[site.H_ERROR] * site.H_UNIT + s.H_NOISE_PPM
        deviation = max(abs(shift - predicted) - rows[i][o.WIDTH], 0) / error
        allowed = bool(is_allowed(pairing.rows, i, pairing.signals, j))
        peak = int(rows[i][o.PEAK])
        found.append(assigned.describe("h1", signal, [predicted], peak, deviation, allowed))
    return NmrFit.of("h1", found, [offset])
