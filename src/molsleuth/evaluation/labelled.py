"""Spectra with their structures, from a table or a folder, as rows in the query's form."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, FiniteFloat, ValidationError
from rdkit import Chem

from molsleuth.chem.structure import parse_structure
from molsleuth.errors import InputError
from molsleuth.evidence import IrSpectrum, Phase
from molsleuth.library.sources import headed_rows, read_source
from molsleuth.models.ir_grid import MEDIA, media_of, on_grid
from molsleuth.readers.files import decode
from molsleuth.simulate.layout import WAVENUMBERS_CM
from molsleuth.workflows.read import read

Row = dict[str, Any]
_STRUCTURE_FILES = (".mol", ".sdf", ".smi")
_OIL_MULL = re.compile(r"^(?!.*(SPLIT|FLUOROLUBE)).*(MULL|NUJOL|OIL)", re.IGNORECASE)


def rows_of(path: Path, skipped: Counter[str]) -> Iterator[Row]:
    """A sample that cannot be read is counted in `skipped`, under the reason."""
    if path.suffix == ".parquet":
        try:
            for batch in pq.ParquetFile(path).iter_batches(512):
                yield from batch.to_pylist()
        except pa.ArrowException:
            raise InputError(
                f"{path.name} is damaged or is not Parquet; get a fresh copy"
            ) from None
        return
    if path.is_dir():
        for part in sorted(path.glob("[!.]*.parquet")):
            yield from rows_of(part, skipped)
    kinds = {".jsonl": _lines, ".csv": _table, ".tsv": _table}
    samples = _folder if path.is_dir() else kinds.get(path.suffix.lower())
    if samples is None:
        raise InputError(f"{path} is not a folder or a .csv, .tsv, .jsonl or .parquet file")
    for name, load in samples(path):
        try:
            row = load()
        except InputError as error:
            skipped[f"{name}: {error}"] += 1
            continue
        if split := row.get("split"):
            row["split"] = unicodedata.normalize("NFKC", str(split)).strip(" .").lower()
        yield row


Samples = Iterator[tuple[str, Callable[[], Row]]]


class _Peak(BaseModel, extra="allow", defer_build=True):
    shift: FiniteFloat
    atom: int | None = None
    nh: int | None = None
    n: FiniteFloat | None = None


class _CrossPeak(BaseModel, extra="allow", defer_build=True):
    c: FiniteFloat
    h: FiniteFloat


class _Line(BaseModel, extra="allow", defer_build=True):
    """The numbers of a JSON row: one NaN among them would spoil a whole training run."""

    c13: list[FiniteFloat | _Peak] | None = None
    h1: list[FiniteFloat | _Peak] | None = None
    hsqc: list[_CrossPeak] | None = None
    ir: IrSpectrum | None = None


def _lines(path: Path) -> Samples:
    def load(line: str) -> Row:
        try:
            fields = dict(json.loads(line))
        except (ValueError, TypeError):
            raise InputError("it is not a JSON object") from None
        try:
            return _Line.model_validate(fields).model_dump(exclude_unset=True)
        except ValidationError as error:
            raise InputError.from_validation(error) from None

    text = decode(path.read_bytes())
    if text.lstrip().startswith("["):
        raise InputError(f"{path.name} is one JSON array; write one object a line instead")
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            yield f"line {number}", partial(load, line)


def _table(path: Path) -> Samples:
    def load(smiles: str, cells: dict[str, str]) -> Row:
        def beside(text: str) -> Path | str:
            return path.parent / text if len(text) < 200 and (path.parent / text).exists() else text

        options = {k: beside(cells[k]) for k in ("c13", "h1", "hsqc", "ir") if cells.get(k)}
        files = [path.parent / cells["file"]] if cells.get("file") else []
        found = read(*files, solvent=cells.get("solvent"), phase=cells.get("phase"), **options)  # type: ignore[arg-type]
        return found.evidence.to_query() | {"smiles": smiles, "split": cells.get("split")}

    rows = headed_rows(path.name, decode(path.read_bytes()))
    for (line, header, cells), source in zip(rows, read_source(path), strict=True):
        named = {
            key.strip().lower(): cell.strip() for key, cell in zip(header, cells, strict=False)
        }
        yield f"line {line}", partial(load, source.structure, named)


def _folder(folder: Path) -> Samples:
    """A sample is a subfolder, or the files that share a name; one of them is its structure."""

    def load(files: list[Path]) -> Row:
        drawn = [file for file in files if file.suffix.lower() in _STRUCTURE_FILES]
        structures = [row.structure for file in drawn for row in read_source(file)]
        if len(structures) != 1:
            raise InputError("it needs one structure, in a .mol, .sdf or .smi file")
        smiles = Chem.MolToSmiles(parse_structure(structures[0]))
        spectra = [file for file in files if file not in drawn] or drawn
        return read(*spectra).evidence.to_query() | {"smiles": smiles}

    samples: dict[str, list[Path]] = defaultdict(list)
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith(".") and entry.suffix not in (".toml", ".parquet"):
            name = entry.name if entry.is_dir() else entry.name.split(".")[0]
            samples[name] += sorted(entry.glob("[!.]*")) if entry.is_dir() else [entry]
    for name, files in samples.items():
        yield name, partial(load, files)


class Curve(NamedTuple):
    wavenumber: np.ndarray
    absorbance: np.ndarray
    phase: Phase | None


def curve_of(row: Row) -> Curve | None:
    """The IR spectrum of a query, of a table of measurements, or of a simulated row."""
    if ir := row.get("ir"):
        x, y, phase = np.array(ir["wavenumber"]), np.array(ir["absorbance"]), ir.get("phase")
    elif row.get("absorbance"):
        x = np.linspace(400, 4000, len(row["absorbance"]))
        measured = (x >= row["x_min"]) & (x <= row["x_max"])
        x, y, phase = x[measured], np.array(row["absorbance"])[measured], row["phase"]
    elif (simulated := row.get("ir_spectra")) is not None:
        if len(simulated) != len(WAVENUMBERS_CM):
            raise InputError(
                f"ir_spectra has {len(simulated)} points; give 1,800, from 400 to 4000 cm-1"
            )
        x, y, phase = WAVENUMBERS_CM, np.asarray(simulated, float), "gas"
    else:
        return None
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
