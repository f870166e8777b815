"""Spectra with their structures, from a table or a folder, as rows in the query's form."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from rdkit import Chem

from molsleuth.chem.structure import parse_structure
from molsleuth.cleanup import clean
from molsleuth.errors import InputError
from molsleuth.evidence import IrSpectrum, Phase
from molsleuth.library.sources import SourceRow, headed_rows, read_source
from molsleuth.library.spectra import read_cells
from molsleuth.models.ir_grid import MEDIA, media_of, on_grid
from molsleuth.readers import instruments
from molsleuth.readers.files import decode, entries_of, read_path
from molsleuth.readers.merge import merge
from molsleuth.simulate.layout import WAVENUMBERS_CM

Row = dict[str, Any]
_STRUCTURE_FILES = (".mol", ".sdf", ".smi")
_TECHNIQUE_ENDING = re.compile(r"([ ._-]*(13c|c13|1h|h1|hsqc|dept\d*|nmr|ftir|ir|atr|peaks))+$")
_OIL_MULL = re.compile(r"^(?!.*(SPLIT|FLUOROLUBE)).*(MULL|NUJOL|OIL)", re.IGNORECASE)
_SPLITS = {"training": "train", "val": "valid", "validation": "valid", "testing": "test"}

Samples = Iterator[tuple[str, Callable[[], Row]]]


def rows_of(path: Path, skipped: Counter[str]) -> Iterator[Row]:
    """A sample that cannot be read is counted in `skipped`, under the reason."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    kinds = {".parquet": _parquet, ".jsonl": _lines, ".csv": _table, ".tsv": _table}
    samples = _folder if path.is_dir() else kinds.get(path.suffix.lower())
    if samples is None:
        raise InputError(f"{path} is not a folder or a .csv, .tsv, .jsonl or .parquet file")
    for name, load in samples(path):
        try:
            row = load()
        except InputError as error:
            skipped[f"{name}: {error}"] += 1
            continue
        if row.get("split") is not None:
            row["split"] = split_named(row["split"])
        yield row


