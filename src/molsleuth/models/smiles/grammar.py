"""A running count of what a prefix has used up: atoms, hydrogens, rings, branches and valences.

It says which tokens may follow, so that whatever ends is a molecule of exactly the formula. Its
state is one row of integers, which a beam search can copy.
"""

import numpy as np
from numba import njit

from molsleuth.chem.graph import MAX_BONDS, Graphs
from molsleuth.models.smiles import tokens as t
from molsleuth.models.smiles.tokens import HIGHEST_VALENCE, MOST_ATOMS, TOKENS, USUAL_VALENCE

_ELEMENTS, _VOCABULARY = len(t.ELEMENTS), len(TOKENS)
# The state begins with the atoms that are left of each element. SPARE is the hydrogens too many
# that there would be if all those were added by single bonds: twice the unsaturation still to come.
SPARE, CHARGE, LEFT, PLACED, HERE, LAST, DEPTH, OPEN, CLOSED = range(_ELEMENTS, _ELEMENTS + 9)
# Then come lists: for each atom its token, free valence and parent; the atoms that branches and
# open rings start from; and each closed ring's two atoms and bond order.
_TOKEN, _FREE, _PARENT, _BRANCHES, _RINGS, _CLOSURES = range(
    CLOSED + 1, CLOSED + 1 + 6 * MOST_ATOMS, MOST_ATOMS
)
SIZE = _CLOSURES + 6 * MOST_ATOMS

# How many values the decoder tells apart: of each element, then of `decoder_input`'s other counts.
_LEVELS = np.array([21, 6, 7, 4, 3, 8, 7, 5, 3, 2, 3, 21, 21, 4, 4, 5, 10, _VOCABULARY])
DECODER_INPUT_SIZE = _VOCABULARY + int(_LEVELS.sum())


@njit(cache=True, nogil=True)
def start(counts: np.ndarray) -> np.ndarray:
    state = np.zeros(SIZE, np.int16)
    state[:_ELEMENTS] = counts[:_ELEMENTS]
    state[SPARE] = 2 + (counts[:_ELEMENTS] * (USUAL_VALENCE - 2)).sum() - counts[t.HYDROGENS]
    state[CHARGE], state[LEFT], state[HERE] = counts[t.NET_CHARGE], counts[:_ELEMENTS].sum(), -1
    return state


@njit(cache=True, nogil=True)
def allows(state: np.ndarray, token: int) -> bool:
    role, order, place = TOKENS[token, t.ROLE], TOKENS[token, t.ORDER], TOKENS[token, t.PLACE]
    here, last, left, depth = state[HERE], state[LAST], state[LEFT], state[DEPTH]
    if here < 0:
        return role == t.ATOM and order == 1 and state[place] > 0
    free = state[_FREE + here]
    on_atom = last != t.BRANCH and last != t.RETURN
    if role == t.END:
        return on_atom and not (left or depth or state[OPEN] or state[SPARE] or state[CHARGE])
    if role == t.BRANCH:
        # The branch needs an atom, and so does each chain that waits for it.
        return last != t.BRANCH and free >= 2 and left >= depth + 2
    if role == t.RETURN:
        return on_atom and depth > 0 and state[_FREE + state[_BRANCHES + depth - 1]] > 0
    # Atoms still to come may take a higher valence, which gives some unsaturation back.
    spare = state[SPARE] + _change_in_spare(token)
    for element in range(_ELEMENTS):
        coming = state[element] - (role == t.ATOM and element == place)
        spare += coming * (HIGHEST_VALENCE[element] - USUAL_VALENCE[element])
    if spare < 0:
        return False
    # Outside a branch, an atom must keep a bond for the atoms that are left.
    if role == t.ATOM:
        kept = TOKENS[token, t.VALENCE] - order
        goes_on = left == 1 or depth > 0 or kept > 0
        return state[place] > 0 and order <= free and left > depth and goes_on
    if not on_atom or free < max(order, 1) + (left > 0 and depth == 0):
        return False
    if role == t.RING:
        return state[OPEN] < t.MOST_OPEN_RINGS and left >= 2
    if place >= state[OPEN] or last == t.RING:
        return False
    other = state[_RINGS + state[OPEN] - 1 - place]
    for k in range(_CLOSURES, _CLOSURES + 3 * state[CLOSED], 3):
        if state[k] == here and state[k + 1] == other:
            return False
    return other != state[_PARENT + here] and state[_FREE + other] >= order - 1


@njit(cache=True, nogil=True, inline="always")
def _change_in_spare(token: int) -> int:
    role, order = TOKENS[token, t.ROLE], TOKENS[token, t.ORDER]
    if role == t.ATOM:
        return TOKENS[token, t.VALENCE] - USUAL_VALENCE[TOKENS[token, t.PLACE]] - 2 * (order - 1)
    return -2 if role == t.RING else -2 * (order - 1) if role == t.CLOSURE else 0


