"""Two or three compounds that explain a sample together: each is sought beside the others."""

from molsleuth.library.selection import Selection
from molsleuth.propose.library import search
from molsleuth.score.candidates import Candidates
from molsleuth.score.mixture import (
    WELL_FITTING,
    Mixture,
    costs_a_peak,
    costs_of,
    match_beside,
    scorer_beside,
)
from molsleuth.score.scorer import Scorer

FEWEST_OWN_PEAKS = 3
"""Fewer fit too many compounds."""
# Set by judgement: how many first components are tried, how many candidates are kept for each,
# how often all are sought anew, and what a third must gain in score.
_STARTS, _KEPT, _ROUNDS, _THIRD_GAIN = 3, 10, 2, 12.0


def first_components(scorer: Scorer, among: Selection) -> Candidates:
    """Those that best explain a part of the sample."""
    return _best_beside(scorer, [], among, is_last=False).first(_STARTS)


def best_mixture(
    scorer: Scorer, firsts: Candidates, allowed: Selection, every: Selection
) -> Mixture | None:
    """Its first component is among the `allowed`, as the `firsts` are."""
    starts = [Mixture([firsts.take([row])]) for row in range(len(firsts))]
    pairs = [pair for start in starts if (pair := _with_one_more(scorer, start, every))]
    if not pairs:
        return None
    pair = _refined(scorer, min(pairs, key=lambda one: costs_of(scorer, one).sum()), allowed, every)
    if triple := _with_one_more(scorer, pair, every, 2 * FEWEST_OWN_PEAKS):
        triple = _refined(scorer, triple, allowed, every)
        gain = costs_of(scorer, pair).sum() - costs_of(scorer, triple).sum()
        # Enough compounds explain anything, if they may fit badly.
        if gain > _THIRD_GAIN and costs_a_peak(scorer, triple).max() < WELL_FITTING:
            return triple
    return pair


def _with_one_more(
    scorer: Scorer, mixture: Mixture, among: Selection, fewest_left: int = FEWEST_OWN_PEAKS
) -> Mixture | None:
    if match_beside(scorer, mixture.components).peaks_left < fewest_left:
        return None
    found = _best_beside(scorer, mixture.components, among)
    return Mixture([*mixture.rankings, found]) if found else None


def _refined(scorer: Scorer, mixture: Mixture, allowed: Selection, every: Selection) -> Mixture:
    """Until all but one in a row have stayed as they were."""
    size, stayed = len(mixture.rankings), 0
    for turn in range(_ROUNDS * size):
        number = turn % size
        before = mixture.rankings[number]
        found = (
            _best_beside(scorer, mixture.without(number), every if number else allowed) or before
        )
        mixture = Mixture([*mixture.rankings[:number], found, *mixture.rankings[number + 1 :]])
        stayed = stayed + 1 if found.entries[0].skeleton == before.entries[0].skeleton else 0
        if stayed == size - 1:
            break
    return mixture


def _best_beside(
    scorer: Scorer, others: list[Candidates], among: Selection, is_last: bool = True
) -> Candidates:
    own, taken = scorer_beside(scorer, others, is_last), {one.entries[0].skeleton for one in others}
    found = own.score(search(own, among, _KEPT))
    return found.where(lambda entry: entry.skeleton not in taken).best(_KEPT)
