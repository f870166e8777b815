"""Rows of structures from SMILES, CSV, SDF and Parquet files, read as a stream."""

import codecs
import csv
import gzip
import io
import itertools
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.library.columns import SPECTRA, Columns, find_columns
from molsleuth.readers.files import decode

_SDF_FIELD = re.compile(r"^>.*<(.+)>.*\n((?:(?!>).*\S.*\n?)*)", re.MULTILINE)
# How people, spreadsheets, R (which writes LOTUS) and pandas say that a cell is empty.
_NO_VALUE = re.compile(r"#?n/?a|n\.[ad]\.|nan|null|none|[-–—?]+", re.IGNORECASE)
# Drawing programs put the document's name where a molfile has its title.
_DOCUMENT = re.compile(r"^untitled.*|\.(?:mol|sdf?|cdx(?:ml)?)$", re.IGNORECASE)
_TITLE_LINES = 20
_DAMAGE = (csv.Error, pa.ArrowException, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError)
# COCONUT lists thousands of organisms in one cell.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))


class SourceRow(NamedTuple):
    place: str
    structure: str
    """A SMILES, or a molfile if it has several lines."""
    name: str = ""
    synonyms: str = ""
    cas: str = ""
    id: str = ""
    source: str = ""
    organisms: str = ""
    classes: str = ""
    references: str = ""
    """Like the two above and `synonyms`, any number joined by "|"."""
    spectra: str = ""
    """A JSON object: the cells that give or name spectra, or once read, their query."""


def read_source(path: Path) -> Iterator[SourceRow]:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        if path.suffix.lower() == ".zip":
            yield from _archive(path)
        elif _kind(path.name) not in _READERS:
            raise InputError(
                f"{path.name} is not a .smi, .csv, .tsv, .sdf, .parquet or .zip file; "
                "save a table as CSV, or a drawing as SDF"
            )
        else:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                yield from _READERS[_kind(path.name)](path.name, file)  # type: ignore[arg-type]
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged ({error}); get a fresh copy") from None


def _kind(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def _archive(path: Path) -> Iterator[SourceRow]:
    with zipfile.ZipFile(path) as archive:
        # A .txt beside other files is a README, and Macs add hidden files of the same names.
        shown = [PurePath(name) for name in archive.namelist()]
        shown = [n for n in shown if n.suffix.lower() in _READERS and not n.name.startswith(".")]
        if not (members := [name for name in shown if name.suffix.lower() != ".txt"] or shown):
            raise InputError(f"{path.name} holds no .smi, .csv, .tsv, .sdf or .parquet file")
        for member in members:
            try:
                file = archive.open(member.as_posix())
            except RuntimeError:
                raise InputError(f"{path.name} is locked or oddly packed; unpack it") from None
            with file:
                yield from _READERS[member.suffix.lower()](member.name, file)


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as-windows", _as_windows)


def _lines(name: str, file: IO[bytes]) -> Iterator[str]:
    """As `decode`, which needs the whole file; it sees the start, to refuse what is not text."""
    from bs4.dammit import EncodingDetector

    try:
        decode(head := file.read(4096))
    except InputError:
        raise InputError(f"{name} is empty or is not plain text; export it again") from None
    text, encoding = EncodingDetector.strip_byte_order_mark(head)
    file.seek(len(head) - len(text))
    return io.TextIOWrapper(file, encoding or "utf-8", "as-windows")


def _row(place: str, cells: Sequence[str], columns: Columns) -> SourceRow:
    def value(index: int) -> str:
        text = cells[index].strip() if index < len(cells) else ""
        return "" if _NO_VALUE.fullmatch(text) else text

    fields = {field: "|".join(map(value, places)) for field, places in columns.items()}
    genus, species = fields.pop("genus", ""), fields.pop("species", "")
    if organism := species if species.startswith(genus) else f"{genus} {species}":
        fields["organisms"] = f"{organism}|{fields.get('organisms', '')}"
    spectra = {field: text for field in SPECTRA if (text := fields.pop(field, ""))}
    if spectra.keys() - {"solvent", "phase"}:
        fields["spectra"] = json.dumps(spectra)
    return SourceRow(place, **{"structure": ""} | fields)


def _no_structures(name: str) -> InputError:
    return InputError(f"{name} has no column of structures; head that column 'smiles'")


def _parquet(name: str, source: IO[bytes]) -> Iterator[SourceRow]:
    file = pq.ParquetFile(source)
    header = file.schema_arrow.names
    names = [header[i] for places in find_columns(tuple(header)).values() for i in places]
    if "structure" not in (columns := find_columns(tuple(names))):
        raise _no_structures(name)
    rows = (row for batch in file.iter_batches(4096, columns=names) for row in batch.to_pylist())
    for number, row in enumerate(rows, 1):
        yield _row(f"{name} row {number}", [_as_cell(row[key]) for key in names], columns)


def _as_cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(one, str | None) for one in value):
        return "|".join(filter(None, value))
    return json.dumps(value, default=str) if isinstance(value, list | dict) else str(value or "")


