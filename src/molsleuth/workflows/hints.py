"""What the spectra say whatever the candidates: groups, substructures, class and relatives."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.mass import MassWindow
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.library.index import Index
from molsleuth.library.store import Entry
from molsleuth.models.groups import read_groups
from molsleuth.models.odds import chance_of, log_odds_of
from molsleuth.models.spectre import Inferred, Spectre, predicted_tokens
from molsleuth.propose.allowed import stated_mass
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.places import Place, Rows, entry_at, graphs_at
from molsleuth.score import fitted
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.ranking import fingerprint_scores
from molsleuth.workflows.results import Guess, Hints, Relative

_GROUP_FROM, _NATURAL_FROM, _CLASS_FROM, _SUBSTRUCTURE_FROM = 0.3, 0.25, 0.3, 0.85
_ALIKE = 0.3
_SUBSTRUCTURES, _RELATIVES, _PROPOSED = 6, 5, 60
_RELATIVES_MASS_SHARE = 0.25
"""With a mass, relatives are sought this far around it, so only that part is ever indexed."""


def hints_for(
    scorer: Scorer,
    guide: FingerprintSearch | None,
    models: str | Path | None,
    like: Sequence[Entry],
) -> Hints:
    """The molecules `like` the sample, its likely structure or its relatives, vote on its class."""
    evidence = scorer.evidence
    groups: dict[str, float] = {}
    if evidence.ir:
        with suppress(InputError):  # A narrow range can be matched, but says too little alone.
            groups = read_groups(evidence.ir, models)
    if guide is None:
        return Hints(_likely(groups, _GROUP_FROM))
    graphs = graphs_of(parse_smiles(entry.smiles) for entry in like)
    # In a small library, even the nearest molecule may have nothing in common with the sample.
    voters = np.flatnonzero(guide.cosines(graphs) > _ALIKE)
    lists = (
        predicted_tokens(
            scorer.predictors.sites(graphs.take(np.array([k]))).rows, like[k].average_mass
        )
        for k in voters.tolist()
    )
    votes = [guide.inferred, *map(guide.spectre.infer, lists)]
    pathway = superclass = None
    if (
        np.mean([chance_of(fitted.weigh("natural", signs_of_nature(v))) for v in votes])
        > _NATURAL_FROM
    ):
        pathway = _elected([vote.pathways for vote in votes])
        superclass = _elected([vote.superclasses for vote in votes])
    substructures = likely_substructures(guide.spectre, guide.inferred)
    return Hints(_likely(groups, _GROUP_FROM), substructures, pathway, superclass)


def _elected(votes: list[dict[str, float]]) -> Guess | None:
    means = {name: sum(vote[name] for vote in votes) / len(votes) for name in votes[0]}
    return next(iter(_likely(means, _CLASS_FROM)), None)


def signs_of_nature(inferred: Inferred) -> dict[str, float]:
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


def relatives_for(
    scorer: Scorer, guide: FingerprintSearch, indexes: Sequence[Index], hits: list[Place]
) -> tuple[Relative, ...]:
    """The known molecules that the spectra point to, whatever their formulas.

    With no mass those are the hits. With one, SPECTRE proposes others for the scorer to judge.
    """
    places, mass = hits[:_RELATIVES], stated_mass(scorer.evidence) or scorer.evidence.mz
    if mass:
        reach = _RELATIVES_MASS_SHARE * mass
        window = MassWindow("exact_mass", mass - reach, mass + reach)
        allowed: list[Rows] = [dict(index.library.within([window])) for index in indexes]
        places = sorted({*places, *guide.nearest(indexes, allowed, _PROPOSED)})
    if not places:
        return ()
    graphs = graphs_at(indexes, places)
    cosines, order = guide.cosines(graphs), np.arange(len(places))
    if mass:
        scores = scorer.scores(scorer.tallies(scorer.predict(graphs)))
        order = np.argsort(-scores - fingerprint_scores(cosines), kind="stable")
    found: dict[str, Relative] = {}
    for k in order.tolist():
        entry, library = entry_at(indexes, places[k]), indexes[places[k].library].library
        found.setdefault(entry.skeleton, Relative(entry, library.name, float(cosines[k])))
        if len(found) == _RELATIVES:
            break
    return tuple(found.values())
