"""A build's work on disk, in SQLite, which sorts more than memory holds and survives a kill."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from molsleuth.errors import InputError
from molsleuth.files import cache_folder
from molsleuth.library.store import Entry

CHUNK = 1000
"""Rows that are sent to a worker, and kept for a later run, together."""
Outcome = tuple[str | None, str]
"""A row's skeleton and its data in JSON; or None, and its place and fault in JSON."""
Packed = tuple[str, float, str, str, str]


def packed(entry: Entry) -> Packed:
    return entry.skeleton, entry.exact_mass, entry.formula, entry.smiles, json.dumps(entry.to_row())


class Spill:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        database.executescript("""
            CREATE TABLE IF NOT EXISTS chunks (number INTEGER PRIMARY KEY, digest);
            CREATE TABLE IF NOT EXISTS rows (number INTEGER PRIMARY KEY, skeleton, data);
            DROP TABLE IF EXISTS entries;
            CREATE TABLE entries (skeleton PRIMARY KEY, mass, formula, smiles, data);
        """)

    def has(self, chunk: int, digest: str) -> bool:
        query = "SELECT 1 FROM chunks WHERE number = ? AND digest = ?"
        return bool(self._db.execute(query, (chunk, digest)).fetchone())

    def keep(self, chunk: int, digest: str, outcomes: list[Outcome]) -> None:
        numbered = ((number, *one) for number, one in enumerate(outcomes, chunk * CHUNK))
        with self._db:
            self._db.execute("REPLACE INTO chunks VALUES (?, ?)", (chunk, digest))
            self._db.executemany("REPLACE INTO rows VALUES (?, ?, ?)", numbered)

    def end_at(self, rows: int) -> None:
        """Forget what a stopped run over a longer source left beyond this one's end."""
        with self._db:
            if self._db.execute("DELETE FROM rows WHERE number >= ?", (rows,)).rowcount:
                self._db.execute("DELETE FROM chunks WHERE number > ?", ((rows - 1) // CHUNK,))

    def skipped(self) -> tuple[tuple[str, str], ...]:
        found = self._db.execute("SELECT data FROM rows WHERE skeleton IS NULL ORDER BY number")
        return tuple(tuple(json.loads(data)) for (data,) in found)

    def groups(self) -> Iterator[list[str]]:
        """The rows of each skeleton, in the order of the sources."""
        query = "SELECT skeleton, data FROM rows WHERE skeleton NOT NULL ORDER BY skeleton, number"
        for _, group in groupby(self._db.execute(query), key=lambda row: row[0]):
            yield [data for _, data in group]

    def put(self, entries: Iterable[Packed]) -> None:
        self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", entries)

    def get(self, skeleton: str) -> Entry | None:
        found = self._db.execute("SELECT data FROM entries WHERE skeleton = ?", (skeleton,))
        return next((Entry.from_row(json.loads(data)) for (data,) in found), None)

    def by_mass(self) -> Iterator[dict[str, Any]]:
        found = self._db.execute("SELECT data FROM entries ORDER BY mass, formula, smiles")
        return (json.loads(data) for (data,) in found)


@contextmanager
def spilling(output: Path) -> Iterator[Spill]:
    """The work towards this library. It is kept if the build stops, and deleted when it ends."""
    name = hashlib.sha256(bytes(output.resolve())).hexdigest()[:16]
    path = cache_folder() / "builds" / f"{name}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path)) as database:
            yield Spill(database)
    except sqlite3.OperationalError as error:
        raise InputError(
            f"the build cannot write its work ({error}); make room in {path.parent} "
            "and the temporary folder, and run it again to resume"
        ) from None
    except sqlite3.DatabaseError:
        path.unlink()
        raise InputError("the work of an earlier build was damaged; run it again") from None
    path.unlink(missing_ok=True)
