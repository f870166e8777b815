"""The probabilities that SPECTRE and the IR transformer give alone, and those of the hints."""

import re

import numpy as np
import torch

from molsleuth.chem.formula import Formula
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.allowed import allowed_in
from molsleuth.models.odds import log_odds_of
from molsleuth.propose.beams import WIDTH
from molsleuth.propose.library import search
from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import WEIGHED, Features
from molsleuth.training.scoring.bench import Bench
from molsleuth.training.scoring.cases import Query
from molsleuth.training.scoring.identify import ranking_of
from molsleuth.training.scoring.regression import (
    Ranking,
    fit_confidence,
    fit_logit,
    minimise,
    named,
)
from molsleuth.training.stages.job import read_table
from molsleuth.workflows.hints import VOTERS, voted
from molsleuth.workflows.identify import by_fingerprint
from molsleuth.workflows.isomers import written


def fit(bench: Bench) -> None:
    recipe, weights = bench.recipe, bench.models.weights
    draws = [d.model_copy(update={"repeats": 1, "every": 3 * d.every}) for d in recipe.identify]
    weights |= fit_confidence("spectre", bench.each(by_spectre, draws))
    weights |= fit_confidence("transformer", bench.each(by_transformer, recipe.transformer))
    skeletons, signs, bits = zip(*bench.each(hints, recipe.hints), strict=True)
    natural = set(read_table(recipe.natural_products, ["skeleton"])["skeleton"].to_pylist())
    truths = [
        skeleton in natural for skeleton, own in zip(skeletons, signs, strict=True) for _ in own
    ]
    weights["natural"] = fit_logit([one for own in signs for one in own], truths, 0.002)
    logits, present = torch.tensor(np.concatenate(bits)).T

    def loss(w: torch.Tensor) -> torch.Tensor:
        surprise = torch.nn.functional.softplus((1 - 2 * present) * (w[0] + w[1] * logits))
        return (surprise.sum() + w[0] ** 2 + (w[1] - 1) ** 2) / (1 + len(logits))

    weights["substructure"] = named(("always", "logit"), minimise(loss, np.array([0, 1])))


def by_spectre(bench: Bench, query: Query) -> list[Ranking]:
    """Once with the answer listed, and once with it taken out."""
    scorer = bench.scorer(query.evidence, "pool" if query.seed % 2 else "full")
    if not scorer.inferred():
        return []
    hits = by_fingerprint(scorer, allowed_in(scorer.libraries, Evidence()), WEIGHED)
    others = hits.where(lambda entry: entry.skeleton != query.answer.skeleton)
    return [ranking_of("spectre", scorer, query, own) for own in (hits, others) if own]


def by_transformer(bench: Bench, query: Query) -> list[Ranking]:
    scorer = bench.scorer(query.evidence, "novel")
    try:
        found = written(scorer, Formula.parse(query.answer.formula), WIDTH).best(WEIGHED)
    except InputError:
        return []
    return [ranking_of("transformer", scorer, query, found)] if found else []


def hints(bench: Bench, query: Query) -> list[tuple[str, list[Features], np.ndarray]]:
    """The skeleton; the signs of a natural product, with the answer out of the library and with no
    library; and [bits, 2], the logit of each bit that could be shown and whether it is there."""
    scorer, spectre = bench.scorer(query.evidence, "full"), bench.models.spectre
    if not (inferred := scorer.inferred()):
        return []
    hits = scorer.score(search(scorer, allowed_in(scorer.libraries, Evidence()), VOTERS + 1))
    hits = hits.where(lambda entry: entry.skeleton != query.answer.skeleton).best(VOTERS)
    signs = [voted(scorer, inferred, own)[1] for own in (hits, hits, hits.first(0))]
    on = spectre.fingerprint(Candidates.of_entries([query.answer]).graphs).on
    bits = [
        (log_odds_of(inferred.bits[bit], 1e-6), bit in on)
        for bit in np.flatnonzero(inferred.bits > 0.5)
        if len(re.findall("[A-Z]|[cnos]", spectre.fragments[bit])) > 1
    ]
    return [(query.answer.skeleton, signs, np.array(bits, float).reshape(-1, 2))]
