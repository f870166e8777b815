"""Correlations as people read them: the atoms at both ends of each peak."""

from dataclasses import replace

import numpy as np

from molsleuth.chem.graph import bond_distances
from molsleuth.evidence import TechniqueName
from molsleuth.models import sites as site
from molsleuth.techniques.nmr import observed as o
from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.correlations import FAR, sources_of
from molsleuth.techniques.nmr.fit import Assigned, Assignment, NmrFit

_SAME_PROTON_PPM = 0.04


def through_bonds(assigned: Assigned, technique: TechniqueName) -> NmrFit:
    """Of HMBC or COSY."""
    assert assigned.correlated
    evidence, correlations = assigned.evidence, assigned.observed.correlations
    sources, first = (
        sources_of(*assigned.correlated[:3]),
        len(evidence.hmbc) * (technique == "cosy"),
    )
    distances, found = bond_distances(assigned.graph.neighbours), []
    for number, peak in enumerate(getattr(evidence, technique)):
        a, b, apart = sources[correlations.numbers[first + number]].tolist()
        # COSY peaks were matched with the lower shift first.
        ends = (b, a) if technique == "cosy" and peak.h1 > peak.h2 else (a, b)
        link = _link(assigned, distances, technique, number, *ends, is_own=apart == 0)
        found.append(replace(link, status="misfit") if link.atoms and apart == FAR else link)
    return NmrFit.of(technique, found, (0.0, 0.0))


def through_space(assigned: Assigned) -> NmrFit:
    """Each end of a NOESY peak goes to the nearest proton that the other spectra have placed."""
    known = [
        (pairing.rows[i, column], int(signal[s.SITE]))
        for pairing in (assigned.carbons, assigned.protons)
        for i, _, signal in assigned.links(pairing)
        for column in (o.H, o.OTHER_H)
        if pairing.rows[i, o.PROTONS] and signal[s.HYDROGENS]
    ]
    if correlated := assigned.correlated:
        loose_sites = correlated.held[len(assigned.carbons.rows) :, 0].tolist()
        known += zip(correlated.ties.loose.tolist(), loose_sites, strict=True)

    def site_at(shift: float) -> int:
        gap, nearest = min(((abs(shift - h), own) for h, own in known), default=(np.inf, -1))
        return nearest if gap <= _SAME_PROTON_PPM else -1

    distances, found = bond_distances(assigned.graph.neighbours), []
    for number, peak in enumerate(assigned.evidence.noesy):
        a, b = site_at(peak.h1), site_at(peak.h2)
        found.append(_link(assigned, distances, "noesy", number, a, b, is_own=a == b))
    return NmrFit.of("noesy", found, (0.0, 0.0))


def _link(
    assigned: Assigned,
    distances: np.ndarray,
    technique: TechniqueName,
    peak: int,
    a: int,
    b: int,
    is_own: bool,
) -> Assignment:
    """Between two sites. It `is_own` if the proton is on the very atom, not on an equivalent."""
    stray = assigned.stray(technique, peak)
    if min(a, b) < 0:
        return stray
    ends = assigned.sites[[a, b]]
    atoms, bearers = (np.flatnonzero(assigned.leaders == atom) for atom in ends[:, site.ATOM])
    apart = distances[np.ix_(atoms, bearers)]
    nearest = np.where((apart == 0) & (not is_own), 127, apart).argmin(1)
    return replace(
        stray,
        status="fits",
        atoms=tuple(assigned.numbers[atom] for atom in atoms.tolist()),
        partners=tuple(assigned.numbers[atom] for atom in bearers[nearest].tolist()),
        bonds=int(apart[0, nearest[0]]) + (1 if technique == "hmbc" else 2),
        exchangeable=not ends[:, site.IS_CARBON].all(),
    )
