"""Isomers made of pieces of other molecules, edited until they have the formula."""

from functools import cache

import numpy as np
from numba import njit

from molsleuth.chem import editing
from molsleuth.chem.editing import ROOM, pick
from molsleuth.chem.formula import ATOMIC_NUMBERS, Formula
from molsleuth.chem.graph import CHARGE, ELEMENT, HYDROGENS, Graphs, graphs_of
from molsleuth.chem.structure import MAIN_GROUP, parse_smiles

LARGEST_DONOR = 62
"""A piece is a set of bits in one 64-bit number."""

# Moves keep each atom's charge and valence, so groups such as nitro or sulfonyl can only come in
# as pieces. The rest are rings and protecting groups, which single moves would rarely assemble.
_STOCK = """
C c1ccccc1 Cc1ccccc1 COc1ccccc1 Clc1ccccc1 Fc1ccccc1 Brc1ccccc1 Cc1ccncc1 Cc1ccco1 Cc1cccs1
c1ccc2ccccc2c1 c1ccc2[nH]ccc2c1 CC1CCCCC1 CC1CC1 CN1CCOCC1 CN1CCCCC1 CCCCCCCCCCCC CC(=O)OCC
CC(=O)N(C)C CC(=O)O CC(N)=O CC#N CC=O CC=C CC#C CC(F)(F)F COC(F)(F)F CC(Cl)(Cl)Cl CI CSC
CNC(=O)OC(C)(C)C COC(=O)OCc1ccccc1 C[N+](=O)[O-] O=[N+]([O-])c1ccccc1 CO[N+](=O)[O-]
CN=[N+]=[N-] CC=[N+]=[N-] C[N+]#[C-] [O-][n+]1ccccc1 CS(C)=O CS(C)(=O)=O CS(N)(=O)=O CS(=O)(=O)O
Cc1ccc(S(=O)(=O)NC)cc1 COS(=O)(=O)C(F)(F)F CS(F)(F)(F)(F)F COP(C)(=O)OCC COP(=O)(O)O COP(=S)(OC)SC
CP(=O)(c1ccccc1)c1ccccc1 C[Si](C)(C)C CO[Si](C)(C)C(C)(C)C CB(O)O CB1OC(C)(C)C(C)(C)O1
C[N+](C)(C)C C[n+]1ccccc1 Cn1cc[n+](C)c1 C[NH3+] C[S+](C)C C[P+](C)(C)C CC(=O)[O-] CS(=O)(=O)[O-]
C[B-](F)(F)F
"""
_KINDS = np.array([0, *sorted(MAIN_GROUP)])
_COLUMN = np.zeros(128, np.int64)
_COLUMN[_KINDS] = np.arange(len(_KINDS))
_MOLECULE, _MEMBERS, _END = range(3)


@cache
def stock() -> Graphs:
    return graphs_of(map(parse_smiles, _STOCK.split()))


def counts_by_element(formula: Formula) -> np.ndarray:
    """int64 [128]: atoms by atomic number, and the charge at 0."""
    counts = np.zeros(128, np.int64)
    counts[0] = formula.charge
    for symbol, count in formula.counts:
        counts[ATOMIC_NUMBERS[symbol]] = count
    return counts


class Splicer:
    """Cuts molecules at their chain bonds, and joins two pieces at a time."""

    def __init__(self, donors: Graphs, formula: Formula) -> None:
        self.donors = donors
        self.target = counts_by_element(formula)
        self.pieces, self.contents = _cut(*donors)

    def isomers(self, weights: np.ndarray, count: int, rng: np.random.Generator) -> Graphs:
        """Up to `count` isomers. `weights` says how often each donor is drawn on."""
        owners = self.pieces[:, _MOLECULE]
        lacking = self.target[_KINDS] - self.contents
        # A piece with atoms that the formula has no room for is of little use.
        chances = (
            weights[owners] / np.bincount(owners)[owners] * 0.4 ** (-lacking[:, 2:]).clip(0).sum(1)
        )
        firsts = rng.choice(len(owners), count, p=chances / chances.sum())
        partners = rng.choice(len(owners), 600, p=np.sqrt(chances) / np.sqrt(chances).sum())
        used = np.flatnonzero(lacking.any(0) | self.contents.any(0))
        costs = np.array([8, 1, *[3] * (len(_KINDS) - 2)])[used]
        seconds = _complements(
            lacking[:, used] * costs, self.contents[:, used] * costs, firsts, partners
        )
        seed = int(rng.integers(2**31))
        return Graphs(*_join(*self.donors, self.pieces, firsts, seconds, self.target, seed))


