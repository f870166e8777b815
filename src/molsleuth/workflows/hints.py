"""What the spectra suggest besides the candidates: groups, substructures and class."""

from collections import Counter
from contextlib import suppress
from functools import cache

import numpy as np
from rdkit import Chem

from molsleuth.chem.formula import Formula
from molsleuth.chem.groups import is_possible
from molsleuth.errors import InputError
from molsleuth.models.classes import Classes
from molsleuth.models.groups import read_groups
from molsleuth.models.odds import chance_of, log_odds_of, shares_of
from molsleuth.models.spectre import Inferred
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.results import Guess, Hints, Relative

VOTERS = 10
# Set by judgement: the least probabilities that are shown, the least cosine of a
# voter, the voters' share of the vote, and how slowly a voter's say falls with its score.
_GROUP_FROM, _NATURAL_FROM, _CLASS_FROM, _SUBSTRUCTURE_FROM = 0.3, 0.2, 0.3, 0.85
_ALIKE = 0.3
_SUBSTRUCTURES = 6
_VOTERS_SHARE, _SCORE_PER_NAT = 0.75, 3.0


def hints_for(scorer: Scorer, alike: Candidates, relatives: tuple[Relative, ...] = ()) -> Hints:
    """The candidates that are `alike` the sample, from the best down, vote on its class."""
    evidence, groups = scorer.evidence, {}
    formula = Formula.parse(evidence.formula) if evidence.formula else None
    if evidence.ir:
        with suppress(InputError):  # A narrow range can be matched, but says too little alone.
            groups = read_groups(evidence.ir, scorer.models.folder)
    groups = {name: p for name, p in groups.items() if not formula or is_possible(name, formula)}
    if not (inferred := scorer.inferred()):
        return Hints(_likely(groups, _GROUP_FROM))
    classes, signs = voted(scorer, inferred, alike.first(VOTERS))
    pathway = superclass = None
    if (natural := chance_of(scorer.models.weights.dot("natural", signs))) > _NATURAL_FROM:
        pathway, superclass = (next(iter(_likely(own, _CLASS_FROM)), None) for own in classes[1:])
    substructures = _substructures(scorer, inferred, formula)
    shown = _likely(groups, _GROUP_FROM), substructures, pathway, superclass, relatives
    return Hints(*shown, natural=float(natural) if pathway else 0.0)


def voted(
    scorer: Scorer, inferred: Inferred, alike: Candidates
) -> tuple[Classes, dict[str, float]]:
    """SPECTRE's classes averaged with these structures', and the signs of a natural product."""
    classes, classifier = inferred.classes, scorer.models.classifier
    signs = {
        "always": 1.0,
        "logit": log_odds_of(classes.natural, 1e-4),
        "voters": 0,
        "near_voters": 0,
    }
    # In a small library, even the nearest molecule may have nothing in common with the sample.
    voters = np.flatnonzero((cosines := scorer.cosines(alike.graphs)) > _ALIKE)
    if len(voters) and classifier.names == (list(classes.pathways), list(classes.superclasses)):
        shares = shares_of(alike.scores[voters] / _SCORE_PER_NAT)
        theirs = Classes.mean(classifier(alike.graphs.take(voters)), shares)
        nearness, odds = shares @ cosines[voters] - _ALIKE, log_odds_of(theirs.natural, 1e-2)
        signs |= {"voters": odds, "near_voters": nearness * odds}
        classes = Classes.mean([classes, theirs], np.array([1 - _VOTERS_SHARE, _VOTERS_SHARE]))
    # A sure terpenoid is natural sooner than an alkaloid is, whatever the networks say of that.
    signs |= {name: classes.pathways.get(name, 0) for name in classifier.names[0]}
    return classes, signs | {"superclass": max(classes.superclasses.values(), default=0)}


def _likely(chances: dict[str, float], least: float) -> tuple[Guess, ...]:
    guesses = (Guess(name, chance) for name, chance in chances.items() if chance >= least)
    return tuple(sorted(guesses, key=lambda guess: -guess.probability))


def _substructures(
    scorer: Scorer, inferred: Inferred, formula: Formula | None
) -> tuple[Guess, ...]:
    """The largest of the bits that are nearly sure, none a part of another."""
    # Training for the ranking makes the network too sure of its bits.
    spectre = scorer.models.spectre
    offset, slope = scorer.models.weights.vector("substructure", ("always", "logit"))
    chances = chance_of(offset + slope * log_odds_of(inferred.bits, 1e-6))
    likely = np.flatnonzero(chances > _SUBSTRUCTURE_FROM).tolist()
    sure = [bit for bit in likely if spectre.fragments[bit]]
    sure = [
        bit for bit in sure if not formula or _fits(_parsed(spectre.fragments[bit])[1], formula)
    ]
    shown: list[int] = []
    for bit in sorted(sure, key=lambda bit: -_parsed(spectre.fragments[bit])[1].GetNumAtoms()):
        core = _parsed(spectre.fragments[bit])[1]
        is_new = not any(_parsed(spectre.fragments[k])[0].HasSubstructMatch(core) for k in shown)
        if is_new and core.GetNumAtoms() > 1 and len(shown) < _SUBSTRUCTURES:
            shown.append(bit)
    return tuple(Guess(spectre.fragments[bit], float(chances[bit])) for bit in shown)


def _fits(core: Chem.Mol, formula: Formula) -> bool:
    counts = Counter(atom.GetSymbol() for atom in core.GetAtoms())
    ends = (
        (bond, {bond.GetBeginAtom().GetSymbol(), bond.GetEndAtom().GetSymbol()})
        for bond in core.GetBonds()
    )
    multiple = sum(bond.GetBondTypeAsDouble() - 1 for bond, own in ends if not own & {"S", "P"})
    return multiple <= formula.unsaturation and all(n <= formula[s] for s, n in counts.items())


@cache
def _parsed(fragment: str) -> tuple[Chem.Mol, Chem.Mol]:
    """With and without its open ends."""
    whole = Chem.MolFromSmiles(fragment, sanitize=False)
    return whole, Chem.DeleteSubstructs(whole, Chem.MolFromSmarts("[#0]"))
