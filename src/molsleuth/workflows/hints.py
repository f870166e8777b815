"""What the spectra say whatever the candidates: groups, substructures and class."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import Graphs, graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.models.classes import Classes, bundled_classifier
from molsleuth.models.groups import read_groups
from molsleuth.models.odds import chance_of, log_odds_of, shares_of
from molsleuth.models.spectre import Inferred, Spectre
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.score import fitted
from molsleuth.workflows.results import Guess, Hints

VOTERS = 10
_GROUP_FROM, _NATURAL_FROM, _CLASS_FROM, _SUBSTRUCTURE_FROM = 0.3, 0.25, 0.3, 0.85
_ALIKE = 0.3
_SUBSTRUCTURES = 6
_VOTERS_SHARE, _SCORE_PER_NAT = 0.6, 5.0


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
    classes = voted(guide, graphs_of(map(parse_smiles, like[:VOTERS])), scores)
    pathway = superclass = None
    if classes.natural > _NATURAL_FROM:
        pathway, superclass = (next(iter(_likely(own, _CLASS_FROM)), None) for own in classes[1:])
    substructures = likely_substructures(guide.spectre, guide.inferred)
    return Hints(_likely(groups, _GROUP_FROM), substructures, pathway, superclass)


def voted(guide: FingerprintSearch, graphs: Graphs, scores: np.ndarray) -> Classes:
    """SPECTRE's reading of the spectra, averaged with the classes of these structures."""
    own, classifier = guide.inferred.classes, bundled_classifier()
    own = own._replace(natural=chance_of(fitted.weigh("natural", signs_of_nature(own))))
    # In a small library, even the nearest molecule may have nothing in common with the sample.
    voters = np.flatnonzero(guide.cosines(graphs) > _ALIKE)
    if not len(voters) or classifier.names != (list(own.pathways), list(own.superclasses)):
        return own
    shares = _VOTERS_SHARE * shares_of(scores[voters] / _SCORE_PER_NAT)
    return Classes.mean([own, *classifier(graphs.take(voters))], [1 - _VOTERS_SHARE, *shares])


def signs_of_nature(inferred: Classes) -> dict[str, float]:
    """A sure terpenoid is natural sooner than an alkaloid is, whatever the network says of that."""
    return inferred.pathways | {
        "always": 1.0,
        "logit": log_odds_of(inferred.natural, 1e-4),
        "superclass": max(inferred.superclasses.values(), default=0),
    }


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
