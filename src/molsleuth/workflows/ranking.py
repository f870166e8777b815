"""The two ways in which `identify` ranks library molecules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from molsleuth.evidence import Evidence
from molsleuth.library.index import Index
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.spectre import COSINE_PER_NAT
from molsleuth.propose.allowed import stated_mass
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.places import Place, graphs_at, values_at
from molsleuth.propose.search import Found
from molsleuth.score import fitted
from molsleuth.score.confidence import circumstances, leads, probabilities
from molsleuth.score.scorer import Scorer
from molsleuth.score.written import transformer_scores

_SURELY_ABSENT = 0.7, 0.9
"""Between these chances that the answer is not listed, SPECTRE gains its full say."""
_RERANKED = 25


class Ranking(NamedTuple):
    order: np.ndarray
    """The distinct molecules, from best to worst."""
    scores: np.ndarray
    circumstances: dict[str, float]


def by_matching(
    scorer: Scorer, found: Found, guide: FingerprintSearch | None, writer: IrTransformer, size: int
) -> Ranking:
    """`size` is the number of molecules in the libraries."""
    scores = scorer.scores(found.tallies)
    scores += fitted.weigh("prior identify", {"log_records": 1}) * np.log(found.values("records"))
    order = distinct(found.indexes, found.places, scores)
    if (ir := scorer.evidence.ir) and scorer.evidence.formula:
        smiles = found.values("smiles")
        scores[order] += transformer_scores(writer, ir, [smiles[k] for k in order])

    def ranked() -> Ranking:
        best = order[np.argsort(-scores[order], kind="stable")]
        context = _library_context(size)
        tallies = {name: tally[best] for name, tally in found.tallies.items()}
        return Ranking(best, scores[best], circumstances(scorer, tallies, scores[best], context))

    ranking = ranked()
    # Peaks tell the answer itself better than SPECTRE does, but it helps to tell a near relative.
    # With a mass, relatives are sought apart from the hits.
    if not guide or ranking.circumstances["mass_known"]:
        return ranking
    absent = 1 - probabilities("identify", *ranking[1:]).sum()
    if trust := np.interp(absent, _SURELY_ABSENT, (0, 1)):
        places = [found.places[k] for k in ranking.order[:_RERANKED]]
        cosines = guide.cosines(graphs_at(found.indexes, places))
        cosines = np.pad(cosines, (0, len(order) - len(cosines)), "minimum")
        scores[ranking.order] += trust * fingerprint_scores(cosines)
        return ranked()
    return ranking


def fingerprint_scores(cosines: np.ndarray) -> np.ndarray:
    """What SPECTRE adds to the score of a relative."""
    return fitted.weigh("fingerprint", {"cosine": 1}) * (cosines - cosines.max())


def by_fingerprint(
    evidence: Evidence,
    indexes: Sequence[Index],
    places: list[Place],
    cosines: np.ndarray,
    size: int,
) -> Ranking:
    """The scores are the cosines, in units that make them log-odds."""
    order = distinct(indexes, places, cosines)
    scores = cosines[order] / COSINE_PER_NAT
    context = {f"{name} given": 1.0 for name in evidence.techniques if name != "ir"}
    context |= {
        "cosine": 4 * cosines.max() - 3,
        "mass_known": float(bool(stated_mass(evidence))),
    }
    return Ranking(order, scores, leads(scores) | _library_context(size) | context)


def distinct(indexes: Sequence[Index], places: list[Place], scores: np.ndarray) -> np.ndarray:
    """The best place of each skeleton, from the best down."""
    order = np.argsort(-scores, kind="stable")
    if len(indexes) > 1:
        skeletons = np.array(values_at(indexes, places, "skeleton"))[order]
        order = order[np.sort(np.unique(skeletons, return_index=True)[1])]
    return order


def _library_context(size: int) -> dict[str, float]:
    # The larger the library, the less a good fit surprises; the fit knows sizes in this range only.
    return {"log_library_size": np.log(np.clip(size, 3e3, 1e6) / 1e5)}
