"""The library molecules that fit the evidence best: a rough screen of all, then a match of few."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, graphs_of, join
from molsleuth.chem.mass import MassWindow, mw_windows, mz_windows
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.index import Index
from molsleuth.library.store import Entry, Library
from molsleuth.models.sites import Sites
from molsleuth.score.ir_screen import IrScreen
from molsleuth.score.scorer import Predicted, Scorer, Tallies
from molsleuth.score.screen import Screen

SCREENED = 1000
"""How many pass the screen, to be matched once with no reference offset."""
FINALISTS = 100
"""How many of those are matched in full."""
IR_FINALISTS = 250

Rows = dict[int, np.ndarray | None]
"""The rows of each shard that are searched; None for all of them."""


class Place(NamedTuple):
    library: int
    shard: int
    row: int


@dataclass(frozen=True)
class Found:
    indexes: Sequence[Index]
    places: list[Place]
    predicted: Predicted
    tallies: Tallies

    def entry(self, number: int) -> Entry:
        library, shard, row = self.places[number]
        return self.indexes[library].library.entry(shard, row)

    def values(self, column: str) -> list:
        return [self.indexes[i].library.column(s, column)[row].as_py() for i, s, row in self.places]


def allowed_rows(library: Library, evidence: Evidence) -> Rows:
    """Those with the formula, the mass and the m/z, as far as each is given."""
    limits = list(_mass_limits(evidence).values())
    if evidence.formula:
        return dict(library.with_formula(checked_formula(evidence)))
    if not limits:
        return dict.fromkeys(range(len(library.shards)))
    first, last = library.within(limits[0]), library.within(limits[-1])
    both = {shard: np.intersect1d(first[shard], last[shard]) for shard in first if shard in last}
    return {shard: rows for shard, rows in both.items() if len(rows)}


def checked_formula(evidence: Evidence) -> Formula:
    """The formula, provided that a mass given with it agrees."""
    formula = Formula.parse(evidence.formula or "")
    if reason := disagreement(formula, evidence):
        raise InputError(f"{reason}; correct one, or leave it out")
    return formula


def disagreement(formula: Formula, evidence: Evidence) -> str | None:
    """Why a molecule of this formula cannot be the sample, if its formula or a mass says so."""
    if evidence.formula and Formula.parse(evidence.formula).counts != formula.counts:
        return f"{formula} is not the formula given, {evidence.formula}"
    for what, windows in _mass_limits(evidence).items():
        if not any(window.holds(formula) for window in windows):
            return f"{formula} (monoisotopic {formula.exact_mass:.4f}) does not agree with {what}"
    return None


def _mass_limits(evidence: Evidence) -> dict[str, list[MassWindow]]:
    limits = {}
    if evidence.mw:
        limits[f"the mass {evidence.mw:.10g}"] = mw_windows(evidence.mw)
    if evidence.mz:
        limits[f"m/z {evidence.mz:.10g}"] = mz_windows(evidence.mz, evidence.adduct)
    return limits


def search(
    scorer: Scorer, indexes: Sequence[Index], allowed: Sequence[Rows], wanted: int = 0
) -> Found | None:
    """At least `wanted` finalists where there are so many, in no particular order."""
    finalists = max(wanted, IR_FINALISTS if _screens_by_ir(scorer) else FINALISTS)
    places = screen(scorer, indexes, allowed, finalists)
    if not places:
        return None
    predicted = Predicted(
        _sites(indexes, places) if scorer.nmr else None,
        scorer.predictors.ir_spectra(graphs_at(indexes, places)) if scorer.ir else None,
    )
    return Found(indexes, places, predicted, scorer.tallies(predicted))


def _screens_by_ir(scorer: Scorer) -> bool:
    """13C or HSQC alone finds the finalists, which spares predicting IR for a whole library."""
    return bool(scorer.ir and not (scorer.evidence.c13 or scorer.evidence.hsqc))


def screen(
    scorer: Scorer, indexes: Sequence[Index], allowed: Sequence[Rows], count: int
) -> list[Place]:
    """The `count` allowed molecules that seem best from the index alone, in library order."""
    parts = [(i, shard, rows) for i, own in enumerate(allowed) for shard, rows in own.items()]
    sizes = [
        indexes[i].library.shard_size(s) if rows is None else len(rows) for i, s, rows in parts
    ]
    by_ir = scorer.ir if _screens_by_ir(scorer) and sum(sizes) > count else None
    for index, own in zip(indexes, allowed, strict=True):
        index.require("nmr", own if scorer.nmr else ())
        index.require("ir", own if by_ir else ())

    screens = [Screen(match.peaks) for match in scorer.nmr]
    ir_screen = by_ir and IrScreen(by_ir)
    costs = [np.zeros(0, np.float32)]
    for i, shard, rows in parts:
        cost = np.zeros(indexes[i].library.shard_size(shard), np.float32)
        for nmr_screen in screens:
            cost += nmr_screen.costs(indexes[i].sites(shard))
        if ir_screen:
            cost += ir_screen.costs(indexes[i].ir_copies(shard))
        costs.append(cost if rows is None else cost[rows])
    passed = _least(np.concatenate(costs), count if by_ir else max(count, SCREENED))
    ends = np.cumsum(sizes, dtype=int)
    places = []
    for position, part in zip(passed.tolist(), ends.searchsorted(passed, "right"), strict=True):
        i, shard, rows = parts[part]
        row = position - int(ends[part]) + sizes[part]
        places.append(Place(i, shard, row if rows is None else int(rows[row])))
    if len(places) <= count:
        return places
    tallies = scorer.tallies(Predicted(_sites(indexes, places), None), passes=1)
    return [places[k] for k in _least(-scorer.scores(tallies), count)]


def _least(costs: np.ndarray, count: int) -> np.ndarray:
    """The positions of the lowest costs, in rising order of position."""
    if len(costs) <= count:
        return np.arange(len(costs))
    return np.sort(np.argpartition(costs, count)[:count])


def _by_shard(places: Sequence[Place]) -> list[tuple[int, int, np.ndarray]]:
    runs = groupby(places, key=lambda place: (place.library, place.shard))
    return [(i, shard, np.array([place.row for place in run])) for (i, shard), run in runs]


def _sites(indexes: Sequence[Index], places: Sequence[Place]) -> Sites:
    return Sites.join([indexes[i].sites(shard).take(rows) for i, shard, rows in _by_shard(places)])


def graphs_at(indexes: Sequence[Index], places: Sequence[Place]) -> Graphs:
    parts = [indexes[i].graphs(shard, rows) for i, shard, rows in _by_shard(places)]
    return join([graphs_of([]), *parts])
