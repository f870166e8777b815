"""The two ways in which `elucidate` finds and ranks isomers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.index import Index
from molsleuth.library.store import Entry
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.smiles.tokens import ELEMENTS
from molsleuth.progress import report
from molsleuth.propose.beams import write_structures
from molsleuth.propose.seeds import KnownIsomers, relatives
from molsleuth.propose.walk import Pool, Walk, best_distinct
from molsleuth.score.confidence import leads
from molsleuth.score.scorer import Scorer
from molsleuth.score.written import transformer_scores


class Isomers(NamedTuple):
    found: list[tuple[int, Entry, str | None]]
    """As `best_distinct` gives them, from the best down."""
    scores: np.ndarray
    circumstances: dict[str, float]


_NONE = Isomers([], np.zeros(0), {})


def explore(
    scorer: Scorer,
    writer: IrTransformer,
    indexes: Sequence[Index],
    known: KnownIsomers,
    formula: Formula,
    effort: float,
    seed: int,
) -> Pool:
    walk = Walk(scorer, formula, relatives(scorer, indexes, formula), seed)
    walk.add(*known.best(scorer))
    ir, elements = scorer.evidence.ir, {symbol for symbol, _ in formula.counts} - {"H"}
    if ir and formula.heavy_atoms <= writer.largest and elements <= set(ELEMENTS):
        walk.consider(write_structures(writer, ir, formula).graphs)
    walk.piece_together()
    # Larger molecules are more moves away from where the walk starts. With IR alone that is seldom
    # what limits the result, but NMR can tell the answer if only the walk gets there.
    size = min(max(formula.heavy_atoms, 8), 30)
    rounds = max(1, round(effort * size * (max(1, size / 14) if scorer.nmr else 1)))
    for done in range(rounds):
        walk.step()
        report(f"Walking over the isomers of {formula}", done + 1, rounds)
    return walk.pool


def finalists(
    pool: Pool, scorer: Scorer, writer: IrTransformer, known: KnownIsomers, count: int
) -> Isomers:
    """The best of the pool, with the transformer's opinion added to their scores."""
    if not (found := best_distinct(pool, known, count)):
        return _NONE
    if ir := scorer.evidence.ir:
        added = transformer_scores(writer, ir, [entry.smiles for _, entry, _ in found])
        pool.scores[[number for number, _, _ in found]] += added
        found.sort(key=lambda one: -pool.scores[one[0]])
    return Isomers(found, *pool.weigh(scorer, [number for number, _, _ in found]))


def written(
    evidence: Evidence,
    writer: IrTransformer,
    known: KnownIsomers,
    formula: Formula,
    width: int,
    count: int,
) -> Isomers:
    """The transformer's beams, in its own order."""
    if not evidence.ir:
        raise InputError("the transformer needs a whole IR spectrum; give one with --ir")
    beams = write_structures(writer, evidence.ir, formula, width)
    if not (found := best_distinct(beams, known, count)):
        return _NONE
    scores = beams.scores[[number for number, _, _ in found]]
    circumstances = leads(scores) | {
        "log_surprise": np.log1p(-scores[0]),
        "log_size": np.log(formula.heavy_atoms / 12),
        "gas": float(evidence.ir.phase == "gas"),
    }
    return Isomers(found, scores, circumstances)