@njit(cache=True, nogil=True)
def advance(state: np.ndarray, token: int) -> None:
    """Count a token that `allows` has allowed."""
    role, order, place = TOKENS[token, t.ROLE], TOKENS[token, t.ORDER], TOKENS[token, t.PLACE]
    here = state[HERE]
    state[SPARE] += _change_in_spare(token)
    state[LAST] = role
    if role == t.ATOM:
        new = state[PLACED]
        state[_TOKEN + new], state[_PARENT + new] = token, here
        state[_FREE + new] = TOKENS[token, t.VALENCE]
        if here >= 0:
            state[_FREE + new] -= order
            state[_FREE + here] -= order
        state[place] -= 1
        state[CHARGE] -= TOKENS[token, t.CHARGE]
        state[HERE], state[PLACED], state[LEFT] = new, new + 1, state[LEFT] - 1
    elif role == t.BRANCH:
        state[_BRANCHES + state[DEPTH]] = here
        state[DEPTH] += 1
    elif role == t.RETURN:
        state[DEPTH] -= 1
        state[HERE] = state[_BRANCHES + state[DEPTH]]
    elif role == t.RING:
        state[_RINGS + state[OPEN]] = here
        state[OPEN] += 1
        state[_FREE + here] -= 1
    elif role == t.CLOSURE:
        ring, closure = _RINGS + state[OPEN] - 1 - place, _CLOSURES + 3 * state[CLOSED]
        other = state[ring]
        state[closure], state[closure + 1], state[closure + 2] = here, other, order
        state[_FREE + here] -= order
        state[_FREE + other] -= order - 1
        for k in range(ring, ring + place):
            state[k] = state[k + 1]
        state[OPEN], state[CLOSED] = state[OPEN] - 1, state[CLOSED] + 1


@njit(cache=True, nogil=True)
def decoder_input(state: np.ndarray, last_token: int, out: np.ndarray) -> None:
    """Set the decoder's input: the last token, then the counts, each as one of several flags."""
    here, ring_size = max(state[HERE], 0), 0
    if state[OPEN]:
        atom, ring_size = here, 1
        while atom > state[_RINGS + state[OPEN] - 1]:
            atom, ring_size = state[_PARENT + atom], ring_size + 1
    others = (
        (state[SPARE] + 5) // 2,
        np.int64(state[LEFT]),
        np.int64(state[DEPTH]),
        np.int64(state[OPEN]),
        np.int64(state[_FREE + here]),
        ring_size,
        np.int64(state[_TOKEN + here]),
    )
    out[last_token], offset = 1, _VOCABULARY
    for k, levels in enumerate(_LEVELS):
        value = state[k] if k < _ELEMENTS else others[k - _ELEMENTS]
        out[offset + max(0, min(value, levels - 1))] = 1
        offset += levels


@njit(cache=True, nogil=True)
def decoder_inputs(tokens: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """uint8 [molecules, tokens, DECODER_INPUT_SIZE]: what the decoder is told before each token."""
    out = np.zeros((*tokens.shape, DECODER_INPUT_SIZE), np.uint8)
    for m in range(len(tokens)):
        state, last = start(counts[m]), 0
        for k, token in enumerate(tokens[m]):
            decoder_input(state, last, out[m, k])
            advance(state, token)
            last = token
    return out


def graphs_from(states: np.ndarray) -> Graphs:
    """The molecules that finished states describe, all of one formula."""
    size = int(states[0, PLACED]) if len(states) else 0
    atoms, neighbours, orders = _graphs(states, size)
    return Graphs(atoms, neighbours, orders, np.arange(len(states) + 1) * size)


@njit(cache=True, nogil=True)
def _graphs(states: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    atoms = np.zeros((len(states) * size, 4), np.int8)
    neighbours = np.full((len(atoms), MAX_BONDS), -1, np.int16)
    orders = np.zeros((len(atoms), MAX_BONDS), np.int8)
    for m, state in enumerate(states):
        bonds = np.zeros((size, size), np.int8)
        for i in range(size):
            token = TOKENS[state[_TOKEN + i]]
            atoms[m * size + i, :3] = token[t.NUMBER], token[t.CHARGE], np.int64(state[_FREE + i])
            if i:
                bonds[i, state[_PARENT + i]] = token[t.ORDER]
        for k in range(_CLOSURES, _CLOSURES + 3 * state[CLOSED], 3):
            bonds[state[k], state[k + 1]] = state[k + 2]
        for i, row in enumerate(bonds + bonds.T):
            others = np.flatnonzero(row)
            neighbours[m * size + i, : len(others)] = others
            orders[m * size + i, : len(others)] = row[others]
    return atoms, neighbours, orders
