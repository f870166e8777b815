"""Whether a structure is right: from how well it fits, and from how its rivals do."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import Features, fit_features
from molsleuth.score.scorer import Scorer

Verdict = Literal["consistent", "doubtful", "inconsistent"]
Rivals = Mapping[str, Candidates]
"""By kind, each scored as the structure on trial is."""
KINDS = ("reaction", "isomer", "known")
CONSISTENT_FROM, DOUBTFUL_FROM = 0.5, 0.1


def log_odds(scorer: Scorer, own: Candidates, rivals: Rivals) -> float:
    """That the structure is the sample's."""
    return float(
        np.clip(scorer.models.weights.dot("verify", features_of(scorer, own, rivals)), -30, 30)
    )


def features_of(scorer: Scorer, own: Candidates, rivals: Rivals) -> Features:
    features = {"always": 1.0} | fit_features(scorer, own)
    for kind in KINDS:
        lead = own.scores[0] - rivals[kind].scores.max(initial=-np.inf)
        features[f"ahead of {kind}"] = np.log1p(np.clip(lead, 0, 10))
        features[f"behind {kind}"] = np.clip(-lead, 0, 40) ** 0.75
    return features


def verdict_of(chance: float) -> Verdict:
    if chance >= CONSISTENT_FROM:
        return "consistent"
    return "doubtful" if chance >= DOUBTFUL_FROM else "inconsistent"
