"""A rough cost of a structure whose carbons have their lines, quick enough for a million a second.

It adds up the network's first guess at each link and atom type, and the correlations. Sets of
atoms are the bits of one number.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import intrinsic

from molsleuth.chem.graph import CHARGE, ELEMENT, HYDROGENS
from molsleuth.propose.bonds import frame as f
from molsleuth.propose.bonds.features import Drawing, Problem
from molsleuth.techniques.nmr.couplings import COSY_SHOWN, HMBC_SHOWN, proton_kind
from molsleuth.techniques.nmr.ties import CHOICES

NEIGHBOURS, PROTONS, PI = range(3)
"""The rows of a state, int64 [3, atoms]. Its π bonds are counted on each atom, and not paired."""
# By judgement, in nats: each further piece, an atom whose π bond has no partner, an oxygen or a
# halogen on oxygen, a peak that is left unexplained; and an atom in a ring of 3 or 4, or of 5 or 6.
_PIECE, _LONE_PI, _ON_OXYGEN, _UNEXPLAINED, _STRAINED, _USUAL_RING = 5.0, 3.0, 3.5, 4.5, 0.8, -0.35
_LINK_WEIGHT, _LEAST_CHANCE = 0.8, 3e-4
_CODES = 4 * 3 * 3 * 3 * 5


class Costs(NamedTuple):
    """The frame's atoms come first, as in its drawing."""

    types: np.ndarray
    """[frame, codes]"""
    bonds: np.ndarray
    ethers: np.ndarray
    """Both [frame, frame]."""
    lines: np.ndarray
    members: np.ndarray
    """The atoms of each line."""
    absent: np.ndarray
    """[frame, HMBC or COSY]: for each atom that its protons should correlate with."""
    pairs: np.ndarray
    """[pairs, 3]: a peak, and two lines that it could join."""
    pair_costs: np.ndarray
    """[pairs, 4]: of that, if they are 0 to 3 bonds apart."""
    kinds: np.ndarray
    """The carbons, the carbons with cross peaks, the oxygens, and each of the four halogens."""


@intrinsic
def _population_count(_context: Any, bits: Any) -> Any:
    return bits(bits), lambda _context, builder, _signature, given: builder.ctpop(given[0])


count_bits: Any = _population_count
"""How many bits are set, in one instruction. Only compiled code can call it."""


