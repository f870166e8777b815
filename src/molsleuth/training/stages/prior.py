"""The structure prior: each real molecule must outscore a crowd of its own isomers."""

from functools import partial

import numpy as np
from numba import njit
from pydantic import PositiveInt

from molsleuth.chem.graph import Graphs, graphs_of, join, mol_of, starts_of
from molsleuth.evidence import Frozen
from molsleuth.models.prior import SHARED, WEIGHT_UNIT, Prior, hashes_of
from molsleuth.parallel import parallel_map
from molsleuth.progress import report
from molsleuth.propose.moves import neighbours_of
from molsleuth.training.splits import HeldOut
from molsleuth.training.stages.job import Job, Source, molecules_in

_CROWDS_PER_CHUNK = 250
_SAMPLED_SHARE = 1 / 8
"""A crowd is about so much of a molecule's near isomers."""


class Shown(Source):
    repeats: PositiveInt = 1


class Recipe(Frozen):
    sources: list[Shown]
    rivals: PositiveInt = 34
    """Drawn for each molecule. About 24 are left by the held-out rule."""
    fewest_molecules: PositiveInt = 3
    """An environment of fewer gets no weight: a molecule would be recognised by its own."""
    learning_rate: float = 0.35


def make(recipe: Recipe, job: Job) -> None:
    found = molecules_in(recipe.sources, job.held_out)
    parts, repeats = zip(*((graphs_of([c.mol]), s.repeats) for s, c in found), strict=True)
    graphs = join(parts)
    keys = _environments_in(graphs, recipe.fewest_molecules)
    job.say(f"{graphs.size:,} molecules, {len(keys):,} environments")
    prior = Prior(keys, np.zeros(SHARED + len(keys) + 1, np.float32))
    squares = np.ones_like(prior.weights)
    order = np.random.default_rng(0).permutation(np.arange(graphs.size).repeat(repeats))
    chunks = np.split(order, range(_CROWDS_PER_CHUNK, len(order), _CROWDS_PER_CHUNK))
    draw = partial(crowds_of, job.held_out, recipe.rivals)
    drawn = parallel_map(draw, enumerate(map(graphs.take, chunks)), "either", count=len(chunks))
    for done, (everyone, firsts) in enumerate(drawn, 1):
        hashes = hashes_of(everyone)
        identity = np.add.reduceat(hashes[3], everyone.starts[:-1])
        # A move may lead back to the same molecule, which is no rival.
        shares = (identity != identity[firsts[:-1]].repeat(np.diff(firsts))).astype(float)
        shares[firsts[:-1]] = _SAMPLED_SHARE
        terms = prior.terms(everyone, hashes)
        _learn(terms, everyone.starts, firsts, shares, prior.weights, squares, recipe.learning_rate)
        report("Fitting the prior", done, len(chunks))
    np.savez_compressed(
        job.folder / "prior.npz",
        key_steps=np.diff(keys, prepend=np.uint32(0)),
        weights=np.round(prior.weights / WEIGHT_UNIT).clip(-127, 127).astype(np.int8),
    )


def _environments_in(graphs: Graphs, fewest_molecules: int) -> np.ndarray:
    owners = np.arange(graphs.size, dtype=np.uint64).repeat(np.diff(graphs.starts))
    hashes = hashes_of(graphs)[:3].astype(np.uint32).astype(np.uint64)
    pairs = np.unique(hashes << np.uint64(32) | owners)
    keys, counts = np.unique(pairs >> np.uint64(32), return_counts=True)
    return keys[counts >= fewest_molecules].astype(np.uint32)


def crowds_of(
    held_out: HeldOut, rivals: int, chunk: tuple[int, Graphs]
) -> tuple[Graphs, np.ndarray]:
    """Each molecule and then random isomers that may be fitted on; and where each crowd starts."""
    seed, molecules = chunk
    rng, crowds = np.random.default_rng(seed), []
    for real in map(molecules.take, np.arange(molecules.size)[:, None]):
        isomers = neighbours_of(real, np.zeros(rivals, np.int64), rng)
        allowed = [held_out.split_of(mol_of(isomers, k)) == "train" for k in range(isomers.size)]
        crowds.append(join([real, isomers.take(np.flatnonzero(allowed))]))
    return join(crowds), starts_of(crowd.size for crowd in crowds)


@njit(cache=True)
def _learn(
    terms: np.ndarray,
    starts: np.ndarray,
    crowds: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    rate: float,
) -> None:
    """One AdaGrad step on each crowd's softmax, whose first member is the real molecule."""
    gradient = np.zeros(len(weights), np.float32)
    for crowd in range(len(crowds) - 1):
        first, last = crowds[crowd], crowds[crowd + 1]
        scores = np.zeros(last - first)
        for m in range(first, last):
            for term in terms[:, starts[m] : starts[m + 1]].flat:
                scores[m - first] += weights[term]
        chances = np.exp(scores - scores.max()) * shares[first:last]
        chances /= chances.sum()
        chances[0] -= 1
        for m in range(first, last):
            for term in terms[:, starts[m] : starts[m + 1]].flat:
                gradient[term] += chances[m - first]
        for term in terms[:, starts[first] : starts[last]].flat:
            if gradient[term] and term >= 0:
                squares[term] += gradient[term] ** 2
                weights[term] -= rate * gradient[term] / np.sqrt(squares[term])
            gradient[term] = 0
