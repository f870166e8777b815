"""Decide whether the signs of an HSQC tell CH2 from CH and CH3."""

from molsleuth.cleanup.edits import changed
from molsleuth.evidence import Evidence


def check_signs(evidence: Evidence) -> Evidence:
    """Intensities of one sign are from an unedited spectrum. Stated signs are taken as given."""
    signed = [peak for peak in evidence.hsqc if peak.sign]
    measured = any(peak.height is not None for peak in signed)
    # Aromatic CH and upfield methyl groups: next to no CH2 lies in either place.
    sure = [p.sign for p in signed if (p.c > 121 and p.h > 6.6) or (8 < p.c < 18 and p.h < 1.3)]
    aromatic = any(peak.c > 121 and peak.h > 6.6 for peak in signed)
    kinds = {peak.sign for peak in signed}
    if len(kinds) == 1 and (measured or (kinds == {-1} and aromatic and len(signed) > 2)):
        note, factor = "All HSQC peaks have one sign, so the signs were not read as CH2 or CH.", 0
    elif measured and sum(sure) < 0:
        note, factor = (
            "The HSQC is phased with CH and CH3 negative, so its signs were reversed.",
            -1,
        )
    else:
        return evidence
    hsqc = tuple(peak.model_copy(update={"sign": peak.sign * factor}) for peak in evidence.hsqc)
    return changed(evidence, note, hsqc=hsqc)
