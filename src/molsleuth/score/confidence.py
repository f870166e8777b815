"""From scores to probabilities, with room for the answer being none of the candidates."""

from typing import Literal

import numpy as np

from molsleuth.score import fitted
from molsleuth.score.scorer import Scorer, Tallies

Task = Literal["identify", "elucidate"]


def circumstances(
    scorer: Scorer, tallies: Tallies, scores: np.ndarray, context: dict[str, float]
) -> dict[str, float]:
    """What tells how far to trust a ranking: the best fit, its lead, and how it was found."""
    ranked = np.sort(scores)[::-1]
    # Where the search left few rivals, the lead over those that are not there is taken as large.
    leads = np.minimum(ranked[0] - np.pad(ranked, (0, 10), constant_values=-np.inf), 30)
    evidence = scorer.evidence
    return (
        scorer.quality(tallies, int(scores.argmax()))
        | {"always": 1.0, "lead": np.log1p(leads[1]), "lead_on_sixth": np.log1p(leads[5])}
        | {"techniques": np.log(len(scorer.matches))}
        | {"mass_known": float(bool(evidence.mw or evidence.mz or evidence.formula))}
        | context
    )


def probabilities(task: Task, scores: np.ndarray, facts: dict[str, float]) -> np.ndarray:
    """Each candidate's chance of being the answer. What is left of 1 is the chance that none is."""
    sharpness = np.exp(np.clip(fitted.weigh(f"sharpness {task}", facts), -3, 1))
    odds = np.exp(sharpness * (scores - scores.max()))
    absent_odds = np.exp(np.clip(fitted.weigh(f"absence {task}", facts), -7, 30))
    return odds / odds.sum() / (1 + absent_odds)
