"""Questions for the bond network: made-up spectra, and a drawing of which part is hidden."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import randint, random

from molsleuth.chem.graph import CHARGE, ELEMENT, HYDROGENS, Graphs, bond_distances
from molsleuth.propose.bonds.features import (
    ATOM_FEATURES,
    MOST_COPIES,
    PAIR_FEATURES,
    Drawing,
    Problem,
    atoms_of,
    blank_drawing,
    count_copies,
    describe,
)
from molsleuth.propose.bonds.frame import fold
from molsleuth.techniques.nmr.ties import tie
from molsleuth.training.bonds.spectra import correlations, measured_shifts, observed_carbons


class Examples(NamedTuple):
    graphs: Graphs
    shifts: np.ndarray
    """float32 [atoms, 5], as the predictor gives them."""
    first: np.ndarray
    """[atoms]: the first atom that gives the same signal, numbered within the molecule."""
    types: np.ndarray
    """[atoms]: rows of `atom_types`, or -1 outside the frame."""
    atom_types: np.ndarray


class Batch(NamedTuple):
    """The network's two inputs, then the targets of its four outputs."""

    atoms: np.ndarray
    pairs: np.ndarray
    links: np.ndarray
    types: np.ndarray
    copies: np.ndarray
    unseen: np.ndarray


def empty_batch(molecules: int, atoms: int) -> Batch:
    return Batch(
        np.empty((molecules, atoms, ATOM_FEATURES), np.uint8),
        np.empty((molecules, atoms, atoms, PAIR_FEATURES), np.uint8),
        np.empty((molecules, atoms, atoms), np.int8),
        np.empty((molecules, atoms), np.int8),
        np.empty((molecules, atoms), np.int8),
        np.empty(molecules, np.int8),
    )


@njit(cache=True, nogil=True)
def fill(batch: Batch, examples: Examples, chosen: np.ndarray, seed: int) -> None:
    """The batch must have room for each molecule's frame."""
    np.random.seed(seed)
    batch.links[:], batch.types[:], batch.copies[:], batch.unseen[:] = -1, -1, -1, -1
    graphs = examples.graphs
    for k, molecule in enumerate(chosen):
        rows = slice(graphs.starts[molecule], graphs.starts[molecule + 1])
        atoms, neighbours, types = graphs.atoms[rows], graphs.neighbours[rows], examples.types[rows]
        problem, row_of = _problem(examples, rows)
        counts = count_copies(row_of, len(problem.carbons))
        unseen = problem.formula[6] - counts.sum()
        drawing = blank_drawing(np.ones_like(counts), 0, problem.formula)
        is_plain = unseen == 0 and (counts == 1).all()
        counting = 0 < len(drawing.lines) <= batch.atoms.shape[1]
        counting &= random() < (0.06 if is_plain else 0.2)
        if counting:
            batch.copies[k, : len(counts)], batch.unseen[k] = counts, min(unseen, MOST_COPIES - 1)
        else:
            drawing = blank_drawing(counts, unseen, problem.formula)
        atom_of = atoms_of(drawing, atoms, neighbours, row_of)
        links = fold(atoms, neighbours, graphs.orders[rows])[1]
        if not counting:
            _reveal(drawing, links[atom_of][:, atom_of], types[atom_of], atoms[atom_of, HYDROGENS])
        describe(problem, drawing, counting, batch.atoms[k], batch.pairs[k])
        for i in np.flatnonzero(atom_of >= 0):
            batch.types[k, i] = types[atom_of[i]] if drawing.types[i] < 0 else -1
            for j in range(i):
                if atom_of[j] >= 0 and not drawing.links[i, j]:
                    batch.links[k, i, j] = links[atom_of[i], atom_of[j]]


@njit(cache=True, nogil=True)
def _problem(examples: Examples, rows: slice) -> tuple[Problem, np.ndarray]:
    atoms = examples.graphs.atoms[rows]
    distances = bond_distances(examples.graphs.neighbours[rows])
    shifts, first = measured_shifts(atoms, examples.shifts[rows], examples.first[rows])
    has_hmbc = random() < 0.86
    has_cosy, has_hsqc = random() < (0.85 if has_hmbc else 0.25), random() < 0.7 + 0.28 * has_hmbc
    has_c13 = not has_hsqc or random() < (0.72 if has_hmbc else 0.9)
    scatter = 0.1 if random() < 0.2 else 0.5 * 8 ** (random() ** 1.5)
    hmbc = correlations(atoms, distances, shifts, first, True, scatter)
    cosy = correlations(atoms, distances, shifts, first, False, scatter)
    hmbc, cosy = hmbc[: len(hmbc) * has_hmbc], cosy[: len(cosy) * has_cosy]
    carbons, row_of = observed_carbons(atoms, shifts, first, hmbc, has_c13, has_hsqc)
    formula = np.zeros(128, np.int64)
    for atom in atoms:
        formula[0] += atom[CHARGE]
        formula[1] += atom[HYDROGENS]
        formula[atom[ELEMENT]] += 1
    return Problem(carbons, tie(hmbc, cosy, carbons), formula, has_c13, examples.atom_types), row_of


@njit(cache=True, nogil=True)
def _reveal(drawing: Drawing, links: np.ndarray, types: np.ndarray, hydrogens: np.ndarray) -> None:
    """Draw nothing, a random part, or all but some patches: the states that decoding meets."""
    n, way = len(types), random()
    if way < 0.18:
        return
    shown, erased = random(), np.zeros(n, np.bool_)
    if way > 0.62:
        shown = 1.0 if random() < 0.6 else shown**0.3
        for _ in range(randint(1, 4)):
            atom = randint(n)
            for _ in range(randint(1, 3 + n // 2)):
                erased[atom] = True
                beside = np.flatnonzero(links[atom])
                if len(beside):
                    atom = beside[randint(len(beside))]
    # What is next to protons is surer, and so is drawn first.
    bias, typed = 2 * random(), shown ** (2.5 * random())
    redrawn = 0.0 if random() < 0.4 else random()
    for i in range(n):
        if random() < (redrawn if erased[i] else typed):
            drawing.types[i] = types[i]
        for j in range(i):
            bare = (hydrogens[i] == 0) + (hydrogens[j] == 0)
            chance = redrawn**2 if erased[i] or erased[j] else shown ** ((1 + bias) ** (bare - 0.7))
            if links[i, j] and random() < chance:
                drawing.links[i, j] = drawing.links[j, i] = links[i, j]
