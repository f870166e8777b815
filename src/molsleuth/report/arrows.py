"""Correlations on a structure, as papers draw them: HMBC arrows, bold COSY bonds, NOESY arcs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from molsleuth.report import structures
from molsleuth.report import wording as w
from molsleuth.report.svg import COLOURS, INK, element, hover_keys
from molsleuth.techniques.nmr.fit import Assignment

if TYPE_CHECKING:
    from molsleuth.score.certainty import Bond
    from molsleuth.workflows.results import Candidate

_OPEN, _THROUGH_SPACE = "#fbe38a", "#008060"
_HEAD_PX, _CLEAR_PX = 6.0, 6.0
_VICINAL = 3
LEGEND = {
    "hmbc": ("thin", "HMBC, from H to C"),
    "cosy": ("thick", "COSY"),
    "noesy": ("through-space", "NOESY"),
}
"""For each technique, the class of its sample line in the style sheet, and the words beside it."""


def draw_correlations(candidate: "Candidate", bonds: Sequence["Bond"] = ()) -> list[Markup]:
    """One drawing of the open bonds and the correlations through bonds, and one of the NOESY."""
    links = [a for a in candidate.assignments if a.partners]
    through_space = [a for a in links if a.technique == "noesy" and a.atoms != a.partners]
    through_bonds = [a for a in links if a.technique != "noesy"]
    open_bonds = [bond.atoms for bond in bonds if not bond.is_certain]
    drawings = [(through_bonds, open_bonds), (through_space, [])]
    return [_draw(candidate, *drawing) for drawing in drawings if any(drawing)]


def _draw(
    candidate: "Candidate", links: list[Assignment], open_bonds: list[tuple[int, int]]
) -> Markup:
    structure = candidate.structure
    index = {number: i for i, number in enumerate(structure.numbers)}

    def marks(places: np.ndarray) -> tuple[list[Markup], list[Markup], list[np.ndarray]]:
        under = [_line(places[[index[a], index[b]]], _OPEN, 11, "open") for a, b in open_bonds]
        over: list[Markup] = []
        taken: list[np.ndarray] = []
        for (technique, start, end), own in _by_atoms(links).items():
            ends = places[[index[start], index[end]]]
            title = ", ".join(
                f"{w.LABELS[technique]} {w.shifts(technique, a.measured)}" for a in own
            )
            if technique == "cosy" and own[0].bonds == _VICINAL:
                under.append(_line(ends, INK, 4.5, "bold"))
                continue
            curve = _curve(ends, places, taken)
            both_ways = technique != "hmbc"
            looks = _looks(technique, own[0])
            arrow = _arrow(curve, both_ways, looks["stroke"])
            over.append(
                element(
                    "g", element("title", title), *arrow, **looks, data_keys=hover_keys(own[:1]),
                    class_=f"signal arrow {technique} {own[0].status}",
                )
            )  # fmt: skip
        return under, over, taken

    return structures.draw_marked(structure, marks)


def _by_atoms(links: list[Assignment]) -> dict[tuple[str, int, int], list[Assignment]]:
    """The peaks of each pair of atoms, from the proton's. Of equivalent pairs one has the arrow."""
    pairs: dict[tuple[str, int, int], list[Assignment]] = {}
    for a in links:
        ends = list(zip(a.partners, a.atoms, strict=True))
        is_bond = a.technique == "cosy" and a.bonds == _VICINAL
        for start, end in ends if is_bond else ends[:1]:
            if a.technique != "hmbc":
                start, end = sorted((start, end))
            if start != end:
                pairs.setdefault((a.technique, start, end), []).append(a)
    return pairs


def _looks(technique: str, link: Assignment) -> dict[str, str]:
    if link.status == "misfit":
        return {"stroke": COLOURS["misfit"], "stroke_width": "1.8", "stroke_dasharray": "4 2"}
    if technique == "hmbc":
        dashes = {"stroke_dasharray": "3 2"} if w.is_remote(link) else {}
        return {"stroke": COLOURS["fits"], "stroke_width": "1"} | dashes
    colour = _THROUGH_SPACE if technique == "noesy" else INK
    return {"stroke": colour, "stroke_width": "1", "stroke_dasharray": "3 2"}


def _line(ends: np.ndarray, colour: str, width: float, kind: str) -> Markup:
    (x1, y1), (x2, y2) = ends.tolist()
    line = {"x1": x1, "y1": y1, "x2": x2, "y2": y2}
    return element(
        "line", **line, stroke=colour, stroke_width=width, stroke_linecap="round", class_=kind
    )


def _curve(ends: np.ndarray, atoms: np.ndarray, taken: list[np.ndarray]) -> np.ndarray:
    """The start, control point and end of the arc that keeps furthest from atoms and other arcs."""
    start, end = ends
    normal = np.array([[0, -1], [1, 0]]) @ (end - start) / max(np.linalg.norm(end - start), 1e-6)
    bows = np.array([9, -9, 14, -14, 20, -20, 27, -27, 35, -35])
    tops = (start + end) / 2 + bows[:, None] * normal
    distances = np.linalg.norm(tops[:, None] - np.vstack([atoms, *taken])[None], axis=2)
    top = tops[((1 / (3 + distances) ** 3).sum(1) + 6e-6 * np.abs(bows)).argmin()]
    taken.append(top)
    control = 2 * top - (start + end) / 2
    start, end = (point + _CLEAR_PX * _unit(control - point) for point in (start, end))
    return np.array([start, control, end])


def _arrow(curve: np.ndarray, both_ways: bool, colour: str) -> list[Markup]:
    parts = [
        element(
            "path", d="M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}".format(*curve.flat), fill="none"
        )
    ]
    for tip in curve[[2, 0] if both_ways else [2]]:
        back = _HEAD_PX * _unit(curve[1] - tip)
        side = 0.36 * back[::-1] * (1, -1)
        corners = " ".join(
            f"{x:.1f},{y:.1f}" for x, y in (tip, tip + back + side, tip + back - side)
        )
        parts.append(element("polygon", points=corners, fill=colour, stroke="none"))
    return parts


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-6)
