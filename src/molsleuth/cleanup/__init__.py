"""Small named steps from `Evidence` to `Evidence`, each leaving a note of what it did.

A step acts only on strong evidence: a pattern of lines, a height, or the source's own label.
A peak that is merely in a suspicious place stays, and the scorer makes it cheap to ignore.
"""

from collections.abc import Callable, Collection

from molsleuth.cleanup.correlations import align, remove_unmatched, tie_to_lines
from molsleuth.cleanup.dept import read_dept
from molsleuth.cleanup.edits import without_heights
from molsleuth.cleanup.fluorine import merge_fluorine_multiplets
from molsleuth.cleanup.impurities import remove_grease, remove_labelled, remove_tms, remove_water
from molsleuth.cleanup.picked import group_multiplets, remove_noise
from molsleuth.cleanup.reference import correct_reference
from molsleuth.cleanup.signs import check_signs
from molsleuth.cleanup.solvent import remove_solvent
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence

# In the order in which they run: the reference needs the solvent's lines, and the faint outer
# lines of a C-F quartet must be merged before they can be taken for noise.
STEPS: dict[str, Callable[[Evidence], Evidence]] = {
    "alignment": align,
    "reference": correct_reference,
    "solvent": remove_solvent,
    "water": remove_water,
    "tms": remove_tms,
    "grease": remove_grease,
    "impurities": remove_labelled,
    "fluorine": merge_fluorine_multiplets,
    "noise": remove_noise,
    "multiplets": group_multiplets,
    "dept": read_dept,
    "unmatched": remove_unmatched,
    "ties": tie_to_lines,
    "signs": check_signs,
}


def clean(evidence: Evidence, keep: Collection[str] = ()) -> Evidence:
    """Run every step that `keep` does not name; "all" names them all."""
    steps = steps_without(keep)
    for step in steps.values():
        evidence = step(evidence)
    return without_heights(evidence) if steps else evidence


def steps_without(keep: Collection[str]) -> dict[str, Callable[[Evidence], Evidence]]:
    names = [keep] if isinstance(keep, str) else keep
    kept = {name.strip().lower() for several in names for name in several.split(",")}
    if unknown := sorted(kept - {*STEPS, "all", ""}):
        raise InputError(f"{unknown[0]!r} is not a clean-up step; use all, {', '.join(STEPS)}")
    return {name: step for name, step in STEPS.items() if kept.isdisjoint((name, "all"))}
