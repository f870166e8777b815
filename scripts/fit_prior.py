"""Fit the structure prior: each real molecule must outscore a crowd of its own isomers.

python scripts/fit_prior.py DATA_FOLDER
"""

import random
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from held_out import Barred
from numba import njit

from molsleuth.chem.graph import graphs_of, join
from molsleuth.chem.structure import parse_smiles, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.models.network import BUNDLED
from molsleuth.models.prior import SHARED, WEIGHT_UNIT, Prior, hashes_of
from molsleuth.propose.moves import neighbours_of

# Table, how many of its molecules, and how often each is shown: compounds that somebody has put
# in a spectrometer are the likeliest to be asked about.
SOURCES = [
    ("ir", 10**6, 3),
    ("nmr", 10**6, 2),
    ("catalog", 90_000, 1),
    ("natural_products", 25_000, 1),
    ("unnamed_structures", 30_000, 1),
]
RIVALS, FEWEST_MOLECULES, MOST_ATOMS = 24, 3, 40


def real_molecules(folder):
    barred, seen, shown = Barred(folder), set(), []
    for table, most, repeats in SOURCES:
        rows = pq.read_table(folder / f"{table}.parquet").select(["smiles", "source"]).to_pylist()
        random.Random(0).shuffle(rows)
        texts = dict.fromkeys(
            r["smiles"] for r in rows if r["source"] != "QM9" and len(r["smiles"]) < 110
        )
        enough = len(seen) + most
        for smiles in texts:
            try:
                mol = parse_smiles(smiles)
                if not 3 <= mol.GetNumAtoms() <= MOST_ATOMS:
                    continue
                skeleton = skeleton_of(require_organic(mol))
            except InputError:
                continue
            if skeleton not in barred and skeleton not in seen:
                seen.add(skeleton)
                shown.append((graphs_of([mol]), repeats))
            if len(seen) == enough:
                break
    return join([graphs for graphs, _ in shown]), np.array([repeats for _, repeats in shown])


def known_environments(graphs):
    """Those in several molecules; with fewer, a molecule would be recognised by its own."""
    owners = np.arange(graphs.size, dtype=np.uint64).repeat(np.diff(graphs.starts))
    hashes = hashes_of(graphs)[:3].astype(np.uint32).astype(np.uint64)
    pairs = np.unique(hashes << np.uint64(32) | owners)
    keys, counts = np.unique(pairs >> np.uint64(32), return_counts=True)
    return keys[counts >= FEWEST_MOLECULES].astype(np.uint32)


@njit
def step(terms, starts, crowds, rivalry, weights, squares):
    """One AdaGrad step on each crowd's softmax, whose first member is the real molecule."""
    loss, gradient = 0.0, np.zeros(len(weights), np.float32)
    for first, last in zip(crowds[:-1], crowds[1:]):  # noqa: B905, RUF007
        scores = np.zeros(last - first)
        for m in range(first, last):
            for term in terms[:, starts[m] : starts[m + 1]].flat:
                scores[m - first] += weights[term]
        chances = np.exp(scores - scores.max()) * rivalry[first:last]
        chances /= chances.sum()
        loss -= np.log(chances[0] + 1e-9)
        chances[0] -= 1
        for m in range(first, last):
            for term in terms[:, starts[m] : starts[m + 1]].flat:
                gradient[term] += chances[m - first]
        for term in terms[:, starts[first] : starts[last]].flat:
            if gradient[term] and term >= 0:
                squares[term] += gradient[term] ** 2
                weights[term] -= 0.35 * gradient[term] / np.sqrt(squares[term])
            gradient[term] = 0
    return loss


def main(folder):
    graphs, repeats = real_molecules(folder)
    keys, rng = known_environments(graphs), np.random.default_rng(0)
    print(f"{graphs.size:,} molecules, {len(keys):,} environments", flush=True)
    prior = Prior(keys, np.zeros(SHARED + len(keys) + 1, np.float32))
    squares = np.ones_like(prior.weights)
    order = rng.permutation(np.arange(graphs.size).repeat(repeats))
    for number, chunk in enumerate(np.array_split(order, len(order) // 1000)):
        crowds = []
        for real in (graphs.take(np.array([i])) for i in chunk):
            crowds.append(join([real, neighbours_of(real, np.zeros(RIVALS, np.int64), rng)]))
        everyone, firsts = join(crowds), np.cumsum([0, *(crowd.size for crowd in crowds)])
        hashes = hashes_of(everyone)
        identity = np.add.reduceat(hashes[3], everyone.starts[:-1])
        # A move may lead back to the same molecule, which is no rival.
        rivalry = (identity != identity[firsts[:-1]].repeat(np.diff(firsts))).astype(float)
        rivalry[firsts[:-1]] = 1 / 8  # The crowd is a sample of about an eighth of the rivals.
        terms = prior.terms(everyone, hashes)
        loss = step(terms, everyone.starts, firsts, rivalry, prior.weights, squares)
        if number % 25 == 0:
            print(
                f"loss {loss / len(chunk):.3f}, shared weights {prior.weights[:SHARED]}", flush=True
            )
    weights = np.round(prior.weights / WEIGHT_UNIT).clip(-127, 127).astype(np.int8)
    np.savez_compressed(
        (BUNDLED / "prior.npz"), key_steps=np.diff(keys, prepend=np.uint32(0)), weights=weights
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
