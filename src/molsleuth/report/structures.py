"""Structures as inline SVG, with atoms numbered and coloured by their fit."""

import re
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D

from molsleuth.chem.structure import parse_smiles
from molsleuth.report import wording as w
from molsleuth.report.assignments import group_of
from molsleuth.report.svg import COLOURS, DASHES, GREY, element, hover_keys
from molsleuth.score.explain import Assignment

_BOND_PX = 36
_DISC_PX = 10
_FILLS = {"fits": "#d3eaf8", "misfit": "#fbc9a4", "missing": "#fdf3c4"}
_SMALLEST_PX = np.array([170, 120])


def draw(smiles: str, assignments: Sequence[Assignment] = (), numbered: bool = False) -> Markup:
    mol = parse_smiles(smiles)
    bonds, places, size = _skeleton(mol)
    under, over = [], []
    for atom in mol.GetAtoms():
        index = atom.GetIdx()
        own = [a for a in assignments if index in a.atoms]
        status, (x, y) = status_of(own), places[index]
        if status or own:
            disc = element(
                "circle",
                cx=x,
                cy=y,
                r=_DISC_PX,
                fill=_FILLS.get(status or "", "none"),
                stroke=COLOURS[status] if status in ("misfit", "missing") else None,
                stroke_width=1.5,
                stroke_dasharray=DASHES.get(status or ""),
                class_=f"disc {status or ''}".strip(),
                data_keys=f"a{index}" if numbered else None,
            )
            under.append(disc)
        if numbered:
            over.append(_number(atom, places, own))
    # A margin for the numbers, and a smallest frame so that ethanol is not blown up to fill a card.
    frame = np.maximum(size + (36 if numbered else 10), _SMALLEST_PX)
    box = " ".join(f"{value:.0f}" for value in (*(size - frame) / 2, *frame))
    return element(
        "svg",
        *under,
        bonds,
        *over,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=box,
        width=int(frame[0]),
        height=int(frame[1]),
        class_="structure",
        role="img",
        aria_label=f"Structure {smiles}",
    )


def status_of(assignments: Sequence[Assignment]) -> str | None:
    """An atom's worst news. One that any spectrum shows is not missing, and an OH never is."""
    found = {a.status for a in assignments if not (a.exchangeable and a.status == "missing")}
    return next((status for status in ("misfit", "fits", "missing") if status in found), None)


def _skeleton(mol: Chem.Mol) -> tuple[Markup, np.ndarray, np.ndarray]:
    """RDKit's bonds and element symbols, the atoms' places, and the drawing's size."""
    rdDepictor.Compute2DCoords(mol, useRingTemplates=True)
    if mol.GetNumBonds():
        rdDepictor.StraightenDepiction(mol)
    drawer = rdMolDraw2D.MolDraw2DSVG(-1, -1)
    options = drawer.drawOptions()
    options.useBWAtomPalette()  # Colour is kept for the fit.
    options.clearBackground, options.bondLineWidth = False, 1.5
    options.scalingFactor, options.fixedFontSize = _BOND_PX / 1.5, 14
    drawer.DrawMolecule(rdMolDraw2D.PrepareMolForDrawing(mol, addChiralHs=False))
    drawer.FinishDrawing()
    points = [drawer.GetDrawCoords(index) for index in range(mol.GetNumAtoms())]
    # Only paths are taken, and letters are paths too: no text can pass from a SMILES into the page.
    paths = []
    for tag in re.findall(r"<path\b[^>]*>", drawer.GetDrawingText()):
        given = dict(re.findall(r"(\w+)='([^']*)'", tag))
        looks = given | dict(re.findall(r"([\w-]+):([^;]+)", given.get("style", "")))
        kept = ("fill", "stroke", "stroke-width", "stroke-dasharray")
        outline = " ".join(given["d"].split())
        paths.append(element("path", d=outline, **{name: looks.get(name) for name in kept}))
    size = np.array([drawer.Width(), drawer.Height()], float)
    return (
        element("g", *paths, stroke_linecap="round"),
        np.array([(p.x, p.y) for p in points]),
        size,
    )


def _number(atom: Chem.Atom, places: np.ndarray, own: Sequence[Assignment]) -> Markup:
    """The atom's number, in the emptiest direction, and a target for the pointer."""
    index = atom.GetIdx()
    here = places[index]
    others = [place for i, place in enumerate(places) if i != index]
    others += [(here + places[other.GetIdx()]) / 2 for other in atom.GetNeighbors()]
    angles = np.radians(np.arange(-90, 270, 15))
    spots = here + 17.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    if atom.GetAtomicNum() != 6 and atom.GetTotalNumHs() and atom.GetDegree() < 2:
        spots = spots[np.abs(np.cos(angles)) < 0.3]  # The H is written beside the symbol.
    elif atom.GetAtomicNum() != 6 and atom.GetTotalNumHs():
        away = here - np.mean([places[other.GetIdx()] for other in atom.GetNeighbors()], axis=0)
        upright = abs(away[1]) > 2.5 * abs(away[0])
        others.append(here + 12 * np.sign(away) * ((0, 1) if upright else (1, 0)))
    distances = np.linalg.norm(spots[:, None] - np.reshape(others, (1, -1, 2)), axis=2)
    x, y = spots[(1 / (1 + distances) ** 4).sum(axis=1).argmin()]
    lines = [f"{group_of(atom)} {index + 1}"] + [
        f"{w.TECHNIQUES[a.technique]} {w.shifts(a.technique, a.measured) or 'not seen'}, "
        f"predicted {w.shifts(a.technique, a.predicted)}"
        for a in own
    ]
    label = element(
        "text", str(index + 1), x=x, y=y + 3.5, font_size=10, text_anchor="middle", fill=GREY
    )
    target = element(
        "circle",
        element("title", "\n".join(lines)),
        cx=here[0],
        cy=here[1],
        r=_DISC_PX + 5,
        fill="transparent",
        class_="atom",
        data_keys=hover_keys(own) or f"a{index}",
        data_atom=index,
    )
    return label + target
