"""What the libraries offer an isomer walk: known isomers, and relatives of other formulas."""

from collections.abc import Sequence

import numpy as np

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, graphs_of
from molsleuth.chem.mass import MassWindow
from molsleuth.library.index import Index
from molsleuth.library.store import Entry
from molsleuth.propose.places import Place, Rows, entry_at, graphs_at, graphs_from, values_at
from molsleuth.propose.references import references_of, spectra_of
from molsleuth.propose.search import screen
from molsleuth.propose.splice import LARGEST_DONOR
from molsleuth.score.explain import Fits, explain
from molsleuth.score.measured import Measured
from molsleuth.score.scorer import Scorer

_ISOMERS, _RELATIVES = 60, 120


class KnownIsomers:
    """The libraries' molecules of one formula."""

    def __init__(self, indexes: Sequence[Index], formula: Formula) -> None:
        self.indexes, self.formula = indexes, formula
        rows = [index.library.with_formula(formula, exact=True) for index in indexes]
        self.rows: list[Rows] = [dict(own) for own in rows]
        self._places = {
            indexes[i].library.column(shard, "skeleton")[row].as_py(): Place(i, shard, int(row))
            for i in reversed(range(len(indexes)))
            for shard, own in rows[i].items()
            for row in own
        }

    def best(self, scorer: Scorer) -> tuple[Graphs, Measured]:
        places = sorted(self._places.values())
        if len(places) > _ISOMERS:
            places = screen(scorer, self.indexes, self.rows, _ISOMERS)
        skeletons = values_at(self.indexes, places, "skeleton")
        return graphs_at(self.indexes, places), references_of(self.indexes, self.formula, skeletons)

    def of(self, entries: Sequence[Entry]) -> tuple[Graphs, Measured]:
        """Isomers as they are drawn, and what the libraries have measured of them."""
        graphs = graphs_from([entry.smiles for entry in entries])
        return graphs, references_of(self.indexes, self.formula, [e.skeleton for e in entries])

    def fits(self, scorer: Scorer, entries: Sequence[Entry]) -> list[Fits]:
        graphs, measured = self.of(entries)
        return explain(scorer, graphs, spectra_of(scorer, graphs, measured))

    def find(self, skeleton: str) -> tuple[Entry, str] | None:
        """The entry and its library's name."""
        if (place := self._places.get(skeleton)) is None:
            return None
        return entry_at(self.indexes, place), self.indexes[place.library].library.name


def relatives(scorer: Scorer, indexes: Sequence[Index], formula: Formula) -> Graphs:
    """Molecules of about this size or smaller with similar spectra, the most similar first."""
    mass = formula.exact_mass
    window = MassWindow("exact_mass", 0.5 * mass, mass + 30)
    allowed: list[Rows] = [dict(index.library.within([window])) for index in indexes]
    graphs = graphs_at(indexes, screen(scorer, indexes, allowed, _RELATIVES))
    graphs = graphs.take(np.flatnonzero(np.diff(graphs.starts) <= LARGEST_DONOR))
    if not graphs.size:
        return graphs_of([])
    scores = scorer.scores(scorer.tallies(scorer.draft(graphs), passes=1))
    return graphs.take(np.argsort(-scores))
