"""Make a library from files of structures, or add to one, in memory that does not grow with it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import Any

from molsleuth.chem.structure import parse_structure, require_organic
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.files import locked, refuse_overwriting
from molsleuth.library.entries import Structure, combine, merge, standardise
from molsleuth.library.names import require_text
from molsleuth.library.records import Record, records_at, refuse_losing
from molsleuth.library.sources import SourceRow, read_source
from molsleuth.library.spectra import as_stored, read_cells
from molsleuth.library.spill import CHUNK, Outcome, Packed, Spill, packed, spilling
from molsleuth.library.store import Entry, Library, write_library
from molsleuth.parallel import batches, parallel_map
from molsleuth.progress import report

Faults = tuple[tuple[str, str], ...]
"""The place of each row, and the reason."""
_Chunk = tuple[int, str, str]
"""Its number, its digest, and its rows in JSON."""


@dataclass(frozen=True)
class Built:
    path: Path
    molecules: int
    rows: int
    skipped: Faults
    """The rows that could not be used."""
    is_new: bool
    unread_spectra: Faults = ()
    """The rows that were used without their spectra."""


def build_library(
    sources: Sequence[str | Path],
    output: str | Path,
    *,
    extend: bool = False,
    discard_spectra: bool = False,
    scheduler: str | None = None,
) -> Built:
    """Merge the sources' organic single molecules into one entry a skeleton.

    With `extend`, a library that is at `output` keeps its entries. Without, it is replaced, but
    not if that loses spectra that were recorded in it, unless `discard_spectra` is set.
    `scheduler` is the address of a Dask scheduler. A stopped build resumes when it is run again.
    """
    paths, output = [Path(source) for source in sources], Path(output)
    if output.is_dir():
        raise InputError(f"{output} is a folder; name a new file, such as mine.lib")
    refuse_overwriting(output, paths)
    if output.suffix != ".lib" and output.is_file() and output.stat().st_size:
        try:
            Library(output).close()
        except InputError:
            raise InputError(f"{output} exists and is no library; name a new file") from None
    # Counting also finds a damaged source at once, and not after hours.
    total = sum(1 for path in paths for _ in read_source(path))
    unread: list[tuple[str, str]] = []
    rows = (_with_spectra(row, path.parent, unread) for path in paths for row in read_source(path))
    built = _build(rows, total, output, extend, discard_spectra, scheduler)
    return replace(built, unread_spectra=tuple(unread))


def reference_row(structure: str, evidence: Evidence, name: str | None = None) -> SourceRow:
    require_organic(parse_structure(require_text(structure)))
    name = require_text(name or "")
    return SourceRow("the structure", structure, name, spectra=as_stored(evidence))


def add_row(library: Path, row: SourceRow) -> Built:
    return _build([row], 1, library, extend=True)


def __getattr__(name: str) -> Any:
    """`record_spectra` is documented under this module. As it runs `verify`, it is a workflow."""
    if name != "record_spectra":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("molsleuth").record_spectra


def _with_spectra(row: SourceRow, folder: Path, unread: list[tuple[str, str]]) -> SourceRow:
    """Spectra are read here, since a cluster's workers need not see the files."""
    if not row.spectra:
        return row
    try:
        return row._replace(spectra=as_stored(read_cells(json.loads(row.spectra), folder)))
    except InputError as error:
        unread.append((row.place, str(error)))
        return row._replace(spectra="")


def _build(
    rows: Iterable[SourceRow],
    total: int,
    output: Path,
    extend: bool,
    discard_spectra: bool = False,
    scheduler: str | None = None,
) -> Built:
    # Through a link, all who add to a shared library must lock and replace the same file.
    target = output.resolve()
    with locked(target), spilling(target) as spill:
        is_new = not target.exists()
        old = _entries_at(target) if extend and not is_new else iter(())
        # A library that cannot be opened is found now, and not after hours.
        first = list(islice(old, 1))
        recorded = [] if extend or discard_spectra else records_at(target)
        for chunk, digest, outcomes in parallel_map(
            _standardise, _undone(rows, spill), "processes", scheduler=scheduler
        ):
            spill.keep(chunk, digest, outcomes)
            report("Reading structures", chunk * CHUNK + len(outcomes), total)
        spill.end_at(total)
        skipped, merged, molecules = spill.skipped(), 0, 0
        if usable := total - len(skipped):
            for count, entries in parallel_map(
                _merge, batches(spill.groups(), CHUNK), "processes", scheduler=scheduler
            ):
                spill.put(entries)
                report("Merging entries", merged := merged + count, usable)
            lost = [record for record in recorded if not _is_kept(record, spill)]
            refuse_losing(lost, output, "add to it with `molsleuth library extend`")
            for entry in chain(first, old):
                new = spill.get(entry.skeleton)
                spill.put([packed(combine(entry, new) if new else entry)])
            molecules = write_library(spill.by_mass(), target)
    if not molecules:
        reason = "{}: {}".format(*skipped[0]) if skipped else "there are no rows"
        raise InputError(f"no structure could be used ({reason})")
    return Built(output, molecules, total, skipped, is_new)


def _entries_at(path: Path) -> Iterator[Entry]:
    with closing(Library(path)) as library:
        yield from library.entries()


def _is_kept(record: Record, spill: Spill) -> bool:
    entry = spill.get(record.entry.skeleton)
    return entry is not None and record.query in entry.spectra


def _undone(rows: Iterable[SourceRow], spill: Spill) -> Iterator[_Chunk]:
    """The chunks that no earlier run has finished."""
    versions = version("molsleuth") + version("rdkit")
    for number, chunk in enumerate(batches(rows, CHUNK)):
        text = json.dumps(chunk)
        if not spill.has(number, digest := hashlib.sha256((versions + text).encode()).hexdigest()):
            yield number, digest, text


def _standardise(chunk: _Chunk) -> tuple[int, str, list[Outcome]]:
    @cache  # LOTUS repeats a structure for each of its organisms.
    def structure_of(text: str) -> Structure:
        return standardise(require_organic(parse_structure(text)))

    number, digest, text = chunk
    outcomes: list[Outcome] = []
    for row in map(SourceRow._make, json.loads(text)):
        try:
            found = structure_of(row.structure)
            outcomes.append((found.skeleton, json.dumps([row[2:], found])))
        except InputError as error:
            outcomes.append((None, json.dumps([row.place, str(error)])))
    return number, digest, outcomes


def _merge(groups: list[list[str]]) -> tuple[int, list[Packed]]:
    """How many rows there were, and their entries."""
    entries = [
        merge([(SourceRow("", "", *row), Structure(*own)) for row, own in map(json.loads, group)])
        for group in groups
    ]
    return sum(map(len, groups)), [packed(entry) for entry in entries]
