"""The structures that the IR transformer writes: a beam search held to the formula."""

import numpy as np
from numba import njit

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs
from molsleuth.errors import InputError
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.prior import keys_of
from molsleuth.models.smiles import grammar
from molsleuth.models.smiles.grammar import DECODER_INPUT_SIZE
from molsleuth.models.smiles.tokenise import LONGEST
from molsleuth.models.smiles.tokens import MOST_ATOMS, TOKENS, counts_of
from molsleuth.score.candidates import Candidates

WIDTH = 32
_VOCABULARY = len(TOKENS)


def write_structures(
    model: IrTransformer,
    ir: IrSpectrum,
    formula: Formula,
    width: int = WIDTH,
    *,
    constrained: bool = True,
    cached: bool = True,
) -> Candidates:
    """Distinct structures of exactly the formula, with log-probabilities, the highest first.

    The last two arguments are for comparisons. Unconstrained beams that go wrong are lost.
    """
    counts = counts_of(formula)
    if formula.heavy_atoms > MOST_ATOMS:
        raise InputError(f"the IR transformer writes at most {MOST_ATOMS} heavy atoms")
    memory = model.read(ir, counts)
    states, sound = grammar.start(counts)[None], np.ones(1, bool)
    scores, told = np.zeros(1, np.float32), np.zeros((1, 1, DECODER_INPUT_SIZE), np.uint8)
    grammar.decoder_input(states[0], 0, told[0, 0])
    ended: list[np.ndarray] = []
    ended_scores: list[float] = []
    past = None
    for _ in range(LONGEST):
        chances, new = (
            model.write(told[:, -1:], memory, past) if cached else model.write(told, memory)
        )
        totals = scores[:, None] + chances[:, -1]
        allowed = _allowed(states) & sound[:, None]
        ended += list(states[allowed[:, 0]])
        ended_scores += totals[allowed[:, 0], 0].tolist()
        open_to = allowed.copy() if constrained else np.ones_like(allowed)
        open_to[:, 0] = False
        # A beam only ever loses probability, so one below enough ended ones is not worth going on.
        open_to &= totals > (sorted(ended_scores)[-width] if len(ended) >= width else -np.inf)
        best = np.flatnonzero(open_to)
        best = best[np.argsort(-totals.flat[best], kind="stable")[:width]]
        beams, tokens = np.divmod(best, _VOCABULARY)
        sound = allowed[beams, tokens]
        if not sound.any():
            break
        states, scores = states[beams], totals[beams, tokens]
        told = np.concatenate([told[beams], _advance(states, tokens, sound)], 1)
        if cached:
            past = (new if past is None else np.concatenate([past, new], 4)).take(beams, 2)
    graphs = grammar.graphs_from(np.array(ended, np.int16).reshape(-1, grammar.SIZE))
    return _merged(graphs, np.array(ended_scores))


@njit(cache=True, nogil=True)
def _allowed(states: np.ndarray) -> np.ndarray:
    allowed = np.zeros((len(states), _VOCABULARY), np.bool_)
    for beam, state in enumerate(states):
        for token in range(_VOCABULARY):
            allowed[beam, token] = grammar.allows(state, token)
    return allowed


@njit(cache=True, nogil=True)
def _advance(states: np.ndarray, tokens: np.ndarray, sound: np.ndarray) -> np.ndarray:
    told = np.zeros((len(states), 1, DECODER_INPUT_SIZE), np.uint8)
    for beam, state in enumerate(states):
        if sound[beam]:
            grammar.advance(state, tokens[beam])
        grammar.decoder_input(state, tokens[beam], told[beam, 0])
    return told


def _merged(graphs: Graphs, log_chances: np.ndarray) -> Candidates:
    """Writings of one structure add up."""
    if not graphs.size:
        return Candidates.of(graphs)
    _, firsts, which = np.unique(keys_of(graphs), return_index=True, return_inverse=True)
    totals = np.full(len(firsts), -np.inf)
    np.logaddexp.at(totals, which, log_chances)
    order = np.argsort(-totals, kind="stable")
    return Candidates.of(graphs.take(firsts[order]), terms={"written": totals[order]})
