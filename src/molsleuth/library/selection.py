"""Some of the libraries' molecules, by where they lie."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import starts_of
from molsleuth.library.index import Index
from molsleuth.library.store import SCHEMA, Entry

_ESSENTIALS = SCHEMA.names[: SCHEMA.names.index("name")]


class Rows(NamedTuple):
    source: Index
    shard: int
    numbers: np.ndarray
    """Rising."""


Selection = Sequence[Rows]


def size_of(selection: Selection) -> int:
    return sum(len(rows.numbers) for rows in selection)


def least(costs: np.ndarray, count: int) -> np.ndarray:
    """The positions of the lowest costs, in rising order of position."""
    return (
        np.sort(np.argpartition(costs, count)[:count])
        if len(costs) > count
        else np.arange(len(costs))
    )


def narrowed(selection: Selection, kept: np.ndarray) -> Selection:
    """To the molecules at these rising positions."""
    starts = starts_of(len(rows.numbers) for rows in selection)
    bounds = kept.searchsorted(starts).tolist()
    return [
        rows._replace(numbers=rows.numbers[kept[first:last] - start])
        for rows, start, first, last in zip(selection, starts, bounds, bounds[1:], strict=False)
        if last > first
    ]


def costs_in(selection: Selection, costs_of: Callable[[Index, int], np.ndarray]) -> np.ndarray:
    """From the costs of whole shards."""
    parts = [np.zeros(0, np.float32)]
    for index, shard, numbers in selection:
        costs = costs_of(index, shard)
        parts.append(costs if len(numbers) == len(costs) else costs[numbers])
    return np.concatenate(parts)


def entries_in(selection: Selection) -> list[Entry]:
    """With no names, which take longer to read; `Libraries.find` has the whole entry."""
    return [
        Entry(*(index.library.column(shard, name)[row].as_py() for name in _ESSENTIALS))
        for index, shard, numbers in selection
        for row in numbers.tolist()
    ]
