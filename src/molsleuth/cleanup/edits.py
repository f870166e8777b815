"""The few ways in which steps change evidence."""

from collections.abc import Sequence
from typing import Any

from molsleuth.chem.formula import Formula
from molsleuth.evidence import CarbonPeak, CrossPeak, Evidence, ProtonPeak

AnyPeak = CarbonPeak | ProtonPeak | CrossPeak
LISTS = {"c13": "13C", "dept": "DEPT", "h1": "1H", "hsqc": "HSQC"}


def changed(evidence: Evidence, note: str | None = None, **fields: Any) -> Evidence:
    """A copy with a note. Unlike `Evidence.replace`, it does not check a whole IR curve again."""
    notes = (*evidence.notes, note) if note and note not in evidence.notes else evidence.notes
    return evidence.model_copy(update=fields | {"notes": notes})


def without(evidence: Evidence, peaks: Sequence[AnyPeak], reason: str) -> Evidence:
    """Remove these very peaks, from whichever lists they are in, and say so."""
    if not peaks:
        return evidence
    doomed = {id(peak) for peak in peaks}
    fields, listed = {}, []
    for field, name in LISTS.items():
        if gone := [peak for peak in getattr(evidence, field) if id(peak) in doomed]:
            fields[field] = tuple(p for p in getattr(evidence, field) if id(p) not in doomed)
            listed.append(f"{name} {positions(gone)}")
    return changed(evidence, f"Removed as {reason}: {'; '.join(listed)}.", **fields)


def positions(peaks: Sequence[AnyPeak]) -> str:
    """Some peaks, for a note."""
    shown = [
        f"{p.c:.1f}/{p.h:.2f}" if isinstance(p, CrossPeak) else f"{p.shift:.2f}" for p in peaks
    ]
    return ", ".join(shown if len(shown) < 9 else [*shown[:6], f"and {len(shown) - 6} more"])


def labelled(evidence: Evidence, *kinds: str) -> list[AnyPeak]:
    """The peaks that their source labels as one of these."""
    return [p for field in LISTS for p in getattr(evidence, field) if p.foreign in kinds]


def without_heights(evidence: Evidence) -> Evidence:
    """Heights mark peaks as freshly picked; without them, a second clean-up changes nothing."""
    fields = {
        field: tuple(peak.model_copy(update={"height": None}) for peak in peaks)
        for field in LISTS
        if any(peak.height is not None for peak in getattr(evidence, field))
        for peaks in [getattr(evidence, field)]
    }
    return changed(evidence, None, **fields) if fields else evidence


def atoms_of(evidence: Evidence, symbol: str) -> int | None:
    """How many such atoms the formula has; None without a formula."""
    return Formula.parse(evidence.formula)[symbol] if evidence.formula else None


def is_on_carbon(evidence: Evidence, peak: ProtonPeak) -> bool:
    """Whether the HSQC shows this proton."""
    return any(abs(cross.h - peak.shift) < 0.03 and not cross.foreign for cross in evidence.hsqc)
