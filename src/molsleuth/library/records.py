"""The measured spectra that a library holds: listing them, and withdrawing single ones."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.files import locked
from molsleuth.library.store import DamagedLibraryError, Entry, Library, write_library


class Record(NamedTuple):
    """The spectra that were added to an entry at one time."""

    entry: Entry
    query: str
    """In JSON."""

    @property
    def id(self) -> str:
        """It stays the same whatever else is added or withdrawn."""
        return hashlib.sha256((self.entry.skeleton + self.query).encode()).hexdigest()[:8]

    @property
    def evidence(self) -> Evidence:
        return Evidence.from_query(json.loads(self.query))


def records_in(library: Library) -> Iterator[Record]:
    for shard, digest in enumerate(library.measured):
        for row, queries in enumerate(library.column(shard, "spectra") if digest else ()):
            yield from (Record(library.entry(shard, row), query) for query in queries.as_py())


def records_at(path: Path) -> list[Record]:
    """Those that would be lost with this file. One that is too damaged to open has none left."""
    if not path.is_file():
        return []
    try:
        library = Library(path)
    except DamagedLibraryError:
        return []
    with closing(library):
        try:
            return list(records_in(library))
        except DamagedLibraryError:
            raise InputError(
                f"{path} is damaged, and holds recorded spectra; restore it from a copy, "
                "or give them up with --discard-spectra"
            ) from None


def refuse_losing(records: Sequence[Record], path: Path, instead: str) -> None:
    if records:
        raise InputError(
            f"recorded spectra in {path} would be lost ({len(records):,}; see `molsleuth library "
            f"records`); {instead}, or give them up with --discard-spectra"
        )


def withdraw_records(library: str | Path, ids: Sequence[str]) -> list[Record]:
    """Take these records out, and return them. Their entries stay, with their names."""

    def rows() -> Iterator[dict[str, Any]]:
        with closing(Library(path)) as old:
            for entry in old.entries():
                kept = [query for query in entry.spectra if Record(entry, query).id not in ids]
                yield entry.to_row() | {"spectra": kept}

    with locked(path := Path(library).resolve()):
        with closing(Library(path)) as old:
            found = [record for record in records_in(old) if record.id in ids]
        if unknown := set(ids) - {record.id for record in found}:
            raise InputError(
                f"{library} has no record {min(unknown)[:20]!r}; see `molsleuth library records`"
            )
        write_library(rows(), path)
    return found
