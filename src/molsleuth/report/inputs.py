"""The evidence in words, so that a chemist can check it against the spectrum."""

from typing import NamedTuple

from molsleuth.evidence import (
    Band,
    CarbonPeak,
    CrossPeak,
    Evidence,
    LongRangePeak,
    ProtonPair,
    ProtonPeak,
)
from molsleuth.report import wording as w
from molsleuth.techniques import TECHNIQUES

PEAK_LISTS = {technique.list_field: technique.label for technique in TECHNIQUES.values()}
AnyPeak = CarbonPeak | ProtonPeak | CrossPeak | LongRangePeak | ProtonPair | Band


class Echo(NamedTuple):
    technique: str
    summary: str
    peaks: list[str]


def peak_text(peak: AnyPeak) -> str:
    match peak:
        case CarbonPeak():
            return w.with_details(f"{peak.shift:.2f}".removesuffix("0"), w.carbon_details(peak))
        case ProtonPeak():
            return w.with_details(w.proton_position(peak), w.proton_details(peak))
        case CrossPeak():
            return f"{peak.c:.1f}/{peak.h:.2f}" + {-1: " (CH2)", 0: "", 1: " (+)"}[peak.sign]
        case LongRangePeak():
            return f"{peak.c:.1f}/{peak.h:.2f}"
        case ProtonPair():
            return f"{peak.h1:.2f}/{peak.h2:.2f}"
    details = [*(["br"] if peak.broad else []), *(peak.strength or "")[:1]]
    return w.with_details(f"{peak.wavenumber:.0f}", details)


def summary_of(evidence: Evidence, field: str) -> str:
    """The counts that a chemist compares with the formula."""
    count = len(getattr(evidence, field))
    if field == "c13":
        carbons = sum(peak.n or 1 for peak in evidence.c13)
        return f"{w.counted(count, 'signal')}, at least {carbons} C"
    if field == "h1":
        integrals = [peak.n for peak in evidence.h1 if peak.n]
        total = f"{round(sum(integrals), 1):g} H" if integrals else "no integrals"
        lacking = f" and {count - len(integrals)} with no integral" * (0 < len(integrals) < count)
        return f"{w.counted(count, 'signal')}, {total}{lacking}"
    if field == "ir_bands":
        return ", ".join(filter(None, [w.counted(count, "band"), evidence.ir_bands_phase]))
    is_edited = any(getattr(peak, "sign", 0) for peak in getattr(evidence, field))
    return w.counted(count, "cross peak") + ", with signs" * is_edited


def curve_summary(evidence: Evidence) -> str | None:
    if not evidence.ir:
        return None
    x = evidence.ir.wavenumber
    phase = evidence.ir.phase or "phase not given"
    return f"{w.counted(len(x), 'point')} from {max(x):.0f} to {min(x):.0f} cm-1, {phase}"


def echoes(evidence: Evidence) -> list[Echo]:
    lists = [
        Echo(name, summary_of(evidence, field), [peak_text(peak) for peak in peaks])
        for field, name in PEAK_LISTS.items()
        if (peaks := getattr(evidence, field))
    ]
    if evidence.dept:
        lines = [peak_text(peak) for peak in evidence.dept]
        lists.append(Echo("DEPT", w.counted(len(lines), "line"), lines))
    curve = curve_summary(evidence)
    return [*lists, Echo("IR", curve, [])] if curve else lists


def facts(evidence: Evidence) -> dict[str, str]:
    stated = {
        "Sample": evidence.id,
        "Formula": evidence.formula,
        "Mass": evidence.mw and f"{evidence.mw:.10g}",
        "m/z": evidence.mz and f"{evidence.mz:.10g} {evidence.adduct or ''}".strip(),
        "Solvent": evidence.solvent,
    }
    return {name: str(value) for name, value in stated.items() if value is not None}
