"""The library file: Parquet, one row a skeleton, sorted by mass and cut into shards.

It holds structures and names but no predictions, so it never goes out of date with the weights.
"""

import hashlib
import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from molsleuth.chem.formula import Formula
from molsleuth.chem.mass import MassWindow
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.files import replacing
from molsleuth.library.names import covering_name, is_id, without_markup
from molsleuth.parallel import batches

FORMAT = 3
SHARD_SIZE = 2048
_TEXTS = pa.list_(pa.string())
SCHEMA = pa.schema(
    {
        "skeleton": pa.string(),
        "smiles": pa.string(),
        "formula": pa.string(),
        "average_mass": pa.float64(),
        "exact_mass": pa.float64(),
        "nominal_mass": pa.int32(),
        "records": pa.int32(),
        "name": pa.string(),
        "synonyms": _TEXTS,
        "stereoisomers": _TEXTS,
        "cas": _TEXTS,
        "ids": _TEXTS,
        "organisms": _TEXTS,
        "classes": _TEXTS,
        "references": _TEXTS,
        "spectra": _TEXTS,
        "stereoisomer_smiles": _TEXTS,
    }
)
_LATER_COLUMNS = ("organisms", "classes", "references", "spectra", "stereoisomer_smiles")
"""Format 1 has none of these, and format 2 lacks the last."""
_on_disk: WeakSet["Library"] = WeakSet()
_on_disk_lock = threading.Lock()


@dataclass(frozen=True)
class Entry:
    """One skeleton, with all that its library says of it."""

    skeleton: str
    smiles: str
    formula: str
    average_mass: float
    exact_mass: float
    nominal_mass: int
    records: int = 0
    """How many databases list it, and one more for a CAS number: how well known it is."""
    name: str | None = None
    """What to call it: a name that covers all its stereoisomers, or else all their names."""
    synonyms: Sequence[str] = ()
    stereoisomers: Sequence[str] = ()
    """Their names, the best-known first, where the sources have several."""
    cas: Sequence[str] = ()
    ids: Sequence[str] = ()
    organisms: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """Compound classes, such as NPClassifier's pathway, superclass and class."""
    references: tuple[str, ...] = ()
    """DOIs or citations."""
    spectra: tuple[str, ...] = field(default=(), repr=False)
    """Measured reference spectra, each a query in JSON, the oldest first."""
    stereoisomer_smiles: tuple[str, ...] = ()
    """Those of `stereoisomers`, "" where it is unknown, and then those that have no name."""
    common_name: str | None = None
    """The name that the library stores, which may be one stereoisomer's."""

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Entry":
        """Names are cleaned here too, since an earlier release stored them with their markup."""
        lists: dict[str, Any] = {name: tuple(row.get(name, ())) for name in _LATER_COLUMNS}
        for names in ("synonyms", "stereoisomers"):
            lists[names] = list(map(without_markup, row[names]))
        common = row["name"] and without_markup(row["name"])
        if common and is_id(common):
            lists["ids"], common = list(dict.fromkeys([*row["ids"], common])), None
        name = covering_name(common, lists["stereoisomers"], lists["stereoisomer_smiles"])
        lists |= {"name": name, "common_name": common}
        return cls(**row | lists)

    def to_row(self) -> dict[str, Any]:
        row = {column: getattr(self, column) for column in SCHEMA.names}
        return row | {"name": self.common_name or self.name}


def measured_in(stored: Iterable[Sequence[str]]) -> dict[int, list[Evidence]]:
    """From the `spectra` of some entries, the samples of those that have any."""
    return {number: _samples(texts) for number, texts in enumerate(stored) if texts}


def _samples(texts: Sequence[str]) -> list[Evidence]:
    """Records in a row are of one sample until a technique comes again, the oldest first."""
    samples: list[dict[str, Any]] = []
    for query in map(json.loads, texts):
        if not samples or (samples[-1].keys() & query.keys()) - {"solvent"}:
            samples.append({})
        samples[-1] |= query
    return list(map(Evidence.from_query, samples))


def write_library(rows: Iterable[dict[str, Any]], path: Path, about_file: str = "") -> int:
    """Store and count rows of SCHEMA, sorted by exact mass, formula and SMILES. Any older file is
    replaced only when the new one is whole. `about_file` may say what it was made from."""
    digests, size = [], 0
    with replacing(path) as file:
        with pq.ParquetWriter(
            file,
            SCHEMA,
            compression="zstd",
            compression_level=12,
            use_dictionary=False,
            write_statistics=["average_mass", "exact_mass", "nominal_mass"],
            write_page_checksum=True,
            store_schema=False,
        ) as writer:
            for shard in batches(rows, SHARD_SIZE):
                writer.write_table(pa.Table.from_pylist(shard, SCHEMA))
                size += len(shard)
                digests.append(digests_of(shard))
            shards, measured = [one for one, _ in digests], [one for _, one in digests]
            about = {"format": FORMAT, "shards": shards, "measured": measured}
            writer.add_key_value_metadata({"molsleuth": json.dumps(about), "about": about_file})
        release(path)
    return size


def digests_of(shard: Sequence[dict[str, Any]]) -> tuple[str, str]:
    """An index depends on a shard's structures and spectra alone, so their digests name it."""
    spectra = [row.get("spectra", ()) for row in shard]
    measured = _digest(json.dumps(spectra)) if any(spectra) else ""
    return _digest("\n".join(row["smiles"] for row in shard)), measured


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def release(path: Path) -> None:
    """Windows neither replaces nor deletes an open file, so whoever reads this one takes a copy."""
    with _on_disk_lock:
        readers = [library for library in _on_disk if library.real_path == path.resolve()]
    for library in readers:
        library.move_to_memory()


