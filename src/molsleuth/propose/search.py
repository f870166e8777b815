"""The library molecules that fit the evidence best: a rough screen of all, then a match of few."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, join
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
    searched: int

    def entry(self, number: int) -> Entry:
        library, shard, row = self.places[number]
        return self.indexes[library].library.entry(shard, row)

    def values(self, column: str) -> list:
        return [self.indexes[i].library.column(s, column)[row].as_py() for i, s, row in self.places]


def allowed_rows(library: Library, evidence: Evidence) -> Rows:
    """Those with the formula, the mass and the m/z, as far as each is given."""
    limits = [mw_windows(evidence.mw)] if evidence.mw else []
    limits += [mz_windows(evidence.mz, evidence.adduct)] if evidence.mz else []
    if evidence.formula:
        return dict(formula_rows(library, checked_formula(evidence)))
    if not limits:
        return dict.fromkeys(range(len(library.shards)))
    first, last = library.within(limits[0]), library.within(limits[-1])
    both = {shard: np.intersect1d(first[shard], last[shard]) for shard in first if shard in last}
    return {shard: rows for shard, rows in both.items() if len(rows)}


def checked_formula(evidence: Evidence) -> Formula:
    """The formula, provided that a mass given with it agrees."""
    formula = Formula.parse(evidence.formula or "")
    stated = [("mass", evidence.mw, mw_windows(evidence.mw))] if evidence.mw else []
    stated += (
        [("m/z", evidence.mz, mz_windows(evidence.mz, evidence.adduct))] if evidence.mz else []
    )
    for what, value, windows in stated:
        if not any(window.holds(formula) for window in windows):
            raise InputError(
                f"{formula} (monoisotopic mass {formula.exact_mass:.4f}) does not agree with the "
                f"{what} {value:g}; correct one, or leave it out"
            )
    return formula


def formula_rows(library: Library, formula: Formula) -> dict[int, np.ndarray]:
    """People leave out an ion's charge, so a formula without one stands for ions as well."""
    found = {}
    window = MassWindow("exact_mass", formula.exact_mass - 0.003, formula.exact_mass + 0.003)
    for shard, rows in library.within([window]).items():
        texts = library.column(shard, "formula").to_pylist()
        others = {text: Formula.parse(text) for text in {texts[row] for row in rows}}
        same = {
            t
            for t, f in others.items()
            if f.counts == formula.counts and formula.charge in (0, f.charge)
        }
        if kept := [row for row in rows if texts[row] in same]:
            found[shard] = np.array(kept)
    return found


def search(
    scorer: Scorer, indexes: Sequence[Index], allowed: Sequence[Rows], wanted: int = 0
) -> Found | None:
    """At least `wanted` finalists where there are so many, in no particular order."""
    parts = [(i, shard, rows) for i, own in enumerate(allowed) for shard, rows in own.items()]
    sizes = [
        indexes[i].library.shard_size(s) if rows is None else len(rows) for i, s, rows in parts
    ]
    if not parts:
        return None
    # 13C or HSQC alone finds the finalists, which spares predicting IR for a whole library.
    by_ir = scorer.ir if not (scorer.evidence.c13 or scorer.evidence.hsqc) else None
    finalists = max(wanted, IR_FINALISTS if by_ir else FINALISTS)
    by_ir = by_ir if sum(sizes) > finalists else None
    for index, rows in zip(indexes, allowed, strict=True):
        index.require("nmr", rows if scorer.nmr else ())
        index.require("ir", rows if by_ir else ())

    screens = [Screen(match.peaks) for match in scorer.nmr]
    ir_screen = by_ir and IrScreen(by_ir)
    costs = []
    for (i, shard, rows), size in zip(parts, sizes, strict=True):
        cost = np.zeros(size, np.float32)
        if screens:
            sites = indexes[i].sites(shard) if rows is None else indexes[i].sites(shard).take(rows)
            cost += sum(screen.costs(sites) for screen in screens)
        if ir_screen:
            copies = indexes[i].ir_copies(shard)
            cost += ir_screen.costs(copies if rows is None else copies[:, rows])
        costs.append(cost)
    passed = _least(np.concatenate(costs), finalists if by_ir else max(wanted, SCREENED))
    ends = np.cumsum(sizes)
    places = []
    for position, part in zip(passed.tolist(), ends.searchsorted(passed, "right"), strict=True):
        i, shard, rows = parts[part]
        row = position - int(ends[part]) + sizes[part]
        places.append(Place(i, shard, row if rows is None else int(rows[row])))

    predicted = Predicted(_sites(indexes, places) if scorer.nmr else None, None)
    if len(places) > finalists:
        kept = _least(-scorer.scores(scorer.tallies(predicted, passes=1)), finalists)
        places, predicted = [places[k] for k in kept], predicted.take(kept)
    if scorer.ir:
        predicted = predicted._replace(ir=scorer.predictors.ir_spectra(graphs_at(indexes, places)))
    return Found(indexes, places, predicted, scorer.tallies(predicted), sum(sizes))


def _least(costs: np.ndarray, count: int) -> np.ndarray:
    """The positions of the lowest costs, in rising order of position."""
    if len(costs) <= count:
        return np.arange(len(costs))
    return np.sort(np.argpartition(costs, count)[:count])


def _by_shard(places: Sequence[Place]) -> list[tuple[int, int, np.ndarray]]:
    runs = groupby(places, key=lambda place: place[:2])
    return [(*shard, np.array([place.row for place in run])) for shard, run in runs]


def _sites(indexes: Sequence[Index], places: Sequence[Place]) -> Sites:
    return Sites.join([indexes[i].sites(shard).take(rows) for i, shard, rows in _by_shard(places)])


def graphs_at(indexes: Sequence[Index], places: Sequence[Place]) -> Graphs:
    return join([indexes[i].graphs(shard, rows) for i, shard, rows in _by_shard(places)])
