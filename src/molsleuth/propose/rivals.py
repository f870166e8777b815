"""What else the sample might be, if it is not quite the structure in hand."""

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import graphs_of, join, mol_of
from molsleuth.chem.reactions import one_reaction_from
from molsleuth.chem.structure import skeleton_of
from molsleuth.library.allowed import disagreement
from molsleuth.models.prior import keys_of
from molsleuth.propose.library import known_isomers
from molsleuth.propose.walk import MOST_HEAVY_ATOMS, walk
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer

_REACTED, _KNOWN = 24, 30
"""So many of the drafted structures, and of the libraries' isomers, are scored."""
_ROUNDS, _KEPT = 2, 6


def close_isomers(scorer: Scorer, one: Candidates, rounds: int) -> Candidates:
    """The structure, and then the isomers that a short walk from it finds.

    The answer is seldom beaten by its neighbours; a mere relative of the answer often is.
    """
    formula = Formula.of_mol(mol_of(one.graphs, 0))
    start = scorer.by_fit(one)
    if formula.heavy_atoms > MOST_HEAVY_ATOMS:
        return start
    return walk(scorer, formula, start, rounds)


def one_reaction_away(scorer: Scorer, one: Candidates) -> Candidates:
    """The best of those that the mass allows: a starting material, or a by-product."""
    evidence = scorer.evidence
    found = [
        (mol, change)
        for mol, change in one_reaction_from(mol_of(one.graphs, 0)).values()
        if not (evidence.has_mass and disagreement(Formula.of_mol(mol), evidence))
    ]
    rivals = Candidates.of(graphs_of(mol for mol, _ in found), changes=[text for _, text in found])
    absurd = scorer.models.prior(rivals.graphs).absurd
    rivals = rivals.take(np.flatnonzero(absurd <= scorer.models.prior(one.graphs).absurd[0]))
    if len(rivals) > _REACTED:
        rivals = rivals.take(np.argsort(-scorer.draft(rivals.graphs))[:_REACTED])
    return scorer.score(rivals)


def rivals_of(scorer: Scorer, forms: Candidates, proposed: Candidates) -> dict[str, Candidates]:
    """Of one compound in all its `forms`, by kind. Their scores compare with its best form's.

    The other structures that were `proposed` count as known ones.
    """
    own = forms.best(1)
    isomers = close_isomers(scorer, own, _ROUNDS)
    if prior := isomers.terms.get("plausibility", np.zeros(1))[0]:
        isomers = isomers.with_terms(plausibility=isomers.terms["plausibility"] - prior)
    known = known_isomers(scorer, Formula.parse(own.entries[0].formula).plain, _KNOWN)
    found = {
        "reaction": one_reaction_away(scorer, own),
        "isomer": isomers,
        "known": scorer.score(known),
    }
    itself = keys_of(join([forms.graphs, proposed.graphs]))
    skeletons = {own.entries[0].skeleton, skeleton_of(mol_of(own.graphs, 0))}
    for kind, rivals in found.items():
        rivals = rivals.take(np.flatnonzero(~np.isin(keys_of(rivals.graphs), itself))).best(_KEPT)
        # What was made from a form that is not the drawn one is no likelier than that form.
        handicap = (
            (own.scores - scorer.by_fit(own).scores) * (kind != "known") * np.ones(len(rivals))
        )
        found[kind] = rivals.with_terms(form=handicap).where(lambda e: e.skeleton not in skeletons)
    return found | {"known": Candidates.join([found["known"], proposed])}
