"""Where molecules lie in the libraries."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join, starts_of
from molsleuth.library.index import Index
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
    places = []
    for position, part in zip(
        passed.tolist(), starts.searchsorted(passed, "right") - 1, strict=True
    ):
        (i, shard, rows), row = parts[part], position - int(starts[part])
        places.append(Place(i, shard, row if rows is None else int(rows[row])))
    return places


def least(costs: np.ndarray, count: int) -> np.ndarray:
    """The positions of the lowest costs, in rising order of position."""
    if len(costs) <= count:
        return np.arange(len(costs))
    return np.sort(np.argpartition(costs, count)[:count])


def by_shard(places: Sequence[Place]) -> list[tuple[int, int, np.ndarray]]:
    runs = groupby(places, key=lambda place: (place.library, place.shard))
    return [(i, shard, np.array([place.row for place in run])) for (i, shard), run in runs]


def entry_at(indexes: Sequence[Index], place: Place) -> Entry:
    return indexes[place.library].library.entry(place.shard, place.row)


def values_at(indexes: Sequence[Index], places: Sequence[Place], column: str) -> list:
    return [indexes[i].library.column(shard, column)[row].as_py() for i, shard, row in places]


def graphs_at(indexes: Sequence[Index], places: Sequence[Place]) -> Graphs:
    parts = [indexes[i].graphs(shard, rows) for i, shard, rows in by_shard(places)]
    return join([graphs_of([]), *parts])