@njit(cache=True, nogil=True)
def _cut(
    atoms: np.ndarray, neighbours: np.ndarray, orders: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's molecule, atoms and open end, and its content of each of _KINDS.

    A whole molecule is a piece too, with an open end of -1: any of its hydrogens.
    """
    pieces = np.zeros((2 * len(atoms) + len(starts), 3), np.int64)
    contents, used = np.zeros((len(pieces), len(_KINDS)), np.int64), 0
    for m in range(len(starts) - 1):
        a, b = starts[m], starts[m + 1]
        for end in range(-1, b - a):
            for slot in range(1 if end < 0 else neighbours.shape[1]):
                members = (1 << b - a) - 1
                if end >= 0:
                    other = neighbours[a + end, slot]
                    if (
                        orders[a + end, slot] != 1
                        or atoms[a + end, CHARGE] * atoms[a + other, CHARGE]
                    ):
                        continue
                    members = editing.reached(neighbours[a:b], end, other)
                    if members >> other & 1:
                        continue
                pieces[used, _MOLECULE], pieces[used, _MEMBERS], pieces[used, _END] = (
                    m,
                    members,
                    end,
                )
                contents[used, 1] = -1 if end < 0 else 0
                for i in range(b - a):
                    if members >> i & 1:
                        contents[used, 0] += atoms[a + i, CHARGE]
                        contents[used, 1] += atoms[a + i, HYDROGENS]
                        contents[used, _COLUMN[atoms[a + i, ELEMENT]]] += 1
                used += 1
    return pieces[:used].copy(), contents[:used].copy()


@njit(cache=True, nogil=True)
def _complements(
    lacking: np.ndarray, contents: np.ndarray, firsts: np.ndarray, partners: np.ndarray
) -> np.ndarray:
    """For each first piece, the partner nearest to what it lacks; -1 if a hydrogen is nearer."""
    seconds = np.full(len(firsts), -1, np.int64)
    for k, first in enumerate(firsts):
        nearest = -1
        for kind in range(lacking.shape[1]):
            nearest += abs(lacking[first, kind])
        # Each starts elsewhere and sees a part, so that one first piece gets different partners.
        for step in range(len(partners) // 2):
            partner, distance = partners[(k * 37 + step) % len(partners)], 0
            for kind in range(lacking.shape[1]):
                distance += abs(lacking[first, kind] - contents[partner, kind])
            if distance < nearest:
                nearest, seconds[k] = distance, partner
            if nearest <= 0:
                break
    return seconds


@njit(cache=True, nogil=True)
def _join(
    all_atoms: np.ndarray,
    all_neighbours: np.ndarray,
    all_orders: np.ndarray,
    starts: np.ndarray,
    pieces: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    target: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    np.random.seed(seed)
    size = 0
    for count in target[2:]:
        size += count
    own, neighbours, orders = editing.room_for(len(firsts) * size)
    atoms, bonds = np.zeros((ROOM, 4), np.int8), np.zeros((ROOM, ROOM), np.int8)
    used = 0
    for k in range(len(firsts)):
        n, previous = 0, -1
        for piece in (firsts[k], seconds[k]):
            if piece < 0:
                break
            m, members, end = pieces[piece, _MOLECULE], pieces[piece, _MEMBERS], pieces[piece, _END]
            rows, joint = slice(starts[m], starts[m + 1]), n
            after = editing.copy_in(
                atoms, bonds, n, all_atoms[rows], all_neighbours[rows], all_orders[rows], members
            )
            if end < 0 or not pick(8):
                joint += max(0, editing.pick_with_hydrogen(atoms[n:], after - n, -1))
            else:
                for i in range(end):
                    joint += members >> i & 1
            if previous >= 0:
                editing.change_bond(atoms, bonds, previous, joint, 1)
            n, previous = after, joint
        out = slice(used, used + size)
        if editing.fit_formula(atoms, bonds, n, target):
            used += size * editing.copy_out(atoms, bonds, own[out], neighbours[out], orders[out])
    return own[:used], neighbours[:used], orders[:used], np.arange(0, used + 1, size)