@njit(cache=True, nogil=True, inline="always")
def lowest(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


@njit(cache=True, nogil=True, inline="always")
def _code(hydrogens: int, pi: int, oxo: int, other_ends: int, halogen: int) -> int:
    code = (min(hydrogens, 3) * 3 + min(pi, 2)) * 3 + min(oxo, 2)
    return (code * 3 + min(other_ends, 2)) * 5 + halogen


@njit(cache=True, nogil=True)
def costs_of(
    problem: Problem, drawing: Drawing, atoms: np.ndarray, links: np.ndarray, types: np.ndarray
) -> Costs:
    """From the network's chances for a blank drawing. `atoms` are in the order of the state."""
    n, carbons, ties = len(drawing.lines), problem.carbons, problem.ties
    chances, hydrogens = np.zeros((n, _CODES)), np.zeros((len(carbons), 4))
    members, kinds = np.zeros(len(carbons), np.int64), np.zeros(7, np.int64)
    for i, line in enumerate(drawing.lines):
        for number, row in enumerate(problem.atom_types):
            if row[ELEMENT] == atoms[i, ELEMENT] and row[CHARGE] == atoms[i, CHARGE]:
                halogen = 1 + int(np.argmax(row[f.FLUORO :])) if row[f.FLUORO :].any() else 0
                ends = row[f.HYDROXY] + row[f.OXIDE]
                code = _code(row[HYDROGENS], row[f.PI], row[f.OXO], ends, halogen)
                chances[i, code] += types[i, number]
                hydrogens[max(line, 0), min(row[HYDROGENS], 3)] += types[i, number] * (line >= 0)
        if line >= 0:
            members[line] |= 1 << i
            kinds[1] |= int(not np.isnan(carbons[line, 1])) << i
    for kind, element in enumerate((6, 0, 8, *f.HALOGENS)):
        for i in range(len(atoms)):
            kinds[kind] |= int(atoms[i, ELEMENT] == element) << i
    protons = (~np.isnan(carbons[:, 1:3])).sum(1)
    # A full HMBC has about four peaks a proton, and a full COSY one.
    coverage = np.array([ties.hmbc / 4.0, len(ties.owners) - ties.hmbc]) / max(protons.sum(), 1)
    shown = np.empty((len(carbons), 2, 4))
    for line in range(len(carbons)):
        kind = proton_kind(6, 1 + int(np.argmax(hydrogens[line, 1:])), carbons[line, 0])
        shown[line, 0] = HMBC_SHOWN[kind] * min(coverage[0], 0.9)
        shown[line, 1] = COSY_SHOWN * min(coverage[1], 0.7)
    absent = np.zeros((n, 2))
    for i, line in enumerate(drawing.lines):
        if line >= 0:
            each = protons[line] / count_bits(members[line])
            absent[i, 0] = -each * np.log(1 - shown[line, 0, 1:3].mean())
            absent[i, 1] = -each * np.log(1 - shown[line, 1, 1]) / 2
    pairs, pair_costs = _pairs(problem, members, shown)
    return Costs(
        -np.log(chances + _LEAST_CHANCE),
        -_LINK_WEIGHT * np.log(links[:, :, f.BOND] + links[:, :, f.EPOXIDE] + _LEAST_CHANCE),
        -_LINK_WEIGHT * np.log(links[:, :, f.ETHER] + links[:, :, f.EPOXIDE] + _LEAST_CHANCE),
        drawing.lines,
        members,
        absent,
        pairs,
        pair_costs,
        kinds,
    )


@njit(cache=True, nogil=True)
def _pairs(
    problem: Problem, members: np.ndarray, shown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Peaks of loose protons are left to the network's guess, and to the scorer."""
    owners, shares, used = problem.ties.owners, problem.ties.shares, 0
    pairs = np.zeros((len(owners) * CHOICES**2, 3), np.int64)
    costs = np.zeros((len(pairs), 4))
    for peak in range(len(owners)):
        for choice in range(CHOICES**2 if owners[peak, :, 0].max() < len(members) else 0):
            a, b = owners[peak, 0, choice // CHOICES], owners[peak, 1, choice % CHOICES]
            share = shares[peak, 0, choice // CHOICES] * shares[peak, 1, choice % CHOICES]
            if share > 0.02 and max(a, b) < len(members) and members[a] and members[b]:
                chances = shown[b, int(peak >= problem.ties.hmbc)]
                share /= shares[peak, 0, 0] * shares[peak, 1, 0]
                pairs[used, 0], pairs[used, 1], pairs[used, 2] = peak, a, b
                costs[used] = -np.log(share * chances / (1 - chances) + 1e-9) - _UNEXPLAINED
                used += 1
    return pairs[:used], costs[:used]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _spread(neighbours: np.ndarray, start: int, among: int) -> int:
    """The piece that holds `start`."""
    piece = edge = start
    while edge:
        new = neighbours[lowest(edge)] & among & ~piece
        piece, edge = piece | new, (edge & (edge - 1)) | new
    return piece


@njit(cache=True, nogil=True, fastmath=True)
def energy(costs: Costs, state: np.ndarray, shells: np.ndarray) -> float:
    """`shells` is room for int64 [lines, 4]: the atoms that are 0 to 3 bonds from each line's."""
    neighbours, frame, kinds = state[NEIGHBOURS], len(costs.lines), costs.kinds
    total, in_frame, everything = 0.0, (1 << frame) - 1, (1 << len(neighbours)) - 1
    oxo = ends = 0
    for i in range(frame, len(neighbours)):
        own = neighbours[i]
        total += _ON_OXYGEN * count_bits(own & ~in_frame)
        if state[PI, i]:
            oxo |= 1 << i
        elif own & (own - 1) == 0:
            ends |= 1 << i & kinds[2]
        elif own & ~in_frame == 0:
            total += costs.ethers[lowest(own), lowest(own & (own - 1))]
    for line in range(len(shells)):
        shells[line, 0], shells[line, 1], shells[line, 2], shells[line, 3] = (
            costs.members[line],
            0,
            0,
            0,
        )
    wanting = odd = 0
    for i in range(frame):
        first, second, third, strained, usual = neighbours[i], 0, 0, 0, 0
        left, near = first, first | 1 << i
        while left:
            j, left = lowest(left), left & (left - 1)
            total += costs.bonds[i, j] if j < i else 0.0
            strained |= neighbours[j] & (first | second)
            second |= neighbours[j] & ~near
        left = second
        while left:
            beyond, left = neighbours[lowest(left)] & ~near, left & (left - 1)
            usual |= beyond & (second | third)
            third |= beyond & ~second
        total += _STRAINED * (strained != 0) + _USUAL_RING * (usual != 0)
        halogen, oxos = 0, count_bits(first & oxo)
        for k in range(4 if first & ~in_frame & ~kinds[2] else 0):
            halogen = 4 - k if first & kinds[6 - k] else halogen
        pi = state[PI, i] - oxos
        total += costs.types[
            i, _code(state[PROTONS, i], max(pi, 0), oxos, count_bits(first & ends), halogen)
        ]
        total += _LONE_PI * (pi < 0)
        wanting, odd = wanting | int(pi > 0) << i, odd | (pi & 1) << i
        total += costs.absent[i, 0] * count_bits((first | second) & kinds[0])
        total += costs.absent[i, 1] * count_bits(first & kinds[1])
        line = costs.lines[i]
        if line >= 0:
            shells[line, 1] |= first
            shells[line, 2] |= second
            shells[line, 3] |= third
    while wanting:
        piece = _spread(neighbours, wanting & -wanting, wanting)
        total += _LONE_PI * (count_bits(piece & odd) & 1 or piece & (piece - 1) == 0)
        wanting &= ~piece
    while everything:
        everything &= ~_spread(neighbours, everything & -everything, everything)
        total += _PIECE * (everything != 0)
    best = 0.0
    for k in range(len(costs.pairs)):
        atoms, line = costs.members[costs.pairs[k, 1]], costs.pairs[k, 2]
        for apart in range(4):
            best = min(best, costs.pair_costs[k, apart] if shells[line, apart] & atoms else 0.0)
        if k + 1 == len(costs.pairs) or costs.pairs[k + 1, 0] != costs.pairs[k, 0]:
            total, best = total + best, 0.0
    return total
