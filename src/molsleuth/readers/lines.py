"""Lines picked by NMR software, with their heights, as 1H, 13C or DEPT peaks."""

import re
from collections.abc import Sequence

from molsleuth.evidence import TechniqueName
from molsleuth.readers.lists import Peak


def usable_heights(heights: Sequence[float | None]) -> list[float | None]:
    """The heights, or None for each if they are constant or were rounded away on export."""
    sizes = [abs(height) for height in heights if height]
    rounded_away = 0 in heights and min(sizes, default=1) > 0.02 * max(sizes, default=0)
    if None in heights or rounded_away or (len(set(heights)) == 1 and len(heights) > 1):
        return [None] * len(heights)
    return list(heights)


def line_fields(
    peaks: list[Peak], technique: TechniqueName, description: str, notes: list[str]
) -> Peak:
    """The query's fields for a 1D list. Negative 13C lines mean a DEPT or an APT."""
    if technique != "c13":
        return {technique: peaks}
    is_apt = bool(re.search(r"(?<![a-z])(?:apt|jmod|deptq|pendant)", description, re.IGNORECASE))
    dept = re.search(r"dept\D{0,3}(90|45)?", description, re.IGNORECASE)
    heights = sorted(abs(peak.get("height") or 0) for peak in peaks)
    strong = [p for p in peaks if abs(p.get("height") or 0) > 0.1 * heights[-min(3, len(peaks))]]
    if len({peak["height"] > 0 for peak in strong}) < 2:
        if not dept or is_apt or any(peak.get("hydrogens") == (0,) for peak in peaks):
            return {"c13": peaks}
        # Without lines of both signs, an upside-down spectrum cannot be told from an upright one.
        hydrogens = (1,) if dept[1] == "90" else (1, 2, 3)
        return {"dept": [{"hydrogens": hydrogens} | peak for peak in peaks]}
    # Carbons here rarely bear protons, so a DEPT does not show them.
    bare = [p["height"] for p in strong if 160 < p["shift"] < 185 or p["shift"] > 206]
    odd = [p["height"] for p in strong if p["shift"] < 16 or 121 < p["shift"] < 131]
    is_apt |= bool(bare) and not dept
    upright = sum(bare) < 0 if is_apt and bare else sum(odd) >= 0
    even = (0, 2) if is_apt else (2,)
    notes.append(
        f"The 13C lines have both signs, so they were read as {'APT' if is_apt else 'DEPT-135'}."
    )
    typed = [p | {"hydrogens": (1, 3) if (p["height"] > 0) == upright else even} for p in peaks]
    return {"c13" if is_apt else "dept": typed}
