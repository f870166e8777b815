"""The compiled steps of drawing: choosing from the network's odds, and erasing to draw again."""

import numpy as np
from numba import njit

from molsleuth.chem.editing import ROOM, copy_in, copy_out, fit_formula
from molsleuth.chem.graph import ELEMENT
from molsleuth.propose.bonds.features import (
    MOST_COPIES,
    Drawing,
    Problem,
    atoms_of,
    blank_drawing,
    count_copies,
    left_to_place,
)
from molsleuth.propose.bonds.frame import (
    DEGREE,
    FLUORO,
    HALOGENS,
    LINK_DEGREE,
    LINK_OXYGENS,
    LINKS,
    fold,
    hydrogens_of,
    oxygens_of,
    unfold,
)

_SURE = 0.9
"""A choice that is less likely changes the odds of its rivals, which wait for the next step."""


@njit(cache=True, nogil=True)
def seed(number: int) -> None:
    """Numba keeps one generator for each thread."""
    np.random.seed(number)


@njit(cache=True, nogil=True)
def _choose(weights: np.ndarray) -> int:
    sums = np.cumsum(weights)
    return min(np.searchsorted(sums, np.random.random() * sums[-1], "right"), len(sums) - 1)


@njit(cache=True, nogil=True)
def choose_copies(chances: np.ndarray, carbons: int) -> np.ndarray:
    """A count from each row of `chances` [rows, MOST_COPIES], given that they sum to `carbons`.

    The last row counts the carbons that have no line, and takes up whatever the others cannot.
    """
    rest = np.zeros((len(chances), carbons + 1))
    for total in range(carbons + 1):
        rest[-1, total] = chances[-1, min(total, MOST_COPIES - 1)]
    for row in range(len(chances) - 2, -1, -1):
        for total in range(carbons + 1):
            for count in range(min(total + 1, MOST_COPIES)):
                rest[row, total] += chances[row, count] * rest[row + 1, total - count]
        rest[row] /= rest[row].max()
    counts = np.zeros(len(chances), np.int64)
    for row in range(len(chances) - 1):
        weights = np.zeros(min(carbons + 1, MOST_COPIES))
        for count in range(len(weights)):
            weights[count] = chances[row, count] * rest[row + 1, carbons - count]
        counts[row] = _choose(weights)
        carbons -= counts[row]
    counts[-1] = carbons
    return counts


@njit(cache=True, nogil=True)
def _degree(drawing: Drawing, i: int) -> int:
    degree = 0
    for link in drawing.links[i]:
        degree += LINK_DEGREE[link]
    return degree


@njit(cache=True, nogil=True)
def is_complete(problem: Problem, drawing: Drawing) -> bool:
    """Whether every atom has a type, and no two still want a link."""
    wanting = 0
    for i, own in enumerate(drawing.types):
        wanting += 2 if own < 0 else _degree(drawing, i) < problem.atom_types[own, DEGREE]
    return wanting < 2


@njit(cache=True, nogil=True)
def _rule_out(problem: Problem, drawing: Drawing, links: np.ndarray, types: np.ndarray) -> None:
    """Zero the chances of what is drawn already, or what valences and the formula forbid."""
    n, left = len(types), left_to_place(problem, drawing)
    room = np.zeros(n, np.int64)
    for i in range(n):
        own, degree, total = drawing.types[i], _degree(drawing, i), 0.0
        room[i] = (4 if own < 0 else problem.atom_types[own, DEGREE]) - degree
        if own >= 0:
            types[i] = 0
            continue
        for number, row in enumerate(problem.atom_types):
            fits = row[ELEMENT] == drawing.elements[i] and row[DEGREE] >= degree
            fits &= hydrogens_of(row) <= max(left[1], 0) + 1 and oxygens_of(row) <= left[8]
            for k in range(4):
                fits &= row[FLUORO + k] <= left[HALOGENS[k]]
            types[i, number] *= fits
            total += types[i, number]
        for number in range(len(problem.atom_types)):
            types[i, number] /= max(total, 1e-30)
    for i in range(n):
        for j in range(n):
            for link in range(LINKS):
                fits = link > 0 and i != j and not drawing.links[i, j]
                fits &= LINK_DEGREE[link] <= min(room[i], room[j]) and LINK_OXYGENS[link] <= left[8]
                links[i, j, link] *= fits