class DamagedLibraryError(InputError):
    pass


class Library:
    """An open library file. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path, self.real_path, self.name = path, path.resolve(), path.stem
        if not path.is_file():
            raise InputError(f"there is no library {path}; make one with `molsleuth library build`")
        self._lock = threading.Lock()
        # Opened apart from the parsing, so that a file that may not be read is not called damaged.
        self._source = pa.OSFile(str(path))
        with self._reading():
            self._file = pq.ParquetFile(self._source, page_checksum_verification=True)
            about = json.loads(self._file.metadata.metadata[b"molsleuth"])
            if about["format"] > FORMAT:
                raise InputError(f"{path} was built by a newer molsleuth; upgrade to open it")
            self.shards: list[str] = about["shards"]
            self.measured: list[str] = about.get("measured", [""] * len(self.shards))
            """For each shard a digest of its reference spectra, or "" if it has none."""
            self._absent = set(_LATER_COLUMNS) - set(self._file.schema_arrow.names)
            self.size: int = self._file.metadata.num_rows
            groups = [self._file.metadata.row_group(i) for i in range(len(self.shards))]
            self._sizes = [group.num_rows for group in groups]
            self._ranges = {
                name: np.array([(s.min, s.max) for s in (g.column(i).statistics for g in groups)])
                for i, name in enumerate(SCHEMA.names)
                if name.endswith("_mass")
            }
        self.column = lru_cache(maxsize=4096)(self._read_column)
        with _on_disk_lock:
            _on_disk.add(self)

    def close(self) -> None:
        with self._lock:
            self._source.close()

    def move_to_memory(self) -> None:
        with self._reading():
            if not self._source.closed:
                self._source.seek(0)
                copy = pa.BufferReader(self._source.read_buffer())
                self._source.close()
                self._file = pq.ParquetFile(
                    copy, metadata=self._file.metadata, page_checksum_verification=True
                )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except InputError:
            raise
        except (pa.ArrowException, OSError, LookupError, TypeError, ValueError, AttributeError):
            raise DamagedLibraryError(
                f"{self.path} is damaged or is no library; run `molsleuth library build` again"
            ) from None

    def _read_column(self, shard: int, name: str) -> pa.Array:
        if name in self._absent:
            offsets = pa.py_buffer(bytes(4 * self._sizes[shard] + 4))
            texts = [pa.nulls(0, pa.string())]
            return pa.Array.from_buffers(
                _TEXTS, self._sizes[shard], [None, offsets], children=texts
            )
        with self._reading():
            return self._file.read_row_group(shard, [name], use_threads=False)[name].chunk(0)

    def shard_size(self, shard: int) -> int:
        return self._sizes[shard]

    def numbers(self, shard: int, name: str) -> np.ndarray:
        return np.from_dlpack(self.column(shard, name))

    def entry(self, shard: int, row: int) -> Entry:
        return Entry.from_row({key: self.column(shard, key)[row].as_py() for key in SCHEMA.names})

    def entries(self) -> Iterator[Entry]:
        """All of them, with one shard in memory at a time."""
        for shard in range(len(self.shards)):
            yield from map(Entry.from_row, self.rows(shard))

    def rows(self, shard: int) -> list[dict[str, Any]]:
        with self._reading():
            return self._file.read_row_group(shard, use_threads=False).to_pylist()

    def shards_within(self, window: MassWindow) -> list[int]:
        lowest, highest = self._ranges[window.kind].T
        return np.flatnonzero((lowest <= window.high) & (highest >= window.low)).tolist()

    def within(self, windows: Iterable[MassWindow]) -> dict[int, np.ndarray]:
        """The rows of each shard whose mass lies in any window. No other shard is read."""
        found: dict[int, np.ndarray] = {}
        for kind, low, high in windows:
            for shard in self.shards_within(MassWindow(kind, low, high)):
                masses = self.numbers(shard, kind)
                found[shard] = found.get(shard, False) | ((masses >= low) & (masses <= high))
        return {shard: np.flatnonzero(rows) for shard, rows in sorted(found.items()) if rows.any()}

    def with_formula(self, formula: Formula, exact: bool = False) -> dict[int, np.ndarray]:
        """As `within`. People leave out an ion's charge, so unless `exact`, none stands for any."""

        def agrees(text: str) -> bool:
            other = Formula.parse(text)
            any_charge = not (exact or formula.charge)
            return other.counts == formula.counts and (any_charge or other.charge == formula.charge)

        found, mass = {}, formula.plain.exact_mass
        for shard, rows in self.within(
            [MassWindow("exact_mass", mass - 0.003, mass + 0.003)]
        ).items():
            texts = [self.column(shard, "formula")[row].as_py() for row in rows]
            same = set(filter(agrees, set(texts)))
            if same:
                found[shard] = rows[[text in same for text in texts]]
        return found

    def matching(self, pattern: str, column: str) -> Iterator[tuple[int, int, str]]:
        """The shard, row and text wherever this regular expression is found, in any letter case."""
        import pyarrow.compute as pc

        for shard in range(len(self.shards)):
            texts = self.column(shard, column)
            is_list = pa.types.is_list(texts.type)
            flat = texts.flatten() if is_list else texts
            hits = pc.indices_nonzero(pc.match_substring_regex(flat, pattern, ignore_case=True))
            rows = pc.list_parent_indices(texts).take(hits) if is_list else hits
            for row, text in zip(rows.to_pylist(), flat.take(hits).to_pylist(), strict=True):
                yield shard, row, text
