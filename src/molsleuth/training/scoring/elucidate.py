"""The terms and the probabilities of `elucidate`, on spectra whose answers are in no library."""

from dataclasses import replace

import numpy as np

from molsleuth.errors import InputError
from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import WEIGHED
from molsleuth.score.terms import plausibility, plausibility_kind
from molsleuth.training.scoring.bench import Bench
from molsleuth.training.scoring.cases import Query
from molsleuth.training.scoring.identify import rank_of, ranking_of
from molsleuth.training.scoring.regression import Choice, fit_choices, fit_confidence, part_names
from molsleuth.workflows.elucidate import usable_formula
from molsleuth.workflows.isomers import best_isomers

STARTS = {"plausibility": 0.6, "transformer": 0.2}


def fit(bench: Bench) -> None:
    """The walks take the starting weights, and their finalists are then scored anew."""
    walked, weights = bench.each(walks, bench.recipe.elucidate), bench.models.weights
    choices: dict[str, list[Choice]] = {"nmr": [], "ir": [], "ir_gas": []}
    for query, found in walked:
        scorer = bench.scorer(query.evidence, "novel")
        # Correlations leave too little open to show what the other terms are worth.
        is_correlated = any(match.needs_bonds for match in scorer.matches)
        if not is_correlated and (rank := rank_of(query, found)) is not None:
            terms = (found.terms[name] / start for name, start in STARTS.items())
            values = np.column_stack([scorer.by_fit(found).scores, *terms])
            order = np.argsort(np.arange(len(found)) != rank, kind="stable")
            choices[plausibility_kind(scorer)].append(Choice(values[order], query.weight))
    fitted = {kind: fit_choices(own, {"spectra": 1.0} | STARTS) for kind, own in choices.items()}
    weights["plausibility"] = {
        k: round(w["plausibility"] / w["spectra"], 3) for k, w in fitted.items()
    }
    weights["terms"]["transformer"] = round(
        float(np.mean([fitted[k]["transformer"] / fitted[k]["spectra"] for k in ("ir", "ir_gas")])),
        3,
    )
    rankings = []
    for query, found in walked:
        scorer = bench.scorer(query.evidence, "novel")
        opinion = (
            found.terms["transformer"] * weights["terms"]["transformer"] / STARTS["transformer"]
        )
        found = scorer.score(found, plausibility).with_terms(transformer=opinion).best(WEIGHED)
        rankings.append(ranking_of("elucidate", scorer, query, found))
    weights |= fit_confidence("elucidate", rankings, part_names())


def walks(bench: Bench, query: Query) -> list[tuple[Query, Candidates]]:
    try:
        formula = usable_formula(query.evidence)
    except InputError:
        return []
    found = best_isomers(bench.scorer(query.evidence, "novel"), formula, WEIGHED)
    return [(query, replace(found, spectra={}, forms=[None] * len(found)))] * bool(found)
