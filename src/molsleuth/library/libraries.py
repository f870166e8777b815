"""The libraries that one query searches, taken as one."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np

from molsleuth.chem.mass import MassWindow
from molsleuth.evidence import Evidence
from molsleuth.library.entries import combine
from molsleuth.library.index import Index, Kind, Part
from molsleuth.library.selection import Rows, Selection
from molsleuth.library.store import Entry, Library, measured_in


class Libraries:
    def __init__(self, indexes: Sequence[Index]) -> None:
        self.indexes = indexes
        self.each = [index.library for index in indexes]
        self.size = sum(library.size for library in self.each)
        self._measured = [library for library in self.each if any(library.measured)]

    def select(self, rows_of: Callable[[Library], dict[int, np.ndarray]]) -> Selection:
        """`rows_of` gives a library's rows in each shard."""
        return [
            Rows(index, shard, numbers)
            for index in self.indexes
            for shard, numbers in rows_of(index.library).items()
        ]

    def require(self, kind: Kind, selection: Selection) -> None:
        for index in self.indexes:
            index.require(kind, [rows.shard for rows in selection if rows.source is index])

    def require_screen(self, kind: Kind, selection: Selection, models: Path) -> None:
        for index in self.indexes:
            index.require_screen(kind, [s for own, s, _ in selection if own is index], models)

    def parts(self, kind: Kind, selection: Selection) -> list[Part]:
        """Where their spectra are, in order, after `require_screen`."""
        for index in self.indexes:
            index.require_rows(kind, [(s, rows) for own, s, rows in selection if own is index])
        return [part for index, shard, rows in selection for part in index.parts(kind, shard, rows)]

    def find(self, entry: Entry, measured_first: bool = False) -> tuple[Entry, str] | None:
        return find(entry, [*dict.fromkeys(self._measured * measured_first + self.each)])

    def records(self, entry: Entry) -> int:
        """How many databases list this skeleton; 0 if no library has it."""
        found = _rows_like(entry, self.each)
        return max(
            (int(one.numbers(shard, "records")[row]) for one, shard, row in found), default=0
        )

    def references(self, entry: Entry) -> list[Evidence]:
        """What they have measured of this skeleton."""
        stored = (
            library.column(shard, "spectra")[row].as_py()
            for library, shard, row in _rows_like(entry, self._measured)
            if library.measured[shard]
        )
        return [sample for own in measured_in(stored).values() for sample in own]


def find(entry: Entry, libraries: Sequence[Library]) -> tuple[Entry, str] | None:
    """All that they say of this skeleton, and the name of the first that has it."""
    if not (found := list(_rows_like(entry, libraries))):
        return None
    entries = (library.entry(shard, row) for library, shard, row in found)
    return reduce(combine, entries), found[0][0].name


def _rows_like(entry: Entry, libraries: Sequence[Library]) -> Iterator[tuple[Library, int, int]]:
    window = MassWindow("exact_mass", entry.exact_mass - 1e-4, entry.exact_mass + 1e-4)
    for library in libraries:
        for shard in library.shards_within(window):
            if (row := _rows_by_skeleton(library, shard).get(entry.skeleton)) is not None:
                yield library, shard, row


@lru_cache(maxsize=256)
def _rows_by_skeleton(library: Library, shard: int) -> dict[str, int]:
    return {key: row for row, key in enumerate(library.column(shard, "skeleton").to_pylist())}
