"""Remove water, TMS, grease, and whatever the source labels as foreign."""

from molsleuth.chem.solvents import find_solvent
from molsleuth.cleanup.edits import AnyPeak, atoms_of, is_on_carbon, labelled, without
from molsleuth.evidence import Evidence


def remove_water(evidence: Evidence) -> Evidence:
    """Water is a picked singlet in its usual place, with no whole integral and no cross peak."""
    doomed = labelled(evidence, "water")
    solvent = find_solvent(evidence.solvent)
    # A signal has no count among counted ones if its area is no whole number of protons.
    is_integrated = any(peak.n for peak in evidence.h1)
    for ppm in solvent.water_ppm if solvent and not doomed else ():
        near = [
            peak
            for peak in evidence.h1
            if peak.height is not None
            and abs(peak.shift - ppm) < 0.12
            and peak.multiplicity in (None, "s", "br s")
            and (peak.n is None or (evidence.hsqc and (peak.n_error or 0) > 0.45 * peak.n))
            and (is_integrated or evidence.hsqc)
            and not is_on_carbon(evidence, peak)
        ]
        doomed += sorted(near, key=lambda peak: peak.height or 0)[-1:]
    return without(evidence, doomed, "water")


def remove_tms(evidence: Evidence) -> Evidence:
    """A trimethylsilyl group lies at zero too, so an integral, or Si in the formula, keeps it."""
    doomed = labelled(evidence, "tms") + _silyl(evidence, c13_ppm=0.0, h1_ppm=0.0)
    return without(evidence, doomed, "TMS")


def remove_grease(evidence: Evidence) -> Evidence:
    """Silicone grease, and the hydrocarbon grease that other spectra of the sample contradict."""
    doomed = labelled(evidence, "grease") + _silyl(evidence, c13_ppm=1.1, h1_ppm=0.075)
    if len(evidence.c13) > 4 and not evidence.c13_incomplete:
        doomed += [
            peak
            for peak in evidence.hsqc
            if peak.height is not None
            and abs(peak.c - 29.8) < 0.5
            and abs(peak.h - 1.27) < 0.04
            and all(abs(carbon.shift - peak.c) > 1 for carbon in evidence.c13)
        ]
    return without(evidence, doomed, "grease")


def remove_labelled(evidence: Evidence) -> Evidence:
    """Peak picking, here or in other programs, marks peaks as impurities or artefacts."""
    doomed = labelled(evidence, "impurity", "artefact")
    return without(evidence, doomed, "impurity or artefact")


def _silyl(evidence: Evidence, c13_ppm: float, h1_ppm: float) -> list[AnyPeak]:
    """The signals of a methyl on silicon, where they cannot be the compound's."""
    protons = [peak for peak in evidence.h1 if abs(peak.shift - h1_ppm) < 0.025]
    carbons = [p for p in (*evidence.c13, *evidence.dept) if abs(p.shift - c13_ppm) < 0.2]
    crosses = [p for p in evidence.hsqc if abs(p.c - c13_ppm) < 0.7 and abs(p.h - h1_ppm) < 0.04]
    if not (protons or carbons or crosses):
        return []
    silicon = atoms_of(evidence, "Si")
    if silicon or any(peak.n and not peak.foreign for peak in protons):
        return []
    doomed: list[AnyPeak] = [
        peak
        for peak in protons
        if peak.multiplicity in (None, "s") and (peak.height is not None or peak.shift == 0)
    ]
    # Cyclopropanes, iodides and acetonitrile also have carbons here.
    if silicon == 0 or doomed:
        doomed += [peak for peak in carbons if peak.height is not None or peak.shift == 0]
        doomed += [peak for peak in crosses if peak.sign >= 0 or peak.height is not None]
    elif c13_ppm == 0:
        doomed += [peak for peak in carbons if peak.height is not None and abs(peak.shift) < 0.06]
    return doomed
