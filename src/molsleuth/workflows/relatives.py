"""The nearest known molecules to a compound that is probably in no library."""

from collections.abc import Sequence

import numpy as np

from molsleuth.chem.mass import MassWindow
from molsleuth.library.index import Index
from molsleuth.propose.allowed import stated_mass
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.places import Place, Rows, entry_at, graphs_at
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.ranking import distinct, fingerprint_scores
from molsleuth.workflows.results import Relative

_SHOWN, _PROPOSED = 5, 60
_MASS_SHARE = 0.25
"""With a mass, relatives are sought this far around it, so only that part is ever indexed."""


def nearest_known(
    scorer: Scorer,
    guide: FingerprintSearch,
    indexes: Sequence[Index],
    hits: list[Place],
    scores: np.ndarray,
) -> tuple[list[Place], np.ndarray]:
    """The distinct molecules that the spectra point to, whatever their formulas, and their scores.

    With no mass those are the hits. With one, SPECTRE proposes others for the scorer to judge.
    """
    if not (mass := stated_mass(scorer.evidence) or scorer.evidence.mz):
        return hits, scores
    window = MassWindow("exact_mass", mass * (1 - _MASS_SHARE), mass * (1 + _MASS_SHARE))
    allowed: list[Rows] = [dict(index.library.within([window])) for index in indexes]
    if not (places := sorted({*hits[:_SHOWN], *guide.nearest(indexes, allowed, _PROPOSED)})):
        return hits, scores
    graphs = graphs_at(indexes, places)
    scores = scorer.scores(scorer.tallies(scorer.predict(graphs)))
    scores += fingerprint_scores(guide.cosines(graphs))
    order = distinct(indexes, places, scores)
    return [places[k] for k in order], scores[order]


def relatives_at(
    guide: FingerprintSearch, indexes: Sequence[Index], places: list[Place]
) -> tuple[Relative, ...]:
    cosines = guide.cosines(graphs_at(indexes, places[:_SHOWN])).tolist()
    return tuple(
        Relative(entry_at(indexes, place), indexes[place.library].library.name, cosine)
        for place, cosine in zip(places, cosines, strict=False)
    )
