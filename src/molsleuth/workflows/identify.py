"""Which known molecule is this?"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from molsleuth.evidence import Evidence
from molsleuth.library.filters import Filters
from molsleuth.library.index import Index
from molsleuth.library.installed import Libraries, open_indexes
from molsleuth.models.classes import load_classifier
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.predictors import load_predictors
from molsleuth.propose.allowed import allowed_in, checked_formula
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.places import Place, Rows, entry_at, graphs_at, values_at
from molsleuth.propose.search import FINALISTS, Found, search
from molsleuth.propose.walk import challenge
from molsleuth.score.confidence import probabilities
from molsleuth.score.explain import Fits, explain
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.advice import advise
from molsleuth.workflows.hints import VOTERS, hints_for
from molsleuth.workflows.ranking import by_fingerprint, by_matching
from molsleuth.workflows.relatives import nearest_known, relatives_at
from molsleuth.workflows.request import Sample, check_method, check_top, evidence_of, versions
from molsleuth.workflows.results import Candidate, Relative, Result


class _Hits(NamedTuple):
    """All the finalists, from the best down; but `fits` only of those that are shown."""

    places: list[Place]
    scores: np.ndarray
    fits: list[Fits]
    chances: np.ndarray
    notes: tuple[str, ...] = ()


def identify(
    sample: Sample = None,
    *,
    library: Libraries = None,
    top: int = 10,
    method: Literal["best", "spectre"] = "best",
    models: str | Path | None = None,
    organism: str | None = None,
    compound_class: str | None = None,
    **facts: Any,
) -> Result:
    """Rank the molecules of the libraries by how well they explain the sample's spectra.

    `facts` are the options of `read`, such as `c13="171.1, 60.4"` or `mw=302`. `library` replaces
    the installed libraries, and `models` is a folder that training wrote. `organism` and
    `compound_class` keep only the molecules that a library records with them. The `method`
    "spectre" ranks by the predicted fingerprint alone.
    """
    check_top(top)
    check_method(method, "best", "spectre")
    evidence = evidence_of(sample, facts)
    scorer = Scorer(evidence, load_predictors(models))
    indexes = open_indexes(library, scorer.predictors)
    filters, writer = Filters(organism, compound_class), IrTransformer(models)
    guide: FingerprintSearch | None
    if method == "spectre":
        guide = FingerprintSearch(evidence, models)
        if evidence.formula:
            checked_formula(evidence)
        hits = _alone(scorer, guide, indexes, allowed_in(indexes, Evidence(), filters), top)
    else:
        allowed = allowed_in(indexes, evidence, filters)
        # The networks load on another core, while the search loads its compiled code.
        with ThreadPoolExecutor(1) as beside:
            guiding = beside.submit(FingerprintSearch.if_able, evidence, models)
            if scorer.nmr:
                beside.submit(scorer.predictors.shifts.check)
                beside.submit(scorer.predictors.draft.shifts.check)
                beside.submit(load_classifier)
            found = search(scorer, indexes, allowed, top * len(indexes))
        guide = guiding.result()
        hits = _matched(scorer, found, guide, writer, top) if found else None
    notes, absent = (*evidence.notes, *filters.notes), 1.0
    candidates: tuple[Candidate, ...] = ()
    if hits:
        candidates = tuple(
            Candidate(
                entry_at(indexes, at), float(p), float(s), fit, indexes[at.library].library.name
            )
            for at, s, fit, p in zip(*hits[:4], strict=False)
        )
        absent = 1 - hits.chances.sum()
        notes += (*advise("identify", scorer, candidates, absent), *hits.notes)
    elif filters.given:
        notes += ("None of them is left; loosen a filter, or leave the mass or formula out.",)
    else:
        notes += (_nothing_fits(evidence),)
    # SPECTRE alone gets no help from the library in naming a class.
    like, scores = hits[:2] if hits and method == "best" else ([], np.zeros(0))
    relatives: tuple[Relative, ...] = ()
    if guide and absent > 0.5 and method == "best":
        like, scores = nearest_known(scorer, guide, indexes, like, scores)
        relatives = relatives_at(guide, indexes, like)
    hints = hints_for(evidence, guide, models, values_at(indexes, like[:VOTERS], "smiles"), scores)
    hints = replace(hints, relatives=relatives)
    used = versions(scorer, indexes, guide, writer)
    return Result("identify", evidence, candidates, notes, used, hints, method)


def _matched(
    scorer: Scorer, found: Found, guide: FingerprintSearch | None, writer: IrTransformer, top: int
) -> _Hits:
    indexes = found.indexes
    order, scores, known = by_matching(scorer, found, guide, writer, _size(indexes))
    places = [found.places[k] for k in order]
    fits = explain(scorer, graphs_at(indexes, places[:top]), found.predicted.take(order[:top]))
    # With a mass the search itself takes no time, which leaves some for this.
    first = found.entry(order[0])
    rivalry, rival = challenge(scorer, indexes, first) if known["mass_known"] else ({}, None)
    chances = probabilities("identify", scores, known | rivalry)
    note = f"An isomer of the first candidate fits better: {rival} (see `elucidate`)."
    return _Hits(places, scores, fits, chances, (note,) if rival and chances[0] < 0.5 else ())


def _alone(
    scorer: Scorer,
    guide: FingerprintSearch,
    indexes: Sequence[Index],
    allowed: list[Rows],
    top: int,
) -> _Hits | None:
    """The peaks are matched only to show how the hits fit."""
    if not (nearest := guide.nearest(indexes, allowed, max(FINALISTS, top) * len(indexes))):
        return None
    cosines = guide.cosines(graphs_at(indexes, nearest))
    order, scores, known = by_fingerprint(
        scorer.evidence, indexes, nearest, cosines, _size(indexes)
    )
    places = [nearest[k] for k in order]
    fits = explain(scorer, graphs := graphs_at(indexes, places[:top]), scorer.predict(graphs))
    return _Hits(places, cosines[order], fits, probabilities("spectre", scores, known))


def _size(indexes: Sequence[Index]) -> int:
    return sum(index.library.size for index in indexes)


def _nothing_fits(evidence: Evidence) -> str:
    if evidence.formula:
        return (
            f"No library molecule has the formula {evidence.formula}. "
            "`molsleuth elucidate` proposes structures that are in no library."
        )
    stated = [f"the mass {evidence.mw:.10g}"] if evidence.mw else []
    stated += [f"an ion at m/z {evidence.mz:.10g}"] if evidence.mz else []
    return f"No library molecule has {' and '.join(stated)}. Leave it out to search them all."
