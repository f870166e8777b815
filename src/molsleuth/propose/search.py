"""The library molecules that fit the evidence best: a rough screen of all, then a match of few."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from molsleuth.library.index import Index
from molsleuth.library.store import Entry, measured_in
from molsleuth.models.sites import Sites
from molsleuth.propose.places import (
    Place,
    Rows,
    by_shard,
    entry_at,
    graphs_at,
    least,
    lowest,
    values_at,
)
from molsleuth.propose.references import preferring_measured, stored_spectra
from molsleuth.score.ir_screen import IrScreen
from molsleuth.score.measured import sites_of, with_measured_ir
from molsleuth.score.scorer import Predicted, Scorer, Tallies
from molsleuth.score.screen import Screen, cells_of

SCREENED = 1000
"""How many pass the screen, to be matched once with no reference offset."""
FINALISTS = 100
"""How many of those are matched in full."""
IR_FINALISTS = 250


@dataclass(frozen=True)
class Found:
    indexes: Sequence[Index]
    places: list[Place]
    predicted: Predicted
    tallies: Tallies

    def entry(self, number: int) -> Entry:
        return entry_at(self.indexes, self.places[number])

    def values(self, column: str) -> list:
        return values_at(self.indexes, self.places, column)


def search(
    scorer: Scorer, indexes: Sequence[Index], allowed: Sequence[Rows], wanted: int = 0
) -> Found | None:
    """At least `wanted` finalists where there are so many, in no particular order."""
    finalists = max(wanted, IR_FINALISTS if _screens_by_ir(scorer) else FINALISTS)
    places = screen(scorer, indexes, allowed, finalists)
    if not places:
        return None
    places = preferring_measured(scorer, indexes, allowed, places)
    predicted = Predicted(_sites(scorer, indexes, places) if scorer.nmr else None, None)
    if scorer.ir:
        spectra = scorer.predictors.ir_spectra(graphs_at(indexes, places))
        measured = measured_in(stored_spectra(indexes, place) for place in places)
        predicted = Predicted(predicted.sites, *with_measured_ir(spectra, measured))
    return Found(indexes, places, predicted, scorer.tallies(predicted))


def _screens_by_ir(scorer: Scorer) -> bool:
    """13C or HSQC alone finds the finalists, which spares predicting IR for a whole library."""
    return bool(scorer.ir and not (scorer.evidence.c13 or scorer.evidence.hsqc))


def screen(
    scorer: Scorer, indexes: Sequence[Index], allowed: Sequence[Rows], count: int
) -> list[Place]:
    """The `count` allowed molecules that seem best from the index alone, in library order."""
    total = sum(
        index.library.shard_size(shard) if rows is None else len(rows)
        for index, own in zip(indexes, allowed, strict=True)
        for shard, rows in own.items()
    )
    by_ir = scorer.ir if _screens_by_ir(scorer) and total > count else None
    for index, own in zip(indexes, allowed, strict=True):
        index.require("nmr", own if scorer.nmr else ())
        index.require("ir", own if by_ir else ())
    screens = [Screen(match.peaks) for match in scorer.nmr]
    ir_screen = by_ir and IrScreen(by_ir)

    def costs_of(index: Index, shard: int) -> np.ndarray:
        cost = np.zeros(index.library.shard_size(shard), np.float32)
        for nmr_screen in screens:
            cost += nmr_screen.costs(index.cells(shard, nmr_screen.mode))
        if screens and (further := index.further_sites(shard)):
            others = sum(one.costs(cells_of(further[0], one.mode)) for one in screens)
            np.minimum.at(cost, further[1], others)
        if ir_screen:
            cost += ir_screen.costs(index.ir_copies(shard))
        return cost

    places = lowest(indexes, allowed, costs_of, count if by_ir else max(count, SCREENED))
    if len(places) <= count:
        return places
    tallies = scorer.tallies(Predicted(_sites(scorer, indexes, places), None), passes=1)
    return [places[k] for k in least(-scorer.scores(tallies), count)]


def _sites(scorer: Scorer, indexes: Sequence[Index], places: Sequence[Place]) -> Sites:
    """Of an entry with several measured samples, those of the one that fits best."""
    molecules: list[np.ndarray] = []
    others: list[np.ndarray] = []
    owners: list[int] = []
    for i, shard, chosen in by_shard(places):
        (rows, starts), further = indexes[i].sites(shard), indexes[i].further_sites(shard)
        if further:
            samples, positions = np.nonzero(further[1][:, None] == np.array(chosen))
            others += [further[0].rows[slice(*further[0].starts[k : k + 2])] for k in samples]
            owners += (len(molecules) + positions).tolist()
        molecules += [rows[starts[row] : starts[row + 1]] for row in chosen]
    return scorer.best_samples(sites_of(molecules + others), np.array(owners, np.int64))
