"""Simulated annealing of the bonds between atoms that keep their lines."""

import numpy as np
from numba import njit

from molsleuth.chem.editing import copy_out, pick, room_for
from molsleuth.chem.graph import HYDROGENS, MAX_BONDS
from molsleuth.propose.bonds.energy import (
    NEIGHBOURS,
    PI,
    PROTONS,
    Costs,
    count_bits,
    energy,
    lowest,
)
from molsleuth.propose.bonds.frame import draw_double_bonds

_KEPT, _COLDEST = 16, 0.55
_FAVOURITES = 2048


@njit(cache=True, nogil=True)
def anneal(
    costs: Costs,
    atoms: np.ndarray,
    neighbours: np.ndarray,
    orders: np.ndarray,
    order: np.ndarray,
    hottest: float,
    moves: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Graphs` for the best isomers met on the way from one molecule.

    `order` says which of its atoms each of the state's is.
    """
    n, place = len(order), np.argsort(order)
    state, shells = np.zeros((3, n), np.int64), np.zeros((len(costs.members), 4), np.int64)
    for i, atom in enumerate(order):
        state[PROTONS, i] = atoms[atom, HYDROGENS]
        for slot in range(MAX_BONDS):
            if neighbours[atom, slot] >= 0:
                state[NEIGHBOURS, i] |= 1 << place[neighbours[atom, slot]]
                state[PI, i] += orders[atom, slot] - 1
    # New bonds are mostly tried where the network expects one.
    sums = np.cumsum(np.exp(-0.7 * costs.bonds.ravel()))
    favourites = np.searchsorted(sums, np.random.random(_FAVOURITES) * sums[-1])
    kept, energies = np.zeros((_KEPT, 3, n), np.int64), np.full(_KEPT, 1e9)
    trial, current, worst = state.copy(), energy(costs, state, shells), 0
    for move in range(moves):
        a, c = divmod(favourites[pick(_FAVOURITES)], len(costs.bonds))
        luck = pick(10)
        a, c = (pick(n) if luck < 1 else a), (pick(n) if luck < 4 else c)
        _copy(state, trial)
        if a == c or not _move(trial, a, c):
            continue
        new = energy(costs, trial, shells)
        if new < energies[worst] - 1e-4 and np.abs(energies - new).min() > 1e-4:
            kept[worst], energies[worst] = trial, new
            worst = int(np.argmax(energies))
        temperature = hottest + (_COLDEST - hottest) * move / moves
        if new - current < 12 and np.random.random() < np.exp((current - new) / temperature):
            state, trial, current = trial, state, new
    return _molecules(kept[energies < 1e9], atoms[order])


@njit(cache=True, nogil=True, inline="always")
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(3):
        for i in range(source.shape[1]):
            target[row, i] = source[row, i]


@njit(cache=True, nogil=True, inline="always")
def _any_of(bits: int) -> int:
    """-1 if there is none."""
    for _ in range(pick(count_bits(bits))):
        bits &= bits - 1
    return lowest(bits) if bits else -1


@njit(cache=True, nogil=True, inline="always")
def _set(state: np.ndarray, a: int, b: int, bonded: int) -> bool:
    """Make or break a bond. False if that cannot be done."""
    if a < 0 or b < 0 or a == b or (state[NEIGHBOURS, a] >> b & 1) == bonded:
        return False
    state[NEIGHBOURS, a] ^= 1 << b
    state[NEIGHBOURS, b] ^= 1 << a
    return True


@njit(cache=True, nogil=True, inline="always")
def _pass(state: np.ndarray, row: int, giver: int, taker: int) -> bool:
    state[row, giver] -= 1
    state[row, taker] += 1
    return state[row, giver] >= 0


@njit(cache=True, nogil=True)
def _move(state: np.ndarray, a: int, c: int) -> bool:
    """One move that keeps the formula and every valence; most of them bond `a` to `c`."""
    kind, n = pick(20), state.shape[1]
    b, d = _any_of(state[NEIGHBOURS, a]), _any_of(state[NEIGHBOURS, c])
    if kind < 8:  # Two bonds swap their ends.
        freed = _set(state, a, b, 0) and _set(state, c, d, 0)
        return freed and b != c and _set(state, a, c, 1) and _set(state, b, d, 1)
    if kind < 13:  # A bond moves, and hydrogens or π bonds move the other way.
        x = a if pick(3) else pick(n)
        y = _any_of(state[NEIGHBOURS, x])
        moved = _set(state, a, c, 1) and _set(state, x, y, 0)
        return moved and _pass(state, 1 + pick(2), a, x) and _pass(state, 1 + pick(2), c, y)
    if kind < 15:  # An atom leaves its chain, and enters a bond of the other.
        e = _any_of(state[NEIGHBOURS, a] & ~(1 << max(b, 0)))
        left = _set(state, a, b, 0) and _set(state, a, e, 0) and _set(state, b, e, 1)
        return left and _set(state, c, d, 0) and _set(state, a, c, 1) and _set(state, a, d, 1)
    if kind < 17:
        return _swap_places(state, a, pick(n))
    if kind < 19:  # A hydrogen and half a π bond change places.
        c = c if pick(2) else pick(n)
        return _pass(state, PROTONS, a, c) and _pass(state, PI, c, a)
    closing = 1 - (state[NEIGHBOURS, a] >> c & 1)  # A ring for a π bond, or the other way round.
    state[PI, a] += 1 - 2 * closing
    state[PI, c] += 1 - 2 * closing
    return min(state[PI, a], state[PI, c]) >= 0 and _set(state, a, c, closing)


@njit(cache=True, nogil=True)
def _swap_places(state: np.ndarray, a: int, c: int) -> bool:
    """Two atoms trade their neighbours, but for the oxygens and other atoms that end on them."""
    moving = state[NEIGHBOURS, a] ^ state[NEIGHBOURS, c]
    moving &= ~(1 << a | 1 << c)
    left = moving if pick(2) else 0
    while left:
        j, left = lowest(left), left & (left - 1)
        moving &= ~(int(count_bits(state[NEIGHBOURS, j]) == 1) << j)
    if not moving or 2 * count_bits(moving & state[NEIGHBOURS, a]) != count_bits(moving):
        return False
    state[NEIGHBOURS, a] ^= moving
    state[NEIGHBOURS, c] ^= moving
    while moving:
        j, moving = lowest(moving), moving & (moving - 1)
        state[NEIGHBOURS, j] ^= 1 << a | 1 << c
    return True


@njit(cache=True, nogil=True)
def _molecules(
    states: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Those that are in one piece, and whose π bonds can be paired."""
    n, used = len(given), 0
    own, neighbours, orders = room_for(len(states) * n)
    for state in states:
        atoms, bonds = given.copy(), np.zeros((n, n), np.int8)
        for i in range(n):
            atoms[i, HYDROGENS], atoms[i, HYDROGENS + 1 :] = state[PROTONS, i] + state[PI, i], 0
            for j in range(n):
                bonds[i, j] = state[NEIGHBOURS, i] >> j & 1
        draw_double_bonds(atoms, bonds, state[PI].copy())
        rows = slice(used, used + n)
        if atoms[:, HYDROGENS].sum() == state[PROTONS].sum():
            used += n * copy_out(atoms, bonds, own[rows], neighbours[rows], orders[rows])
    return own[:used], neighbours[:used], orders[:used], np.arange(0, used + 1, n)
