"""What clean-up did to each peak, so that it can be shown and undone."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from molsleuth.cleanup import steps_without
from molsleuth.cleanup.edits import LISTS, AnyPeak
from molsleuth.evidence import Evidence

_MOVING = ("alignment", "reference")
# The other steps merge or label peaks; they discard none that could be put back.
_REASONS = {
    "solvent": "solvent",
    "water": "water",
    "tms": "TMS",
    "grease": "grease",
    "impurities": "impurity",
    "noise": "noise",
    "unmatched": "artefact",
}


class Removal(NamedTuple):
    field: str
    peak: AnyPeak
    """On the corrected scale."""
    reason: str


@dataclass(frozen=True)
class Changes:
    removed: list[Removal]
    moved_ppm: dict[str, list[float]]
    """For each list, what was added along each of its axes."""


def changes_to(raw: Evidence, keep: Collection[str]) -> Changes:
    """Clean up again, step by step, to learn which step took which peak."""
    removed: list[Removal] = []
    before = aligned = raw
    for name, step in steps_without(keep).items():
        after = step(before)
        for field in LISTS if name in _REASONS else ():
            kept = set(getattr(after, field))
            removed += [
                Removal(field, peak, "artefact" if peak.foreign == "artefact" else _REASONS[name])
                for peak in getattr(before, field)
                if peak not in kept
            ]
        before, aligned = after, after if name in _MOVING else aligned
    moved = {}
    for field, technique in LISTS.items():
        if getattr(raw, field):
            old, new = (technique.position_of(getattr(each, field)[0]) for each in (raw, aligned))
            moved[field] = [to - start for start, to in zip(old, new, strict=True)]
    return Changes(removed, moved)
