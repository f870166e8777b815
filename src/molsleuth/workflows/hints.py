"""What the spectra suggest besides the candidates: groups, substructures and class."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import Graphs
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.models.classes import Classes, load_classifier
from molsleuth.models.groups import read_groups
from molsleuth.models.odds import chance_of, log_odds_of, shares_of
from molsleuth.models.spectre import Inferred, Spectre
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.places import graphs_from
from molsleuth.score import fitted
from molsleuth.workflows.results import Guess, Hints

VOTERS = 10
_GROUP_FROM, _NATURAL_FROM, _CLASS_FROM, _SUBSTRUCTURE_FROM = 0.3, 0.2, 0.3, 0.85
_ALIKE = 0.3
_SUBSTRUCTURES = 6
_VOTERS_SHARE, _SCORE_PER_NAT = 0.75, 3.0


def hints_for(
    evidence: Evidence,
    guide: FingerprintSearch | None,
    models: str | Path | None,
    like: Sequence[str],
    scores: np.ndarray,
) -> Hints:
    """The SMILES `like` the sample, from the best score down, vote on its class."""
    groups: dict[str, float] = {}
    if evidence.ir:
        with suppress(InputError):  # A narrow range can be matched, but says too little alone.
            groups = read_groups(evidence.ir, models)
    if guide is None:
        return Hints(_likely(groups, _GROUP_FROM))
    classes, signs = voted(guide, graphs_from(like[:VOTERS]), scores)
    pathway = superclass = None
    if chance_of(fitted.weigh("natural", signs)) > _NATURAL_FROM:
        pathway, superclass = (next(iter(_likely(own, _CLASS_FROM)), None) for own in classes[1:])
    substructures = likely_substructures(guide.spectre, guide.inferred)
    return Hints(_likely(groups, _GROUP_FROM), substructures, pathway, superclass)


def voted(
    guide: FingerprintSearch, graphs: Graphs, scores: np.ndarray
) -> tuple[Classes, dict[str, float]]:
    """SPECTRE's classes averaged with these structures', and the signs of a natural product."""
    classes, classifier = guide.inferred.classes, load_classifier()
    signs = {"always": 1.0, "logit": log_odds_of(classes.natural, 1e-4)}
    # In a small library, even the nearest molecule may have nothing in common with the sample.
    voters = np.flatnonzero((cosines := guide.cosines(graphs)) > _ALIKE)
    if len(voters) and classifier.names == (list(classes.pathways), list(classes.superclasses)):
        shares = shares_of(scores[voters] / _SCORE_PER_NAT)
        theirs = Classes.mean(classifier(graphs.take(voters)), shares)
        nearness, odds = shares @ cosines[voters] - _ALIKE, log_odds_of(theirs.natural, 1e-2)
        signs |= {"voters": odds, "near_voters": nearness * odds}
        classes = Classes.mean([classes, theirs], np.array([1 - _VOTERS_SHARE, _VOTERS_SHARE]))
    # A sure terpenoid is natural sooner than an alkaloid is, whatever the networks say of that.
    signs |= classes.pathways | {"superclass": max(classes.superclasses.values(), default=0)}
    return classes, signs


def _likely(chances: dict[str, float], least: float) -> tuple[Guess, ...]:
    guesses = (Guess(name, chance) for name, chance in chances.items() if chance >= least)
    return tuple(sorted(guesses, key=lambda guess: -guess.probability))


def likely_substructures(spectre: Spectre, inferred: Inferred) -> tuple[Guess, ...]:
    """The largest of the bits that are nearly sure, none a part of another."""
    # Training for the ranking makes the network too sure of its bits.
    offset, slope = fitted.weights("substructure", ("always", "logit"))
    chances = chance_of(offset + slope * log_odds_of(inferred.bits, 1e-6))
    likely = np.flatnonzero(chances > _SUBSTRUCTURE_FROM).tolist()
    sure = [bit for bit in likely if spectre.fragments[bit]]
    shown: list[int] = []
    for bit in sorted(sure, key=lambda bit: -_parsed(spectre.fragments[bit])[1].GetNumAtoms()):
        core = _parsed(spectre.fragments[bit])[1]
        is_new = not any(_parsed(spectre.fragments[k])[0].HasSubstructMatch(core) for k in shown)
        if is_new and core.GetNumAtoms() > 1 and len(shown) < _SUBSTRUCTURES:
            shown.append(bit)
    return tuple(Guess(spectre.fragments[bit], float(chances[bit])) for bit in shown)


@cache
def _parsed(fragment: str) -> tuple[Chem.Mol, Chem.Mol]:
    """With and without its open ends."""
    whole = Chem.MolFromSmiles(fragment, sanitize=False)
    return whole, Chem.DeleteSubstructs(whole, Chem.MolFromSmarts("[#0]"))
