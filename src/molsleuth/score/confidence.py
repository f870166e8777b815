"""From scores to probabilities, with room for the answer being none of the candidates."""

from typing import Literal

import numpy as np

from molsleuth.library.allowed import stated_mass
from molsleuth.models.scoring import Weights
from molsleuth.models.spectre import COSINE_PER_NAT
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.techniques import TECHNIQUES

Task = Literal["identify", "identify without mass", "elucidate", "spectre", "transformer"]
Features = dict[str, float]
WEIGHED = 30
"""So many of the best share the probability, however few are shown."""
BY_PART = ("lead", "lead_on_sixth", "log_library_size")
"""With no mass, these mean more with some techniques than with others."""


def probabilities(
    task: Task, scorer: Scorer, candidates: Candidates, rivals: Candidates | None = None
) -> np.ndarray:
    """Each one's chance of being the answer; what is left of 1 is the chance that none is.

    The candidates are distinct, and the best is first. `rivals` are as `challengers` gives them.
    """
    if not len(candidates):
        return np.zeros(0)
    if task == "identify" and not scorer.evidence.has_mass:
        task = "identify without mass"
    features = features_of(task, scorer, candidates, rivals)
    return calibrated(task, scorer.models.weights, log_odds_of(task, candidates), features)


def calibrated(task: Task, weights: Weights, scores: np.ndarray, features: Features) -> np.ndarray:
    sharpness = np.exp(np.clip(weights.dot(f"sharpness {task}", features), -3, 1))
    odds = np.exp(sharpness * (scores - scores.max()))
    absent_odds = np.exp(np.clip(weights.dot(f"absence {task}", features), -7, 30))
    return odds / odds.sum() / (1 + absent_odds)


def log_odds_of(task: Task, candidates: Candidates) -> np.ndarray:
    return candidates.scores / (COSINE_PER_NAT if task == "spectre" else 1)


def features_of(
    task: Task, scorer: Scorer, candidates: Candidates, rivals: Candidates | None = None
) -> Features:
    """What tells how far to trust a ranking: the best fit, its lead, and how it was found."""
    evidence, scores = scorer.evidence, log_odds_of(task, candidates)
    # Where the search left few rivals, the lead over those that are not there is taken as large.
    gaps = np.minimum(scores[0] - np.pad(scores, (0, 10), constant_values=-np.inf), 30)
    features = {"always": 1.0, "lead": np.log1p(gaps[1]), "lead_on_sixth": np.log1p(gaps[5])}
    atoms = candidates.graphs.starts[1]
    # The larger the library, the less a good fit surprises; the fit knows sizes in this range only.
    size = {"log_library_size": np.log(np.clip(scorer.libraries.size, 3e3, 1e6) / 1e5)}
    if task == "transformer":
        surprise, is_gas = np.log1p(-scores[0]), bool(evidence.ir and evidence.ir.phase == "gas")
        return features | {"log_surprise": surprise, "log_size": np.log(atoms / 12), "gas": is_gas}
    if task == "spectre":
        features |= {f"{name} given": name in evidence.techniques for name in TECHNIQUES}
        cosine = 4 * candidates.scores[0] - 3
        return features | size | {"cosine": cosine, "mass_known": bool(stated_mass(evidence))}
    features |= fit_features(scorer, candidates) | {"techniques": np.log(len(scorer.parts))}
    if task == "elucidate":
        plausibility = scorer.models.prior(candidates.first(1).graphs).log_prior[0] / atoms
        return features | {"log_size": np.log(atoms / 15), "plausibility": plausibility}
    cosine = scorer.cosines(candidates.first(1).graphs)[0]
    features |= size | {"cosine": cosine and 4 * cosine - 3}
    features["log_records"] = np.log(max(1, candidates.entries[0].records))
    if task == "identify":
        return features | {"mass_known": evidence.has_mass} | _rivalry(scorer, rivals)
    share = 1 / len(scorer.parts)
    return features | {
        f"{p} {name}": share * features[name] for p in scorer.parts for name in BY_PART
    }


def fit_features(scorer: Scorer, candidates: Candidates) -> Features:
    """How good the first candidate's match is in itself."""
    return {
        f"{part} {name}": float(value)
        for match in scorer.matches
        for part in match.weights
        for name, value in match.features(part, candidates.penalties[part][0]).items()
    }


def _rivalry(scorer: Scorer, walked: Candidates | None) -> Features:
    """How far the best of the first hit's close isomers outscores it. The hit is the first row."""
    leads = [0.0, 0.0]
    if walked:
        both = walked.scores, scorer.by_fit(walked).scores
        leads = [np.arcsinh((own[1:].max(initial=own[0] - 20) - own[0]) / 2) for own in both]
    return {"challenged": bool(walked), "rival_lead": leads[0], "rival_lead_in_fit": leads[1]}
