"""The terms and the probabilities of `identify`."""

from copy import copy
from dataclasses import replace

import numpy as np

from molsleuth.library.allowed import allowed_in
from molsleuth.library.installed import open_indexed
from molsleuth.propose.library import search
from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import WEIGHED, Task, features_of, log_odds_of
from molsleuth.score.scorer import Scorer
from molsleuth.training.scoring.bench import Bench
from molsleuth.training.scoring.cases import Query
from molsleuth.training.scoring.decoys import similarities
from molsleuth.training.scoring.regression import (
    Choice,
    Ranking,
    fit_choices,
    fit_confidence,
    part_names,
)
from molsleuth.workflows.identify import challengers, ranked

_FOUND = 2 * WEIGHED
_TERMS = {"listed": 0.5, "fingerprint": 3.0, "kinship": 10.0}
"""Where each starts."""


def fit_terms(bench: Bench) -> None:
    """Each beside the spectra's own score, and then relative to that."""
    draws = [
        draw.model_copy(update={"repeats": 1, "every": 2 * draw.every})
        for draw in bench.recipe.identify
    ]
    found = bench.each(term_choices, draws)
    for term, start in _TERMS.items():
        choices = [choice for name, choice in found if name == term]
        fitted = fit_choices(choices, {"spectra": 1.0, term: start}, stiffness=0.3)
        bench.models.weights["terms"][term] = round(fitted[term] / fitted["spectra"], 3)


def term_choices(bench: Bench, query: Query) -> list[tuple[str, Choice]]:
    """The answer among the hits, and among those that are bundled; then its nearest relative."""
    scorer = bench.scorer(query.evidence, "full")
    hits = _found(scorer, query).best(_FOUND)
    cosines, choices = scorer.cosines(hits.graphs), []

    def choose(term: str, among: Candidates, values: np.ndarray, right: int | None) -> None:
        if right is not None and len(among) > 1 and np.ptp(values):
            order = np.argsort(np.arange(len(among)) != right, kind="stable")
            choices.append((term, Choice(np.c_[among.scores, values][order], query.weight)))

    choose("fingerprint", hits, cosines, answer := rank_of(query, hits))
    bundled = _as_bundled(bench, hits)
    records = np.log([max(1, entry.records) for entry in bundled.entries])
    choose("listed", bundled, records, rank_of(query, bundled))
    others = np.flatnonzero(np.arange(len(hits)) != answer)
    if len(others) and not query.evidence.has_mass:
        nearest = int(np.argmax(similarities(query.answer, [*hits.take(others).entries])))
        choose("kinship", hits.take(others), cosines[others], nearest)
    return choices


def fit_probabilities(bench: Bench) -> None:
    found = bench.each(rankings, bench.recipe.identify)
    weights, blind = bench.models.weights, "identify without mass"
    weights |= fit_confidence("identify", [own["identify"] for own in found], part_names())
    own = [one[blind] for one in found if blind in one]
    weights |= fit_confidence(blind, own, part_names(with_products=True))


def rankings(bench: Bench, query: Query) -> list[dict[Task, Ranking]]:
    """With the answer listed, with it taken out, and in the bundled library as users have it."""
    scorer = bench.scorer(query.evidence, "pool" if query.seed % 5 == 0 else "full")
    scorer.inferred()  # Once, for the copy too.
    found, bundled = _found(scorer, query), copy(scorer)
    bundled.libraries = open_indexed(bench.libraries["bundled"])
    libraries = [
        (scorer, found),
        (scorer, found.where(lambda entry: entry.skeleton != query.answer.skeleton)),
        *[(bundled, _as_bundled(bench, found))] * (query.seed % 5 > 0),
    ]
    made, challenged = [], {}
    for own, candidates in libraries:
        if hits := ranked(own, candidates, WEIGHED):
            if (first := hits.entries[0].skeleton) not in challenged:
                challenged[first] = challengers(own, hits)
            tasks: list[Task] = (
                ["identify"] if query.evidence.has_mass else ["identify", "identify without mass"]
            )
            made.append(
                {task: ranking_of(task, own, query, hits, challenged[first]) for task in tasks}
            )
    return made


def rank_of(query: Query, candidates: Candidates) -> int | None:
    skeletons = [entry.skeleton for entry in candidates.entries]
    return skeletons.index(query.answer.skeleton) if query.answer.skeleton in skeletons else None


def ranking_of(
    task: Task, scorer: Scorer, query: Query, hits: Candidates, rivals: Candidates | None = None
) -> Ranking:
    features = features_of(task, scorer, hits, rivals)
    return Ranking(log_odds_of(task, hits), features, rank_of(query, hits), query.weight)


def _found(scorer: Scorer, query: Query) -> Candidates:
    return scorer.score(search(scorer, allowed_in(scorer.libraries, query.evidence), _FOUND))


def _as_bundled(bench: Bench, found: Candidates) -> Candidates:
    """Those that the bundled library has, each with the number of databases that list it."""
    bundled = open_indexed(bench.libraries["bundled"])
    records = [bundled.records(entry) for entry in found.entries]
    entries = [replace(entry, records=n) for entry, n in zip(found.entries, records, strict=True)]
    return replace(found, entries=entries).where(lambda entry: entry.records > 0)
