"""13C, with DEPT."""

from typing import Any

from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.fit import Assigned, NmrFit
from molsleuth.techniques.nmr.match import NmrMatch
from molsleuth.techniques.nmr.pairing import squared_errors
from molsleuth.techniques.simulation import Simulation

MATCH = NmrMatch


def simulate(simulation: Simulation) -> list[dict[str, Any]]:
    return [
        {"atom": atom.number, "shift": round(atom.c, 2), "error": round(atom.c_error, 2)}
        for atom in simulation.atoms
        if atom.element == 6
    ]


def fit_of(assigned: Assigned) -> NmrFit:
    pairing, carbons, peaks = assigned.carbons, assigned.observed.carbons, assigned.evidence.c13
    found = [assigned.describe("c13", one, [one[s.C]]) for one in pairing.signals.tolist()]
    found += [assigned.stray("c13", one.line) for one in carbons if one.is_line and one.required]
    for i, j, signal in assigned.links(pairing):
        if (line := carbons[i].line) >= 0:
            deviation = (
                squared_errors(pairing.rows, i, pairing.signals, j, pairing.offsets)[0] ** 0.5
            )
            # A quaternary carbon may hide under a line of any type.
            hides = pairing.signal_of[i] != j and not signal[s.HYDROGENS]
            allowed = hides or signal[s.HYDROGENS] in (peaks[line].hydrogens or range(4))
            found.append(assigned.describe("c13", signal, [signal[s.C]], line, deviation, allowed))
    return NmrFit.of("c13", found, pairing.offsets[:1])
