"""Structures of one formula, drawn by the bond network from nothing or from part of another."""

from functools import cached_property

import numpy as np

from molsleuth.chem.editing import room_for
from molsleuth.chem.graph import ELEMENT, Graphs, graphs_of
from molsleuth.models.bonds import BondNetwork, Chances
from molsleuth.propose.bonds import steps
from molsleuth.propose.bonds.anneal import anneal
from molsleuth.propose.bonds.energy import costs_of
from molsleuth.propose.bonds.features import (
    ATOM_FEATURES,
    PAIR_FEATURES,
    Drawing,
    Problem,
    atoms_of,
    blank_drawing,
    count_copies,
    describe,
)

# By judgement: the doubt that one step may add up, and the power to which the
# chances of atom types and counts are raised.
_RISK, _SHARPNESS = 1.0, 1.3
_FROM_AFAR, _NEAR_BY = (2.2, 250), (1.3, 60)
"""Annealing's first temperature, and its moves for each pair of atoms."""
_MOST_STEPS = 30


class Sampler:
    def __init__(self, network: BondNetwork, problem: Problem, rng: np.random.Generator) -> None:
        self.network, self.problem, self.rng = network, problem, rng
        self.runs = 0
        """How often the network has been asked, which is what takes the time."""
        self._size = int(problem.formula[2:].sum())
        self._first_steps: dict[bytes, Chances] = {}

    def draw(self) -> Graphs:
        """One structure, or none if the drawing does not come out."""
        return self._completed(*self._blank())

    def redraw(self, graph: Graphs, line_of: np.ndarray, doubts: np.ndarray) -> Graphs:
        """Erase about the doubtful atoms, and draw again. `line_of` is -1 for no line."""
        steps.seed(int(self.rng.integers(2**31)))
        drawing = steps.partly_erased(self.problem, *graph[:3], line_of.copy(), doubts)
        return self._completed(drawing, self._chances(drawing))

    def anneal(self, graph: Graphs, line_of: np.ndarray | None = None) -> Graphs:
        """Good isomers near to one with these lines; or, with none, anywhere."""
        elements = graph.atoms[:, ELEMENT]
        if line_of is None:
            (drawing, chances), line_of = self._blank(), np.full(self._size, -1)
            line_of[elements == 6] = drawing.lines[drawing.elements == 6]
            hottest, sweeps = _FROM_AFAR
        else:
            line_of = line_of.copy()
            drawing, chances = self._blank(count_copies(line_of, len(self.problem.carbons)))
            hottest, sweeps = _NEAR_BY
        frame = atoms_of(drawing, *graph[:2], line_of)
        order = np.r_[frame, np.setdiff1d(np.arange(self._size), frame)]
        costs = costs_of(self.problem, drawing, graph.atoms[order], chances.links, chances.types)
        return Graphs(*anneal(costs, *graph[:3], order, hottest, sweeps * self._size**2))

    def _blank(self, counts: np.ndarray | None = None) -> tuple[Drawing, Chances]:
        """With so many carbons for each line; by default, as many as the network might expect."""
        steps.seed(int(self.rng.integers(2**31)))
        formula = self.problem.formula
        counts = steps.choose_copies(self._copies, formula[6])[:-1] if counts is None else counts
        drawing = blank_drawing(counts, formula[6] - counts.sum(), formula)
        if (key := counts.tobytes()) not in self._first_steps:
            self._first_steps[key] = self._chances(drawing)
        return drawing, self._first_steps[key]

    @cached_property
    def _copies(self) -> np.ndarray:
        lines = len(self.problem.carbons)
        drawing = blank_drawing(np.ones(lines, np.int64), 0, self.problem.formula)
        chances = self._chances(drawing, counting=True)
        return np.vstack([chances.copies[:lines], chances.unseen]) ** _SHARPNESS + 1e-9

    def _chances(self, drawing: Drawing, counting: bool = False) -> Chances:
        n, self.runs = len(drawing.lines), self.runs + 1
        atoms = np.empty((n, ATOM_FEATURES), np.uint8)
        pairs = np.empty((n, n, PAIR_FEATURES), np.uint8)
        describe(self.problem, drawing, counting, atoms, pairs)
        return self.network(atoms, pairs)

    def _completed(self, drawing: Drawing, chances: Chances) -> Graphs:
        for _ in range(_MOST_STEPS):
            links, types = chances.links.copy(), chances.types**_SHARPNESS
            if not steps.draw_more(self.problem, drawing, links, types, _RISK):
                break
            if steps.is_complete(self.problem, drawing):
                break
            chances = self._chances(drawing)
        atoms, neighbours, orders = room_for(self._size)
        graph = Graphs(atoms, neighbours, orders, np.array([0, self._size]))
        return graph if steps.finish(self.problem, drawing, *graph[:3]) else graphs_of([])
