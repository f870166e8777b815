"""The compounds of a sample that no one compound explains."""

from molsleuth.evidence import Evidence
from molsleuth.library.allowed import allowed_in
from molsleuth.library.filters import Filters
from molsleuth.propose.mixtures import FEWEST_OWN_PEAKS, best_mixture, first_components
from molsleuth.score.candidates import Candidates
from molsleuth.score.mixture import Mixture, costs_of, match_beside, probabilities, scorer_beside
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.explain import explain
from molsleuth.workflows.results import Candidate

_SHOWN_FROM = 0.5
# Set by judgement. With a mass, the search for a second compound may have to index whole libraries.
# So the first must leave this share of the peaks, and fit its own at no more than this cost each.
_LEFT_WITH_MASS, _COST_WITH_MASS = 0.2, 1.5


def components_of(
    scorer: Scorer, hits: Candidates, absent: float, filters: Filters
) -> tuple[Candidate, ...]:
    """None unless the sample is probably a mixture. `absent` is the chance that no hit is right."""
    if not (mixture := mixture_in(scorer, hits, absent > 0.5, filters)):
        return ()
    chance, each = probabilities(scorer, mixture, hits.first(1))
    return tuple(
        explain(scorer_beside(scorer, mixture.without(number)), one, each[number:])[0]
        for number, one in enumerate(mixture.components if chance >= _SHOWN_FROM else [])
    )


def mixture_in(
    scorer: Scorer, hits: Candidates, is_doubted: bool, filters: Filters
) -> Mixture | None:
    """The best, if the first hit is doubted or leaves peaks over."""
    evidence, libraries = scorer.evidence, scorer.libraries
    if not (hits and (evidence.c13 or evidence.hsqc)):
        return None
    hit, peaks = hits.first(1), match_beside(scorer, []).peaks_left
    if not is_doubted and match_beside(scorer, [hit]).peaks_left < FEWEST_OWN_PEAKS:
        return None
    allowed = allowed_in(libraries, evidence, filters)
    firsts = first_components(scorer, allowed)
    if evidence.has_mass:
        left = match_beside(scorer, [firsts := firsts.first(1)]).peaks_left
        cost = costs_of(scorer, Mixture([firsts]))[0]
        if left < _LEFT_WITH_MASS * peaks or cost > _COST_WITH_MASS * (peaks - left):
            return None
    elif hit.entries[0].skeleton not in {entry.skeleton for entry in firsts.entries}:
        firsts = Candidates.join([firsts, scorer_beside(scorer, []).score(hit.unscored())])
    return best_mixture(scorer, firsts, allowed, allowed_in(libraries, Evidence(), filters))
