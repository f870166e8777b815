"""Which known molecule is this?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from molsleuth.chem.graph import join
from molsleuth.evidence import Evidence
from molsleuth.library.index import Index
from molsleuth.library.installed import Libraries, open_indexes
from molsleuth.models.predictors import load_predictors
from molsleuth.propose.search import Found, allowed_rows, graphs_at, search
from molsleuth.propose.walk import challenge
from molsleuth.score import fitted
from molsleuth.score.confidence import circumstances, probabilities
from molsleuth.score.explain import explain
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.advice import advise
from molsleuth.workflows.request import Sample, check_top, evidence_of, versions
from molsleuth.workflows.results import Candidate, Result


def identify(
    sample: Sample = None,
    *,
    library: Libraries = None,
    top: int = 10,
    models: str | Path | None = None,
    **facts: Any,
) -> Result:
    """Rank the molecules of the libraries by how well they explain the sample's spectra.

    `facts` are the options of `read`, such as `c13="171.1, 60.4"` or `mw=302`. `library` replaces
    the installed libraries, and `models` is a folder that training wrote.
    """
    check_top(top)
    evidence = evidence_of(sample, facts)
    scorer = Scorer(evidence, load_predictors(models))
    indexes = open_indexes(library, scorer.predictors)
    allowed = [allowed_rows(index.library, evidence) for index in indexes]
    found = search(scorer, indexes, allowed, top * len(indexes))
    if found is None:
        notes = (*evidence.notes, _nothing_fits(evidence))
        return Result("identify", evidence, (), notes, versions(scorer, indexes))
    order, scores, known = rank(scorer, found, sum(index.library.size for index in indexes))
    # With a mass the search itself takes no time, which leaves some for this.
    rivalry, rival = challenge(scorer, found.entry(order[0])) if known["mass_known"] else ({}, None)
    chances = probabilities("identify", scores, known | rivalry)
    shown = order[:top]
    graphs = join([graphs_at(indexes, [found.places[i]]) for i in shown])
    fits = explain(scorer, graphs, found.predicted.take(shown))
    candidates = tuple(
        Candidate(
            found.entry(i), float(chance), float(score), fit, _library_name(indexes, found, i)
        )
        for i, chance, score, fit in zip(shown, chances, scores, fits, strict=False)
    )
    notes = (*evidence.notes, *advise("identify", scorer, candidates, 1 - chances.sum()))
    if rival and chances[0] < 0.5:
        notes += (f"An isomer of the first candidate fits better: {rival} (see `elucidate`).",)
    return Result("identify", evidence, candidates, notes, versions(scorer, indexes))


def rank(
    scorer: Scorer, found: Found, size: int
) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """The distinct finalists from best to worst, their scores, and the circumstances.

    `size` is the number of molecules in the libraries.
    """
    scores = scorer.scores(found.tallies)
    scores += fitted.weigh("prior identify", {"log_records": 1}) * np.log(found.values("records"))
    order = np.argsort(-scores, kind="stable")
    if len(found.indexes) > 1:
        skeletons = np.array(found.values("skeleton"))[order]
        order = order[np.sort(np.unique(skeletons, return_index=True)[1])]
    # The larger the library, the less a good fit surprises; the fit knows sizes in this range only.
    context = {"log_library_size": np.log(np.clip(size, 3e3, 1e6) / 1e5)}
    tallies = {name: tally[order] for name, tally in found.tallies.items()}
    return order, scores[order], circumstances(scorer, tallies, scores[order], context)


def _library_name(indexes: Sequence[Index], found: Found, number: int) -> str:
    return indexes[found.places[number].library].library.name


def _nothing_fits(evidence: Evidence) -> str:
    if evidence.formula:
        return (
            f"No library molecule has the formula {evidence.formula}. "
            "`molsleuth elucidate` proposes structures that are in no library."
        )
    stated = [f"the mass {evidence.mw:.10g}"] if evidence.mw else []
    stated += [f"an ion at m/z {evidence.mz:.10g}"] if evidence.mz else []
    return f"No library molecule has {' and '.join(stated)}. Leave it out to see relatives."
