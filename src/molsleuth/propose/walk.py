"""A walk over the isomers of a formula, towards those that explain the spectra.

Each round makes thousands of isomers from the best so far, and passes them through three sieves,
each dearer and finer than the last: the structure prior, small draft networks, and the scorer.
"""

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, graphs_of, join
from molsleuth.progress import report
from molsleuth.propose.moves import neighbours_of
from molsleuth.propose.splice import Splicer, stock
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.score.terms import plausibility, plausibility_weight

MOST_HEAVY_ATOMS = 60
# All of these were tuned on validation spectra, for the most answers in a given time.
# In each round: the isomers made by moves and from pieces, and those drafted, for each heavy atom;
# then how many structures are parents, and how many are scored.
_MOVED, _PIECED, _DRAFTED = 60, 30, 14
_PARENTS, _SCORED = 10, 12
# Noise, in units of score, so that a parent or an isomer that looks worse still gets its turn.
_PARENT_LUCK, _ISOMER_LUCK = 2.5, 1.5
_LONG_FROM_ROUNDS = 5


def walk(
    scorer: Scorer,
    formula: Formula,
    starts: Candidates,
    rounds: int,
    *,
    proposed: Graphs | None = None,
    relatives: Graphs | None = None,
    seed: int = 0,
) -> Candidates:
    """The starts, and then every isomer that was scored, all with their plausibility.

    `proposed` isomers may be absurd, and are sifted. `relatives` have similar spectra, the most
    similar first, and give pieces to join.
    """
    state = _Walk(scorer, formula, starts, relatives or graphs_of([]), seed)
    if proposed:
        state.sift(proposed, breadth=2)
    if relatives:
        state.piece_together()
    for done in range(rounds if formula.heavy_atoms > 1 or not state.found else 0):
        state.step()
        if rounds >= _LONG_FROM_ROUNDS:
            report(f"Walking over the isomers of {formula}", done + 1, rounds)
    return state.found


class _Walk:
    def __init__(
        self, scorer: Scorer, formula: Formula, starts: Candidates, relatives: Graphs, seed: int
    ) -> None:
        self.scorer, self.formula, self.size = scorer, formula, formula.heavy_atoms
        self.rng, self.prior = np.random.default_rng(seed), scorer.models.prior
        self.donors = join([relatives, stock()])
        self.donor_weights = np.r_[1 / (5 + np.arange(relatives.size)), np.full(stock().size, 0.01)]
        self.found = scorer.score(starts, plausibility)
        self._visits = np.zeros(len(starts))
        judged = self.prior(starts.graphs)
        self._seen = set(judged.keys.tolist())
        # Atoms in a state that no known molecule has are allowed only if nothing else is found.
        self._fewest_absurd = judged.absurd.min(initial=MOST_HEAVY_ATOMS)

    def piece_together(self) -> None:
        splicer = Splicer(self.donors, self.formula)
        self.sift(splicer.isomers(self.donor_weights, 8 * _PIECED * self.size, self.rng), 3)

    def step(self) -> None:
        if not self.found:
            self.piece_together()
            return
        # A structure's appeal fades as its neighbours get known, which leads out of dead ends.
        luck = _PARENT_LUCK * self.rng.gumbel(size=len(self._visits))
        chosen = np.argsort(self._visits**2 - self.found.scores - luck)[:_PARENTS]
        self._visits[chosen] += 1
        parents = self.found.graphs.take(chosen)
        draws = self.rng.integers(parents.size, size=_MOVED * self.size)
        moved = neighbours_of(parents, draws, self.rng)
        weights = np.r_[
            np.full(parents.size, self.donor_weights.sum() / parents.size), self.donor_weights
        ]
        splicer = Splicer(join([parents, self.donors]), self.formula)
        self.sift(join([moved, splicer.isomers(weights, _PIECED * self.size, self.rng)]), 1)

    def sift(self, graphs: Graphs, breadth: int) -> None:
        judged = self.prior(graphs)
        self._fewest_absurd = judged.absurd.min(initial=self._fewest_absurd)
        keys, firsts = np.unique(judged.keys, return_index=True)
        fresh = firsts[np.array([key not in self._seen for key in keys.tolist()], bool)]
        fresh = fresh[judged.absurd[fresh] <= self._fewest_absurd]
        if not len(fresh):
            return
        luck = _ISOMER_LUCK * self.rng.gumbel(size=len(fresh))
        fresh = fresh[np.argsort(-judged.log_prior[fresh] - luck)[: breadth * _DRAFTED * self.size]]
        self._seen.update(judged.keys[fresh].tolist())
        priors = plausibility_weight(self.scorer) * judged.log_prior[fresh]
        best = np.argsort(-self.scorer.draft(graphs.take(fresh)) - priors)[: breadth * _SCORED]
        new = self.scorer.score(Candidates.of(graphs.take(fresh[best])), plausibility)
        self.found = Candidates.join([self.found, new])
        self._visits = np.r_[self._visits, np.zeros(len(new))]