@njit(cache=True, nogil=True)
def draw_more(
    problem: Problem, drawing: Drawing, links: np.ndarray, types: np.ndarray, risk: float
) -> bool:
    """Draw from the likeliest down, until the doubts add up to `risk`. False if nothing is left.

    `links` [atoms, atoms, LINKS] and `types` [atoms, types] are chances, and are used up.
    """
    n, drawn = len(types), False
    is_first = True
    while risk > 0:
        _rule_out(problem, drawing, links, types)
        best_link, best_type = int(np.argmax(links)), int(np.argmax(types))
        i, j, link = best_link // (n * LINKS), best_link // LINKS % n, best_link % LINKS
        atom = best_type // types.shape[1]
        link_chance, type_chance = links[i, j, link], types[atom].max()
        chance = max(link_chance, type_chance)
        if chance < (1e-6 if is_first else 0.3):
            break
        if type_chance >= link_chance:
            drawing.types[atom] = _choose(types[atom])
            is_usual = types[atom, drawing.types[atom]] >= _SURE
            ends = (atom, atom)
        else:
            is_usual = np.random.random() < chance
            if not is_usual:
                i, j, link = _rival(links, i, j, link)
            drawing.links[i, j] = drawing.links[j, i] = link
            links[i, j], links[j, i], ends = 0, 0, (i, j)
        if chance < _SURE or not is_usual:
            _put_off(links, types, ends)
        risk, drawn, is_first = risk - (1 - chance), True, False
    return drawn


@njit(cache=True, nogil=True)
def _rival(links: np.ndarray, i: int, j: int, link: int) -> tuple[int, int, int]:
    """Another link of one of the ends, in place of this one; or this one, if it has no rival."""
    both = np.concatenate((links[i].ravel(), links[j].ravel()))
    both[j * LINKS + link] = both[(len(links) + i) * LINKS + link] = 0
    if both.sum() <= 0:
        return i, j, link
    chosen = _choose(both)
    return (i if chosen < len(both) // 2 else j), chosen // LINKS % len(links), chosen % LINKS


@njit(cache=True, nogil=True)
def _put_off(links: np.ndarray, types: np.ndarray, ends: tuple[int, int]) -> None:
    """Leave these atoms, and those that they might have been linked to, for the next step."""
    affected = np.zeros(len(types), np.bool_)
    for end in ends:
        for i in range(len(types)):
            affected[i] |= i == end or links[end, i].max() > 0.08
    for atom in np.flatnonzero(affected):
        links[atom], links[:, atom], types[atom] = 0, 0, 0


@njit(cache=True, nogil=True)
def finish(
    problem: Problem, drawing: Drawing, own: np.ndarray, neighbours: np.ndarray, orders: np.ndarray
) -> bool:
    """Write the drawing as one molecule of the formula, with small edits if it needs them."""
    if (drawing.types < 0).any():
        return False
    shape = (ROOM, neighbours.shape[1])
    roomy = np.zeros((ROOM, 4), np.int8), np.zeros(shape, np.int16), np.zeros(shape, np.int8)
    n = unfold(problem.atom_types[drawing.types], drawing.links, *roomy)
    atoms, bonds = np.zeros((ROOM, 4), np.int8), np.zeros((ROOM, ROOM), np.int8)
    for _ in range(4 if n else 0):
        copy_in(atoms, bonds, 0, roomy[0][:n], roomy[1][:n], roomy[2][:n], -1)
        if fit_formula(atoms, bonds, n, problem.formula) and copy_out(
            atoms, bonds, own, neighbours, orders
        ):
            return True
    return False


@njit(cache=True, nogil=True)
def partly_erased(
    problem: Problem,
    atoms: np.ndarray,
    neighbours: np.ndarray,
    orders: np.ndarray,
    line_of: np.ndarray,
    doubts: np.ndarray,
) -> Drawing:
    """A molecule as a drawing, less some patches about the atoms that are most in doubt."""
    rows, links, _ = fold(atoms, neighbours, orders)
    counts = count_copies(line_of, len(problem.carbons))
    drawing = blank_drawing(counts, problem.formula[6] - counts.sum(), problem.formula)
    atom_of = atoms_of(drawing, atoms, neighbours, line_of)
    n = len(atom_of)
    for i in range(n):
        for j in range(n):
            drawing.links[i, j] = links[atom_of[i], atom_of[j]]
        for number, row in enumerate(problem.atom_types):
            if (row == rows[atom_of[i]]).all():
                drawing.types[i] = number
    erased, weights = np.zeros(n, np.bool_), doubts[atom_of]
    for _ in range(np.random.randint(2, 5)):
        atom = _choose(weights)
        for _ in range(np.random.randint(1, 3 + n // 4)):
            erased[atom], weights[atom] = True, weights[atom] / 100
            atom = _choose((drawing.links[atom] > 0) * (weights + 1e-9))
    for i in range(n):
        for j in range(n if erased[i] else 0):
            if drawing.links[i, j] or i == j:
                drawing.types[j] = -1
            drawing.links[i, j] = drawing.links[j, i] = 0
    return drawing
