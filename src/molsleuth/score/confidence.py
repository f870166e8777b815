"""From scores to probabilities, with room for the answer being none of the candidates."""

from typing import Literal

import numpy as np

from molsleuth.score import fitted
from molsleuth.score.scorer import Scorer, Tallies

Task = Literal["identify", "identify without mass", "elucidate", "spectre", "transformer"]


def circumstances(
    scorer: Scorer, tallies: Tallies, scores: np.ndarray, context: dict[str, float]
) -> dict[str, float]:
    """What tells how far to trust a ranking: the best fit, its lead, and how it was found."""
    evidence = scorer.evidence
    return (
        scorer.quality(tallies, int(scores.argmax()))
        | leads(scores)
        | {"techniques": np.log(len(scorer.matches))}
        | {"mass_known": float(bool(evidence.mw or evidence.mz or evidence.formula))}
        | context
    )


def leads(scores: np.ndarray) -> dict[str, float]:
    ranked = np.sort(scores)[::-1]
    # Where the search left few rivals, the lead over those that are not there is taken as large.
    gaps = np.minimum(ranked[0] - np.pad(ranked, (0, 10), constant_values=-np.inf), 30)
    return {"always": 1.0, "lead": np.log1p(gaps[1]), "lead_on_sixth": np.log1p(gaps[5])}


def by_technique(facts: dict[str, float]) -> dict[str, float]:
    """With products added, since a lead means more with some techniques than with others."""
    given = [name.removesuffix(" given") for name in facts if name.endswith(" given")]
    return facts | {
        f"{technique} {name}": facts.get(name, 0) / len(given)
        for technique in given
        for name in ("lead", "lead_on_sixth", "log_library_size")
    }


def probabilities(task: Task, scores: np.ndarray, facts: dict[str, float]) -> np.ndarray:
    """Each candidate's chance of being the answer. What is left of 1 is the chance that none is."""
    if task == "identify" and not facts["mass_known"]:
        task, facts = "identify without mass", by_technique(facts)
    sharpness = np.exp(np.clip(fitted.weigh(f"sharpness {task}", facts), -3, 1))
    odds = np.exp(sharpness * (scores - scores.max()))
    absent_odds = np.exp(np.clip(fitted.weigh(f"absence {task}", facts), -7, 30))
    return odds / odds.sum() / (1 + absent_odds)
