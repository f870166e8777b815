"""Candidates from the libraries: a rough screen of all, and then a match of ever fewer."""

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.library.index import Index, fingerprint_kind, predicted_kind
from molsleuth.library.selection import Selection, costs_in, entries_in, least, narrowed, size_of
from molsleuth.models.fingerprints import Bits
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.techniques.match import Match, Spectra

# Set by judgement; benchmarks/screen_loss.py measures how many answers these sieves lose.
SCREENED = 1000
"""How many pass the screen, to be matched once with no reference offset."""
SHORTLISTED = 100
"""How many of those are matched in full."""
UNINDEXED_FINALISTS = 250
"""How many pass a screen whose index is too coarse to match."""


def search(scorer: Scorer, selection: Selection, count: int) -> Candidates:
    """Unscored: at least the `count` of each library that seem to fit best, if it has so many."""
    count *= len(scorer.libraries.indexes)
    matches = [match for match in scorer.matches if match.screens_alone] or scorer.matches
    if not all(match.is_indexed_whole for match in matches):
        passed = _screened(scorer, matches, selection, max(count, UNINDEXED_FINALISTS))
        return Candidates.of_entries(entries_in(passed))
    for match in matches:
        kind = predicted_kind(type(match), scorer.models.predictors)
        scorer.libraries.require_screen(kind, selection, scorer.models.folder)
    selection = _screened(scorer, matches, selection, max(count, SCREENED))
    if not selection:
        return Candidates.of_entries([])
    spectra = {match.name: _indexed(scorer, match, selection) for match in matches}
    # What only the structures can tell, such as IR or correlations, may lift one from far down.
    is_all = len(matches) == len(scorer.matches) and not any(m.needs_bonds for m in matches)
    for kept, quick in ((max(count, SHORTLISTED), True), (count, False))[: 1 + is_all]:
        if size_of(selection) > kept:
            fits = [m.log_likelihoods(m.penalties(spectra[m.name], None, quick)) for m in matches]
            selection = narrowed(selection, rows := least(-np.sum(fits, 0), kept))
            spectra = {name: own.take(rows) for name, own in spectra.items()}
    return Candidates.of_entries(entries_in(selection), spectra=spectra)


def known_isomers(scorer: Scorer, formula: Formula, count: int) -> Candidates:
    selection = scorer.libraries.select(lambda library: library.with_formula(formula, exact=True))
    if size_of(selection) <= count:
        return Candidates.of_entries(entries_in(selection))
    return search(scorer, selection, count)


def nearest_by_fingerprint(scorer: Scorer, selection: Selection, count: int) -> Candidates:
    """Unscored: those whose fingerprints are nearest to the one that SPECTRE predicts."""
    inferred, kind = scorer.inferred(must=True), fingerprint_kind(scorer.models.spectre.fingerprint)
    assert inferred
    scorer.libraries.require(kind, selection)

    def costs_of(index: Index, shard: int) -> np.ndarray:
        return -Bits(*index.arrays(kind, shard)).cosines(inferred.bits)

    kept = least(costs_in(selection, costs_of), count * len(scorer.libraries.indexes))
    return Candidates.of_entries(entries_in(narrowed(selection, kept)))


def _screened(scorer: Scorer, matches: list[Match], selection: Selection, count: int) -> Selection:
    if size_of(selection) <= count:
        return selection
    kinds = {match: predicted_kind(type(match), scorer.models.predictors) for match in matches}
    for kind in kinds.values():
        scorer.libraries.require_screen(kind, selection, scorer.models.folder)

    def costs_of(index: Index, shard: int) -> np.ndarray:
        each = (
            m.screen(index.to_screen(k, shard), index.memos[k, shard]) for m, k in kinds.items()
        )
        return sum(each, np.zeros(1, np.float32))

    return narrowed(selection, least(costs_in(selection, costs_of), count))


def _indexed(scorer: Scorer, match: Match, selection: Selection) -> Spectra:
    kind = predicted_kind(type(match), scorer.models.predictors)
    return match.indexed(scorer.libraries.parts(kind, selection))
