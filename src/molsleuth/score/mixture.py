"""How well several compounds explain a sample together, and how far to believe it."""

from copy import copy
from typing import NamedTuple

import numpy as np

from molsleuth.models.odds import chance_of
from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import Features
from molsleuth.score.scorer import Scorer
from molsleuth.techniques.nmr.component import LEFT_OVER, ComponentMatch

WELL_FITTING = 1.5
"""Set by judgement: a cost for each peak that most right components stay under."""


class Mixture(NamedTuple):
    rankings: list[Candidates]
    """For each component, the best candidates beside the other components."""

    @property
    def components(self) -> list[Candidates]:
        return [ranking.first(1) for ranking in self.rankings]

    def without(self, number: int) -> list[Candidates]:
        return [one for k, one in enumerate(self.components) if k != number]


def match_beside(scorer: Scorer, others: list[Candidates], is_last: bool = True) -> ComponentMatch:
    sites = [other.spectra[ComponentMatch.name] for other in others]
    return ComponentMatch(scorer.evidence, scorer.models, sites, is_last)


def scorer_beside(scorer: Scorer, others: list[Candidates], is_last: bool = True) -> Scorer:
    """Of one more compound."""
    own = copy(scorer)
    own.matches = [match_beside(scorer, others, is_last)]
    return own


def costs_of(scorer: Scorer, mixture: Mixture) -> np.ndarray:
    """Of each component's own faults, and last of the peaks that none explains."""
    costs = []
    for number, one in enumerate(mixture.components):
        match = match_beside(scorer, mixture.without(number))
        each = match.penalties(one.spectra[match.name], None)[match.part][0]
        each *= match.weights[match.part]
        left_over = each[LEFT_OVER].sum()
        costs.append(each.sum() - left_over)
    return np.array([*costs, left_over])


def costs_a_peak(scorer: Scorer, mixture: Mixture) -> np.ndarray:
    """How badly each component fits the peaks that it explains."""
    peaks = match_beside(scorer, []).peaks_left
    left = [match_beside(scorer, [one], is_last=False).peaks_left for one in mixture.components]
    return costs_of(scorer, mixture)[:-1] / (1 + peaks - np.array(left))


def features_of(
    scorer: Scorer, mixture: Mixture, hit: Candidates
) -> tuple[Features, list[Features]]:
    """Of the mixture against the best single compound, and of each of its components."""
    costs, peaks = costs_of(scorer, mixture), match_beside(scorer, []).peaks_left
    gain = costs_of(scorer, Mixture([hit])).sum() - costs.sum()
    left = match_beside(scorer, mixture.components).peaks_left
    each, own_costs = [], costs_a_peak(scorer, mixture)
    for number, ranking in enumerate(mixture.rankings):
        alone = match_beside(scorer, mixture.without(number)).peaks_left - left
        lead = ranking.scores[0] - ranking.scores[1:].max(initial=ranking.scores[0] - 30)
        each.append(
            {
                "lead": np.log1p(lead),
                "cost": own_costs[number],
                "log_own_peaks": np.log1p(max(alone, 0)),
            }
        )
    whole = {
        "always": 1.0,
        "gain": np.arcsinh(gain / 4),
        "gain_a_peak": gain / peaks,
        "left_share": left / peaks,
        "log_peaks": np.log(peaks),
        "least_lead": min(own["lead"] for own in each),
        "most_lead": max(own["lead"] for own in each),
        "least_cost": min(own["cost"] for own in each),
        "most_cost": max(own["cost"] for own in each),
        "fewest_own_peaks": min(own["log_own_peaks"] for own in each),
        "hsqc": float(bool(scorer.evidence.hsqc)),
        "hsqc cost": bool(scorer.evidence.hsqc) * costs[:-1].sum() / peaks,
        "mass_known": float(scorer.evidence.has_mass),
        "log_library_size": np.log(np.clip(scorer.libraries.size, 3e3, 1e6) / 1e5),
    }
    return whole, [whole | own for own in each]


def probabilities(scorer: Scorer, mixture: Mixture, hit: Candidates) -> tuple[float, np.ndarray]:
    """That the sample is a mixture, and that each component is in it."""
    whole, each = features_of(scorer, mixture, hit)
    weights = scorer.models.weights
    chance = float(chance_of(weights.dot("mixture", whole)))
    return chance, chance * chance_of(np.array([weights.dot("component", own) for own in each]))
