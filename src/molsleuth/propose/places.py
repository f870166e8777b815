"""Where molecules lie in the libraries."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join, starts_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.library.index import Index
from molsleuth.library.lookup import completed
from molsleuth.library.store import Entry

Rows = dict[int, np.ndarray | None]
"""The rows of each shard that are searched; None for all of them."""


class Place(NamedTuple):
    library: int
    shard: int
    row: int


def lowest(
    indexes: Sequence[Index],
    allowed: Sequence[Rows],
    costs_of: Callable[[Index, int], np.ndarray],
    count: int,
) -> list[Place]:
    """The `count` allowed molecules of lowest cost, in library order. Costs come by the shard."""
    parts = [(i, shard, rows) for i, own in enumerate(allowed) for shard, rows in own.items()]
    costs = [costs_of(indexes[i], s)[slice(None) if rows is None else rows] for i, s, rows in parts]
    starts = starts_of(map(len, costs))
    passed = least(np.concatenate([np.zeros(0, np.float32), *costs]), count)
    bounds = passed.searchsorted(starts).tolist()
    places = []
    for (i, shard, rows), start, first, last in zip(
        parts, starts, bounds, bounds[1:], strict=False
    ):
        own = passed[first:last] - start
        places += [Place(i, shard, row) for row in (own if rows is None else rows[own]).tolist()]
    return places


def least(costs: np.ndarray, count: int) -> np.ndarray:
    """The positions of the lowest costs, in rising order of position."""
    if len(costs) <= count:
        return np.arange(len(costs))
    return np.sort(np.argpartition(costs, count)[:count])


def by_shard(places: Sequence[Place]) -> list[tuple[int, int, list[int]]]:
    runs = groupby(places, key=itemgetter(0, 1))
    return [(i, shard, [place.row for place in run]) for (i, shard), run in runs]


def entry_at(indexes: Sequence[Index], place: Place) -> Entry:
    library = indexes[place.library].library
    return completed(library.entry(place.shard, place.row), library, (i.library for i in indexes))


def values_at(indexes: Sequence[Index], places: Sequence[Place], column: str) -> list:
    return [indexes[i].library.column(shard, column)[row].as_py() for i, shard, row in places]


def graphs_at(indexes: Sequence[Index], places: Sequence[Place]) -> Graphs:
    return graphs_from(values_at(indexes, places, "smiles"))


def graphs_from(smiles: Sequence[str]) -> Graphs:
    return join([graphs_of([]), *map(_graph, smiles)])


@lru_cache(maxsize=1024)  # One query comes back to its best hits several times.
def _graph(smiles: str) -> Graphs:
    return graphs_of([parse_smiles(smiles)])
