"""Rows of structures from SMILES, CSV, SDF and Parquet files."""

import csv
import gzip
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from molsleuth.errors import InputError
from molsleuth.readers.files import decode

# Header spellings, in lower case without spaces or punctuation, in order of preference.
_COLUMNS = {
    "structure": (
        "smiles",
        "isomericsmiles",
        "canonicalsmiles",
        "structuresmiles",
        "compoundsmiles",
    ),
    "name": (
        "name",
        "compoundname",
        "compoundnames",
        "structurenametraditional",
        "title",
        "compound",
    ),
    "synonyms": ("synonyms",),
    "cas": ("cas", "casno", "casrn", "casnumber"),
    "id": ("sourceid", "id", "identifier", "npaid", "structurewikidata", "compoundid"),
    "source": ("source",),
}
_SDF_FIELD = re.compile(r"^>.*<(.+)>.*\n(.*)", re.MULTILINE)


class SourceRow(NamedTuple):
    place: str
    structure: str
    """A SMILES, or a molfile if it has several lines."""
    name: str = ""
    synonyms: str = ""
    cas: str = ""
    id: str = ""
    source: str = ""


def read_source(path: Path) -> Iterator[SourceRow]:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if kind == ".parquet":
            yield from _parquet(path)
        elif kind in (".sdf", ".sd", ".mol"):
            yield from _sdf(path.name, _text(path))
        elif kind in (".csv", ".tsv"):
            yield from _table(path.name, _text(path))
        elif kind in (".smi", ".smiles", ".txt"):
            yield from _smiles(path.name, _text(path))
        else:
            raise InputError(f"{path.name} is not a .smi, .csv, .tsv, .sdf or .parquet file")
    except (pa.ArrowException, gzip.BadGzipFile, EOFError, csv.Error) as error:
        raise InputError(f"{path.name} is damaged ({error}); get a fresh copy") from None


def _text(path: Path) -> str:
    raw = path.read_bytes()
    text = decode(gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw)
    return io.StringIO(text, newline=None).read()


@lru_cache(maxsize=64)
def _find_columns(header: tuple[str, ...]) -> dict[str, int]:
    plain = [re.sub("[^a-z]", "", cell.lower()) for cell in header]
    return {
        field: plain.index(found[0])
        for field, spellings in _COLUMNS.items()
        if (found := [spelling for spelling in spellings if spelling in plain])
    }


def _row(place: str, cells: Sequence[object], columns: dict[str, int]) -> SourceRow:
    fields = {field: str(cells[i] or "").strip() for field, i in columns.items() if i < len(cells)}
    return SourceRow(place, **{"structure": ""} | fields)


def _no_structures(name: str) -> InputError:
    return InputError(f"{name} has no column of structures; head that column 'smiles'")


def _parquet(path: Path) -> Iterator[SourceRow]:
    file = pq.ParquetFile(path)
    columns = _find_columns(tuple(file.schema_arrow.names))
    if "structure" not in columns:
        raise _no_structures(path.name)
    names = [file.schema_arrow.names[i] for i in columns.values()]
    order = {field: i for i, field in enumerate(columns)}
    rows = (row for batch in file.iter_batches(columns=names) for row in batch.to_pylist())
    for number, row in enumerate(rows, 1):
        yield _row(f"{path.name} row {number}", [row[name] for name in names], order)


def headed_rows(name: str, text: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's line number, header and cells. The header is the first line, under any title,
    that names a column of structures."""
    for delimiter in "\t;,|":
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for header in itertools.islice(reader, 20):
            if "structure" in _find_columns(tuple(header)):
                for cells in reader:
                    if any(map(str.strip, cells)) and cells != header:
                        yield reader.line_num, header, cells
                return
    raise _no_structures(name)


def _table(name: str, text: str) -> Iterator[SourceRow]:
    for line, header, cells in headed_rows(name, text):
        yield _row(f"{name} line {line}", cells, _find_columns(tuple(header)))


def _smiles(name: str, text: str) -> Iterator[SourceRow]:
    for number, line in enumerate(text.split("\n"), 1):
        cells = line.split(None, 1)
        if cells and not cells[0].startswith("#") and cells[0].lower() != "smiles":
            yield _row(f"{name} line {number}", cells, {"structure": 0, "name": 1})


def _sdf(name: str, text: str) -> Iterator[SourceRow]:
    for number, record in enumerate(re.split(r"^\$\$\$\$.*\n?", text, flags=re.MULTILINE), 1):
        if record.strip():
            fields = dict(_SDF_FIELD.findall(record))
            row = _row(
                f"{name} record {number}", list(fields.values()), _find_columns(tuple(fields))
            )
            yield row._replace(structure=record, name=row.name or record.split("\n")[0].strip())
