"""The search for the best structures of a formula, or of the formulas that a mass allows."""

from collections.abc import Sequence

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs
from molsleuth.errors import InputError
from molsleuth.library.allowed import between_masses, disagreement
from molsleuth.models.smiles.tokens import ELEMENTS
from molsleuth.propose.beams import WIDTH, write_structures
from molsleuth.propose.bonds.proposer import BondProposer
from molsleuth.propose.formulas import Composition, compositions
from molsleuth.propose.library import known_isomers, search
from molsleuth.propose.splice import LARGEST_DONOR
from molsleuth.propose.steering import Steering
from molsleuth.propose.walk import MOST_HEAVY_ATOMS, walk
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.score.terms import transformer

_KNOWN_ISOMERS, _RELATIVES = 60, 120
# Tried on the validation sets. With an HMBC, for each heavy atom: the most rounds of a search, and
# those with no gain that end it.
_ROUNDS, _PATIENCE = 1.3, 0.3
# By judgement. Of the formulas that a mass allows: how many get a short try and how many a search,
# and how far behind the best, in nats, one is dropped before that try and after it.
_TRIED, _SEARCHED, _UNLIKELY, _HOPELESS = 7, 3, 6.0, 12.0


def best_isomers(
    scorer: Scorer,
    formula: Formula,
    count: int,
    effort: float = 1.0,
    seed: int = 0,
    steering: Steering | None = None,
) -> Candidates:
    model, elements = scorer.models.transformer, {symbol for symbol, _ in formula.counts} - {"H"}
    beams, evidence = None, scorer.evidence
    if evidence.ir and formula.heavy_atoms <= model.largest and elements <= set(ELEMENTS):
        beams = written(scorer, formula, WIDTH).graphs
    # Larger molecules are more moves away from where the walk starts. With IR alone that is seldom
    # what limits the result, but NMR can tell the answer if only the walk gets there.
    size = min(max(formula.heavy_atoms, 8), 30)
    rounds, patience = effort * size * (max(1, size / 14) if scorer.has_nmr else 1), np.inf
    bonds = BondProposer.if_able(scorer, formula, seed)
    if bonds and evidence.hmbc:
        rounds, patience = effort * size * _ROUNDS, effort * size * _PATIENCE
    found = walk(
        scorer,
        formula,
        known_isomers(scorer, formula, _KNOWN_ISOMERS),
        max(1, round(rounds)),
        proposed=beams,
        relatives=_relatives(scorer, formula),
        bonds=bonds,
        steering=steering,
        patience=patience,
        seed=seed,
    )
    found = found.take(np.flatnonzero(found.terms.get("steering", np.zeros(len(found))) == 0))
    found = found.best(count)
    if Formula.parse(evidence.formula or str(formula)).partners:
        found = Candidates.join([found, scorer.other_forms(found, found.graphs)]).best(count)
    return scorer.score(found, transformer).best(count)


def best_of_mass(
    scorer: Scorer, count: int, effort: float, seed: int, steering: Steering
) -> tuple[Candidates, str]:
    """The best structures of all the formulas that the m/z allows, and a note on those formulas."""
    evidence = scorer.evidence
    allowed = [
        one
        for one in compositions(evidence, MOST_HEAVY_ATOMS)
        if steering.allows(one.formula) and not disagreement(one.formula, evidence)
    ]
    if not allowed:
        raise InputError(
            f"no formula of up to {MOST_HEAVY_ATOMS} heavy atoms has an ion at m/z "
            f"{evidence.mz:.10g}; check it and the adduct, or give --formula"
        )
    likely = [one for one in allowed if one.log_odds > allowed[0].log_odds - _UNLIKELY]
    first, *others = likely[: max(1, round(_TRIED * effort**0.5))]

    def best_of(one: Composition) -> Candidates:
        found = best_isomers(scorer, one.formula, count, effort, seed, steering)
        return found.with_terms(formula=np.full(len(found), one.log_odds))

    found, searched = best_of(first), [first]
    # Even under a wrong formula much of the structure comes out right, and serves the others.
    promise = {one: one.log_odds + _short_try(scorer, one.formula, found, seed) for one in others}
    for one in sorted(others, key=lambda one: -promise[one])[: _SEARCHED - 1]:
        if promise[one] >= found.scores.max(initial=-np.inf) - _HOPELESS:
            found = Candidates.join([found, best_of(one)])
            searched.append(one)
    passed_over = [one for one in others if one not in searched]
    note = f"Formulas searched for m/z {evidence.mz:.10g}: {_listed(searched)}."
    note += f" These fit the spectra less well: {_listed(passed_over)}." * bool(passed_over)
    return found.best(count), note


def _short_try(scorer: Scorer, formula: Formula, alike: Candidates, seed: int) -> float:
    """The best score of a short search, which tells whether a formula is worth a whole one."""
    starts = known_isomers(scorer, formula, _KNOWN_ISOMERS)
    bonds = BondProposer.if_able(scorer, formula, seed)
    found = walk(scorer, formula, starts, 1, relatives=alike.graphs, bonds=bonds, seed=seed)
    return found.scores.max(initial=-np.inf)


def _listed(options: Sequence[Composition]) -> str:
    return ", ".join(f"{one.formula} ({one.error_ppm:+.1f} ppm)" for one in options)


def written(scorer: Scorer, formula: Formula, width: int) -> Candidates:
    if not scorer.evidence.ir:
        raise InputError("the transformer needs a whole IR spectrum; give one with --ir")
    return write_structures(scorer.models.transformer, scorer.evidence.ir, formula, width)


def _relatives(scorer: Scorer, formula: Formula) -> Graphs:
    """Molecules of about this size or smaller with similar spectra, the most similar first."""
    near = between_masses(scorer.libraries, 0.5 * formula.exact_mass, formula.exact_mass + 30)
    graphs = search(scorer, near, _RELATIVES).graphs
    graphs = graphs.take(np.flatnonzero(np.diff(graphs.starts) <= LARGEST_DONOR))
    return graphs.take(np.argsort(-scorer.draft(graphs))[:_RELATIVES])