def text_of(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except InputError:
        raise InputError(f"{path.name} is empty or is not plain text; save it again") from None


def split_named(text: object) -> str:
    name = unicodedata.normalize("NFKC", "" if text is None else str(text)).strip(" .").lower()
    return _SPLITS.get(name, name)


def peaks_of(row: Mapping[str, Any], nucleus: str) -> list[Mapping[str, Any]]:
    """A peak may be given as a bare shift."""
    return [p if isinstance(p, Mapping) else {"shift": p} for p in row.get(nucleus) or ()]


class _Peak(BaseModel, extra="allow", defer_build=True):
    shift: FiniteFloat
    atom: int | None = None
    nh: int | None = None
    site: int | str | None = None
    n: Annotated[float, Field(ge=0, le=1000)] | None = None


class _CrossPeak(BaseModel, extra="allow", defer_build=True):
    c: FiniteFloat
    h: FiniteFloat
    sign: Annotated[int, Field(ge=-1, le=1)] | None = None


class _Line(BaseModel, extra="allow", defer_build=True):
    """The numbers of a row: one NaN among them would spoil a whole training run."""

    smiles: str | None = None
    c13: list[FiniteFloat | _Peak] | None = None
    h1: list[FiniteFloat | _Peak] | None = None
    hsqc: list[_CrossPeak] | None = None
    ir: IrSpectrum | None = None


def _checked(fields: Row) -> Row:
    fields = {str(key).strip().lower(): value for key, value in fields.items()}
    checked = {key: fields[key] for key in _Line.model_fields if fields.get(key) is not None}
    try:
        return fields | _Line.model_validate(checked).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


def _parquet(path: Path) -> Samples:
    try:
        parts = pq.ParquetFile(path).iter_batches(512)
        for number, row in enumerate((row for part in parts for row in part.to_pylist()), 1):
            yield f"{path.name} row {number}", partial(_checked, row)
    except pa.ArrowException:
        raise InputError(f"{path.name} is damaged or is not Parquet; get a fresh copy") from None


def _lines(path: Path) -> Samples:
    def load(line: str) -> Row:
        try:
            fields = dict(json.loads(line))
        except (ValueError, TypeError):
            raise InputError("it is not a JSON object") from None
        return _checked(fields)

    text = text_of(path)
    if text.lstrip().startswith("["):
        raise InputError(f"{path.name} is one JSON array; write one object a line instead")
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if line.strip():
            yield f"line {number}", partial(load, line)


def _table(path: Path) -> Samples:
    def load(source: SourceRow, header: list[str], cells: list[str]) -> Row:
        if any(map(str.strip, cells[len(header) :])):
            raise InputError("it has more cells than headings; put a list of peaks in quotes")
        if not source.spectra:
            raise InputError("no spectrum; head its column file, c13, h1, hsqc or ir")
        named = zip(header, cells, strict=False)
        split = next((cell for key, cell in named if re.match(r"(?i)\W*split\b", key)), None)
        evidence = read_cells(json.loads(source.spectra), path.parent)
        return evidence.to_query() | {"smiles": source.structure, "split": split}

    rows = headed_rows(path.name, text_of(path))
    for (line, header, cells), source in zip(rows, read_source(path), strict=True):
        yield f"line {line}", partial(load, source, header, cells)


def _folder(folder: Path) -> Samples:
    """A sample is a subfolder, or the files that share a name; one of them is its structure."""
    entries = [entry for entry in entries_of(folder) if entry.suffix != ".toml"]
    drawn = {entry.stem.lower() for entry in entries if _is_structure(entry)}
    samples: dict[str, list[Path]] = defaultdict(list)
    for entry in entries:
        if entry.suffix == ".parquet":
            yield from _parquet(entry)
            continue
        name = (entry.name if entry.is_dir() else entry.stem).lower()
        # "a_13C" belongs to "a", unless it has a structure of its own, as a compound 1h may.
        if name not in drawn and (bare := _TECHNIQUE_ENDING.sub("", name)) in drawn:
            name = bare
        samples[name].append(entry)
    for own in samples.values():
        yield own[0].name, partial(_sample, own)


def _is_structure(path: Path) -> bool:
    return path.suffix.lower() in _STRUCTURE_FILES


def _sample(entries: list[Path]) -> Row:
    inside = {entry: entries_of(entry) if entry.is_dir() else [entry] for entry in entries}
    drawn = [file for files in inside.values() for file in files if _is_structure(file)]
    mols = [parse_structure(row.structure) for file in drawn for row in read_source(file)]
    if len(structures := set(map(Chem.MolToSmiles, mols))) != 1:
        raise InputError("it needs one structure, in a .mol, .sdf or .smi file of the same name")
    spectra = [
        file
        for entry, files in inside.items()
        for file in ([entry] if entry.is_dir() and instruments.recognises(entry) else files)
        if file not in drawn
    ]
    parts, errors = [], []
    # Reports and pictures lie beside the spectra. An NMReDATA file is structure and spectra both.
    for file in spectra or drawn:
        try:
            parts.append((file.name, read_path(file)))
        except InputError as error:
            errors.append(error)
    if not parts:
        raise errors[0] if spectra else InputError("no spectrum has the same name")
    return clean(merge(parts).evidence, ()).to_query() | {"smiles": structures.pop()}


class Curve(NamedTuple):
    wavenumber: np.ndarray
    absorbance: np.ndarray
    phase: Phase | None


def curve_of(row: Row) -> Curve | None:
    """The IR spectrum of a query, of a table of measurements, or of a simulated row."""
    if ir := row.get("ir"):
        x, y, phase = np.array(ir["wavenumber"]), np.array(ir["absorbance"]), ir.get("phase")
    elif row.get("absorbance"):
        if row.get("x_min") is None or row.get("x_max") is None:
            raise InputError('give the IR spectrum as "ir", with its wavenumber and absorbance')
        x = np.linspace(400, 4000, len(row["absorbance"]))
        measured = (x >= row["x_min"]) & (x <= row["x_max"])
        x, y, phase = x[measured], np.array(row["absorbance"])[measured], row.get("phase")
    elif (simulated := row.get("ir_spectra")) is not None:
        if len(simulated) != len(WAVENUMBERS_CM):
            raise InputError(
                f"ir_spectra has {len(simulated)} points; give 1,800, from 400 to 4000 cm-1"
            )
        x, y, phase = WAVENUMBERS_CM, np.asarray(simulated, float), "gas"
    else:
        return None
    if len(x) < 20 or not np.isfinite(y).all() or not np.ptp(y):
        raise InputError("the IR spectrum is flat, too short or has gaps")
    return Curve(x, y, phase if phase in MEDIA else None)


def ir_of(row: Row) -> tuple[np.ndarray, list[int]] | None:
    """The row's spectrum on the grid, and the media that it may be in."""
    if not (curve := curve_of(row)):
        return None
    media = media_of(curve.phase)
    if curve.phase == "solid" and row.get("state"):
        media = [MEDIA.index("mull" if _OIL_MULL.match(row["state"]) else "solid")]
    spectrum = on_grid(curve.wavenumber, curve.absorbance)
    return (spectrum, media) if np.isfinite(spectrum).sum() >= 50 else None


def required_ir(row: Row) -> tuple[Curve, np.ndarray, list[int]]:
    """What `curve_of` and `ir_of` give, of a row that is useless without."""
    if not (curve := curve_of(row)) or not (ir := ir_of(row)):
        raise InputError("no IR spectrum")
    return curve, *ir
