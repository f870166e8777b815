"""A walk over the isomers of a formula, towards those that explain the spectra.

Each round makes thousands of isomers from the best so far, and passes them through three sieves,
each dearer and finer than the last: the structure prior, small draft networks, and the scorer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rdkit import Chem, rdBase

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, graphs_of, join, mol_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.library.entries import entry_of
from molsleuth.library.index import Index
from molsleuth.library.store import Entry
from molsleuth.models.prior import load_prior
from molsleuth.propose.beams import Written
from molsleuth.propose.moves import neighbours_of
from molsleuth.propose.places import graphs_from
from molsleuth.propose.references import references_of, spectra_of
from molsleuth.propose.seeds import KnownIsomers
from molsleuth.propose.splice import Splicer, stock
from molsleuth.score import fitted
from molsleuth.score.confidence import circumstances
from molsleuth.score.measured import Measured
from molsleuth.score.scorer import Scorer, Tallies

MOST_HEAVY_ATOMS = 60
# In each round: the isomers made by moves and from pieces, and those drafted, for each heavy atom;
# then how many structures are parents, and how many are scored.
_MOVED, _PIECED, _DRAFTED = 60, 30, 14
_PARENTS, _SCORED = 10, 12
# Noise, in units of score, so that a parent or an isomer that looks worse still gets its turn.
_PARENT_LUCK, _ISOMER_LUCK = 2.5, 1.5


@dataclass
class Pool:
    """Structures with their scores, the prior included."""

    graphs: Graphs
    scores: np.ndarray
    tallies: Tallies

    def weigh(self, scorer: Scorer, numbers: list[int]) -> tuple[np.ndarray, dict[str, float]]:
        """The scores of some, given from the best down, and the circumstances of their ranking."""
        scores, size = self.scores[numbers], self.graphs.starts[1]
        tallies = {name: tally[numbers] for name, tally in self.tallies.items()}
        plausibility = (scores - scorer.scores(tallies))[0] / size
        context = {"log_size": np.log(size / 15), "plausibility": plausibility}
        return scores, circumstances(scorer, tallies, scores, context)


class Walk:
    def __init__(self, scorer: Scorer, formula: Formula, relatives: Graphs, seed: int) -> None:
        """`relatives` have similar spectra, the most similar first, and give pieces to join."""
        self.scorer, self.formula, self.size = scorer, formula, formula.heavy_atoms
        self.rng, self.prior = np.random.default_rng(seed), load_prior()
        shares = {match.name: 1 / len(scorer.matches) for match in scorer.matches}
        self.prior_weight = fitted.weigh("prior elucidate", shares)
        self.donors = join([relatives, stock()])
        self.donor_weights = np.r_[1 / (5 + np.arange(relatives.size)), np.full(stock().size, 0.01)]
        self.pool = Pool(graphs_of([]), np.zeros(0), {})
        self._visits = np.zeros(0)
        self._seen: set[int] = set()
        # Atoms in a state that no known molecule has are allowed only if nothing else is found.
        self._fewest_absurd = MOST_HEAVY_ATOMS

    def add(self, isomers: Graphs, measured: Measured) -> None:
        """Score these as they are."""
        if isomers.size:
            found = self.prior(isomers)
            self._seen.update(found.keys.tolist())
            self._fewest_absurd = min(self._fewest_absurd, found.absurd.min())
            self._score(isomers, found.log_prior, measured)

    def consider(self, isomers: Graphs) -> None:
        """Score the best of these, which come from another proposer and may be absurd."""
        self._sieve(isomers, 2)

    def piece_together(self) -> None:
        splicer = Splicer(self.donors, self.formula)
        self._sieve(splicer.isomers(self.donor_weights, 8 * _PIECED * self.size, self.rng), 3)

    def step(self) -> None:
        if not self.pool.graphs.size:
            self.piece_together()
            return
        # A structure's appeal fades as its neighbours get known, which leads out of dead ends.
        luck = _PARENT_LUCK * self.rng.gumbel(size=len(self._visits))
        chosen = np.argsort(self._visits**2 - self.pool.scores - luck)[:_PARENTS]
        self._visits[chosen] += 1
        parents = self.pool.graphs.take(chosen)
        draws = self.rng.integers(parents.size, size=_MOVED * self.size)
        moved = neighbours_of(parents, draws, self.rng)
        weights = np.r_[
            np.full(parents.size, self.donor_weights.sum() / parents.size), self.donor_weights
        ]
        splicer = Splicer(join([parents, self.donors]), self.formula)
        pieced = splicer.isomers(weights, _PIECED * self.size, self.rng)
        self._sieve(join([moved, pieced]), 1)

    def _sieve(self, graphs: Graphs, breadth: int) -> None:
        if not graphs.size:
            return
        found = self.prior(graphs)
        self._fewest_absurd = min(self._fewest_absurd, found.absurd.min())
        keys, firsts = np.unique(found.keys, return_index=True)
        fresh = firsts[[key not in self._seen for key in keys.tolist()]]
        fresh = fresh[found.absurd[fresh] <= self._fewest_absurd]
        if not len(fresh):
            return
        luck = _ISOMER_LUCK * self.rng.gumbel(size=len(fresh))
        fresh = fresh[np.argsort(-found.log_prior[fresh] - luck)[: breadth * _DRAFTED * self.size]]
        self._seen.update(found.keys[fresh].tolist())
        graphs, priors = graphs.take(fresh), found.log_prior[fresh]
        drafts = self.scorer.scores(self.scorer.tallies(self.scorer.draft(graphs), passes=1))
        best = np.argsort(-(drafts + self.prior_weight * priors))[: breadth * _SCORED]
        self._score(graphs.take(best), priors[best], {})

    def _score(self, graphs: Graphs, priors: np.ndarray, measured: Measured) -> None:
        tallies, pool = self.scorer.tallies(spectra_of(self.scorer, graphs, measured)), self.pool
        pool.graphs = join([pool.graphs, graphs])
        pool.scores = np.r_[pool.scores, self.scorer.scores(tallies) + self.prior_weight * priors]
        for name, tally in tallies.items():
            pool.tallies[name] = np.vstack([pool.tallies.get(name, tally[:0]), tally])
        self._visits = np.r_[self._visits, np.zeros(graphs.size)]


def best_distinct(
    pool: Pool | Written, known: KnownIsomers, count: int
) -> list[tuple[int, Entry, str | None]]:
    """The best drawing of each of the best skeletons: its place in the pool, entry and library."""
    found: dict[str, tuple[int, Entry, str | None]] = {}
    for number in np.argsort(-pool.scores, kind="stable").tolist():
        try:
            with rdBase.BlockLogs():
                entry = entry_of(parse_smiles(Chem.MolToSmiles(mol_of(pool.graphs, number))))
        except (Chem.MolSanitizeException, InputError):
            continue
        found.setdefault(entry.skeleton, (number, *(known.find(entry.skeleton) or (entry, None))))
        if len(found) == count:
            break
    return list(found.values())


def challenge(
    scorer: Scorer, indexes: Sequence[Index], entry: Entry
) -> tuple[dict[str, float], str | None]:
    """How far the best of a structure's close isomers outscores it, and that isomer if it does.

    The answer is seldom beaten by its neighbours; a mere relative of the answer often is.
    """
    formula = Formula.parse(entry.formula)
    if formula.heavy_atoms > MOST_HEAVY_ATOMS:
        return {}, None
    walk = Walk(scorer, formula, graphs_of([]), seed=0)
    walk.add(graphs_from([entry.smiles]), references_of(indexes, formula, [entry.skeleton]))
    walk.step()
    pool = walk.pool
    leads = {"rival_lead": pool.scores, "rival_lead_in_fit": scorer.scores(pool.tallies)}
    facts = {k: np.arcsinh((v[1:].max(initial=v[0] - 20) - v[0]) / 2) for k, v in leads.items()}
    (number, best, _), *_ = best_distinct(pool, KnownIsomers([], formula), 1) or [(0, entry, None)]
    is_better = best.skeleton != entry.skeleton and pool.scores[number] > pool.scores[0] + 2
    return facts | {"challenged": 1.0}, best.smiles if is_better else None
