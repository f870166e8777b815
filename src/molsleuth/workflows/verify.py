"""Is this structure right?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import graphs_of
from molsleuth.errors import InputError
from molsleuth.library.installed import Libraries, open_indexes
from molsleuth.library.lookup import look_up
from molsleuth.library.store import Entry
from molsleuth.models.odds import chance_of
from molsleuth.models.predictors import load_predictors
from molsleuth.progress import report
from molsleuth.propose.allowed import checked_formula, disagreement
from molsleuth.propose.seeds import KnownIsomers
from molsleuth.propose.walk import MOST_HEAVY_ATOMS, Walk, best_distinct
from molsleuth.score import fitted
from molsleuth.score.confidence import probabilities
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.advice import advise
from molsleuth.workflows.request import Sample, evidence_of, versions
from molsleuth.workflows.results import Candidate, Result, Verdict

CONSISTENT_FROM, DOUBTFUL_FROM = 0.3, 0.1
MOST_STRUCTURES = 50
_ROUNDS, _RIVALS_SHOWN, _AS_WELL = 3, 3, 1.0


class Rival(NamedTuple):
    entry: Entry
    library: str | None
    score: float
    share: float
    """Its chance of being the answer if the structure on trial is not."""


class Trial(NamedTuple):
    score: float
    circumstances: dict[str, float]
    rivals: list[Rival]
    """Other isomers, from the best down."""


def verify(
    structures: str | Path | Sequence[str | Path],
    sample: Sample = None,
    *,
    library: Libraries = None,
    models: str | Path | None = None,
    **facts: Any,
) -> Result:
    """Judge each structure: a SMILES, a molfile's text or `Path`, or a name in the libraries.

    The other arguments are those of `identify`.
    """
    evidence = evidence_of(sample, facts)
    if evidence.formula:
        checked_formula(evidence)
    scorer = Scorer(evidence, load_predictors(models))
    indexes = open_indexes(library, scorer.predictors)
    given = [structures] if isinstance(structures, str | Path) else structures
    proposed = [found for one in given for found in look_up(one, [i.library for i in indexes])]
    if not 1 <= len(proposed) <= MOST_STRUCTURES:
        raise InputError(f"give 1 to {MOST_STRUCTURES} structures; for more, build a library")
    notes, candidates = list(evidence.notes), []
    for number, (entry, source) in enumerate(proposed, 1):
        known = KnownIsomers(indexes, Formula.parse(entry.formula))
        trial = put_on_trial(scorer, known, entry, [other for other, _ in proposed])
        chance = float(chance_of(fitted.weigh("verify", trial.circumstances)))
        if reason := disagreement(known.formula, evidence):
            notes.append(f"Structure {number}: {reason}.")
            chance = 0.0
        close = [rival for rival in trial.rivals if rival.score > trial.score - _AS_WELL]
        shown = [Rival(entry, source, trial.score, chance), *close[:_RIVALS_SHOWN]]
        chances = [chance, *((1 - chance) * rival.share for rival in shown[1:])]
        fits = known.fits(scorer, [one.entry for one in shown])
        own, *rivals = (
            Candidate(one, float(p), score, fit, name)
            for (one, name, score, _), p, fit in zip(shown, chances, fits, strict=False)
        )
        candidates.append(replace(own, verdict=_verdict(chance), rivals=tuple(rivals)))
        report("Checking structures", number, len(proposed))
    # Each was judged as if it were the only proposal, but only one skeleton can be right.
    total = max(1.0, sum({c.entry.skeleton: c.probability for c in candidates}.values()))
    final = {c.entry.skeleton: c.probability / total for c in candidates}

    def settled(candidate: Candidate) -> Candidate:
        chance = final.get(
            candidate.entry.skeleton, min(candidate.probability, 1 - sum(final.values()))
        )
        return replace(
            candidate, probability=max(chance, 0.0), rivals=tuple(map(settled, candidate.rivals))
        )

    candidates = list(map(settled, candidates))
    notes += advise("verify", scorer, candidates, 0.0)
    return Result("verify", evidence, tuple(candidates), tuple(notes), versions(scorer, indexes))


def put_on_trial(
    scorer: Scorer, known: KnownIsomers, entry: Entry, others: Sequence[Entry] = ()
) -> Trial:
    """A wrong structure is seldom the best of its neighbourhood, so look for better ones there."""
    formula = known.formula
    isomers = [entry, *(other for other in others if other.formula == entry.formula)]
    walk = Walk(scorer, formula, graphs_of([]), seed=0)
    walk.add(*known.of(isomers))
    if 1 < formula.heavy_atoms <= MOST_HEAVY_ATOMS:
        walk.step()
    walk.add(*known.best(scorer))
    for _ in range(_ROUNDS - 1 if 1 < formula.heavy_atoms <= MOST_HEAVY_ATOMS else 0):
        walk.step()
    scores = walk.pool.scores
    found = [f for f in best_distinct(walk.pool, known, 8) if f[1].skeleton != entry.skeleton]
    rivals = []
    if found:
        theirs, setting = walk.pool.weigh(scorer, [number for number, _, _ in found])
        shares = probabilities("elucidate", theirs, setting)
        rivals = [Rival(*f[1:], float(s), p) for f, s, p in zip(found, theirs, shares, strict=True)]
    lead = scores[0] - max((rival.score for rival in rivals), default=-np.inf)
    known_lead = scores[0] - max((r.score for r in rivals if r.library), default=-np.inf)
    circumstances = scorer.quality(walk.pool.tallies, 0) | {
        "always": 1.0,
        "techniques": np.log(len(scorer.matches)),
        "ahead": np.log1p(np.clip(lead, 0, 10)),
        "behind": min(max(-lead, 0), 40) ** 0.75,
        "behind_known": min(max(1 - known_lead, 0), 40) ** 0.75,
    }
    return Trial(float(scores[0]), circumstances, rivals)


def _verdict(chance: float) -> Verdict:
    if chance >= CONSISTENT_FROM:
        return "consistent"
    return "doubtful" if chance >= DOUBTFUL_FROM else "inconsistent"
