"""Read DEPT lines as the types of the carbons."""

from molsleuth.cleanup.edits import changed
from molsleuth.evidence import CarbonPeak, Evidence

_SAME_CARBON_PPM = 0.15


def read_dept(evidence: Evidence) -> Evidence:
    """A carbon that a whole DEPT-135 or DEPT-45 lacks is quaternary."""
    if not evidence.dept:
        return evidence
    lines = _without_lobes(evidence.dept)
    if not evidence.c13:
        note = "There is only a DEPT, so carbons without protons are missing from the 13C list."
        return changed(evidence, note, c13=tuple(lines), c13_incomplete=True, dept=())
    carbons = list(evidence.c13)
    partners: dict[int, list[CarbonPeak]] = {}
    unmatched = []
    for line in lines:
        index = min(range(len(carbons)), key=lambda i: abs(carbons[i].shift - line.shift))
        if abs(carbons[index].shift - line.shift) <= _SAME_CARBON_PPM:
            partners.setdefault(index, []).append(line)
        else:
            unmatched.append(line)
    if len(unmatched) > len(lines) / 2:
        note = "The DEPT does not line up with the 13C list, and was not used."
        return changed(evidence, note, dept=())
    shows_all = any(line.hydrogens != (1,) for line in lines) and not unmatched
    has_dept90 = any(line.hydrogens == (1,) for line in lines) and any(
        len(line.hydrogens) > 1 for line in lines
    )
    for index, carbon in enumerate(carbons):
        allowed = set(carbon.hydrogens or (0, 1, 2, 3))
        for line in partners.get(index, ()):
            allowed &= set(line.hydrogens or (1, 2, 3))
        if has_dept90 and all(line.hydrogens != (1,) for line in partners.get(index, ())):
            allowed.discard(1)
        # Two lines that the 13C spectrum just resolves may be one in the DEPT.
        is_absent = all(abs(line.shift - carbon.shift) > _SAME_CARBON_PPM for line in lines)
        if is_absent and shows_all:
            # The large coupling of an alkyne's CH all but cancels it.
            allowed &= {0, 1} if 65 < carbon.shift < 90 else {0}
        if 0 < len(allowed) < 4:
            carbons[index] = carbon.model_copy(update={"hydrogens": tuple(sorted(allowed))})
    note = f"Carbon types were read from {len(lines)} DEPT lines."
    return changed(evidence, note, c13=(*carbons, *unmatched), dept=())


def _without_lobes(lines: tuple[CarbonPeak, ...]) -> list[CarbonPeak]:
    """A phase error puts a lobe of the other sign beside a line."""
    return [
        line
        for line in lines
        if not any(
            abs(other.shift - line.shift) < 0.06
            and (other.height or 0) * (line.height or 0) < 0
            and abs(other.height or 0) > 2 * abs(line.height or 0)
            for other in lines
        )
    ]