def headed_rows(name: str, text: str | Iterable[str]) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's line number, header and cells. The header is the first line, under any title,
    that names a column of structures."""
    lines = iter(io.StringIO(text, newline=None) if isinstance(text, str) else text)
    start = list(itertools.islice(lines, _TITLE_LINES))
    options = []
    for delimiter in "\t;,|":
        reader = csv.reader(start, delimiter=delimiter, skipinitialspace=True)
        if header := next((row for row in reader if "structure" in find_columns(tuple(row))), []):
            options.append((-len(header), reader.line_num, delimiter, header))
    if not options:
        raise _no_structures(name)
    _, above, delimiter, header = min(options)
    rest = itertools.chain(start[above:], lines)
    for line, cells in _records(name, rest, above, delimiter, find_columns(tuple(header))):
        if any(map(str.strip, cells)) and cells != header:
            yield line, header, cells


def _records(
    name: str, lines: Iterator[str], number: int, delimiter: str, columns: Columns
) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line number and cells. A quoted cell may span lines, but swallows no row."""

    def is_row(line: str) -> bool:
        cells, [place] = line.split(delimiter), columns["structure"]
        with suppress(InputError, IndexError):
            return len(cells) > 1 and bool(parse_smiles(cells[place].strip('"\n')))
        return False

    ahead = next(lines, None)

    def one_row(taken: list[str]) -> Iterator[str]:
        nonlocal ahead
        # The reader asks for a further line only while a quote is open.
        while ahead is not None and not (taken and is_row(taken[0]) and is_row(ahead)):
            taken.append(ahead)
            ahead = next(lines, None)
            yield taken[-1]
        raise csv.Error

    while ahead is not None:
        taken: list[str] = []
        try:
            cells = next(csv.reader(one_row(taken), delimiter=delimiter, skipinitialspace=True))
            yield (number := number + len(taken)), cells
        except csv.Error:
            if delimiter != "\t":
                raise InputError(
                    f"{name} line {number + 1} has a quote that never closes; fix it"
                ) from None
            # Databases write tab-separated files with no quoting, where a quote is a double prime.
            for line in taken:
                yield (number := number + 1), line.rstrip("\n").split("\t")


def _table(name: str, file: IO[bytes]) -> Iterator[SourceRow]:
    return _table_rows(name, _lines(name, file))


def _table_rows(name: str, lines: Iterable[str]) -> Iterator[SourceRow]:
    for line, header, cells in headed_rows(name, lines):
        place = f"{name} line {line}"
        if any(map(str.strip, cells[len(header) :])):
            # Which cell was cut in two is unknown. The whole row is no SMILES, and is listed so.
            cause = "more cells than headings; put quotes round a cell that holds commas"
            yield SourceRow(f"{place} ({cause})", ",".join(cells))
        else:
            yield _row(place, cells, find_columns(tuple(header)))


def _smiles(name: str, file: IO[bytes]) -> Iterator[SourceRow]:
    rest = _lines(name, file)
    lines = itertools.chain([first := next(rest, "")], rest)
    # Spreadsheets save their tables as .txt too.
    columns = find_columns(tuple(re.split(r"[\t,;]", first)))
    if "structure" in columns and len(columns) > 1:
        yield from _table_rows(name, lines)
        return
    for number, line in enumerate(lines, 1):
        # A CXSMILES has its extensions between bars, and further columns follow a tab.
        cells = re.match(r"\s*(\S+)(?: \|[^|]*\|)?\s*([^\t]*)", line)
        if cells and not cells[1].startswith("#") and cells[1].lower() != "smiles":
            yield SourceRow(f"{name} line {number}", cells[1], cells[2].strip())


def _sdf(name: str, file: IO[bytes]) -> Iterator[SourceRow]:
    runs = itertools.groupby(_lines(name, file), lambda line: line.startswith("$$$$"))
    for number, record in enumerate(("".join(run) for is_end, run in runs if not is_end), 1):
        if record.strip():
            fields = dict(_SDF_FIELD.findall(record))
            row = _row(f"{name} record {number}", [*fields.values()], find_columns(tuple(fields)))
            title, cas, key = (text.split("\n")[0].strip() for text in (row.name, row.cas, row.id))
            title = title or _DOCUMENT.sub("", record.split("\n")[0].strip())
            yield row._replace(structure=record, name=title, cas=cas, id=key)


_READERS = {
    ".parquet": _parquet,
    **dict.fromkeys((".sdf", ".sd", ".mol"), _sdf),
    **dict.fromkeys((".csv", ".tsv"), _table),
    **dict.fromkeys((".smi", ".smiles", ".txt"), _smiles),
}
