"""Tables of structures with spectra, split and made ready for a network."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from molsleuth.chem.graph import Graphs, graphs_of, join, starts_of
from molsleuth.chem.structure import MAX_HEAVY_ATOMS, parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.models.ir_grid import MEDIA, media_of, on_grid
from molsleuth.training.recipe import Recipe
from molsleuth.training.shift_targets import ATOM, targets_of

Row = dict[str, Any]
_OIL_MULL = re.compile(r"^(?!.*(SPLIT|FLUOROLUBE)).*(MULL|NUJOL|OIL)", re.IGNORECASE)


@dataclass(frozen=True)
class Examples:
    graphs: Graphs
    targets: np.ndarray
    """For shifts, rows as `targets_of` gives them; for IR, [spectra, BINS + len(MEDIA)]."""
    target_starts: np.ndarray


def load_examples(recipe: Recipe, folder: Path) -> tuple[Examples, Examples, Counter[str]]:
    """The training and the validation examples, and why any rows were left out."""
    barred = set((folder / recipe.held_out).read_text().split()) if recipe.held_out else None
    kept: dict[str, list[tuple[Graphs, np.ndarray]]] = {"train": [], "valid": []}
    skipped: Counter[str] = Counter()
    for row in (row for path in recipe.data for row in rows_of(folder / path)):
        try:
            mol = parse_smiles(str(row.get("smiles") or ""))
            skeleton = row.get("skeleton") or skeleton_of(mol)
            bucket = zlib.crc32(skeleton.encode())
            split = row.get("split") or ("valid" if bucket % 7 == 0 else "train")
            if split not in kept or (
                barred is not None and (skeleton in barred or bucket % 10 < 2)
            ):
                raise InputError("held out")
            targets = targets_of(row) if recipe.model == "shifts" else _ir_target(row)
            if not len(targets):
                raise InputError("no spectrum of this kind")
            if not 0 < mol.GetNumAtoms() <= MAX_HEAVY_ATOMS:
                raise InputError("too large")
            atoms = targets[:, ATOM] if recipe.model == "shifts" else np.empty(0)
            if ((atoms < 0) | (atoms >= mol.GetNumAtoms())).any():
                raise InputError("a peak is assigned to an atom that the structure does not have")
            kept[split].append((graphs_of([mol], geometry=True), targets))
        except InputError as error:
            skipped[re.sub("^'.*' is", "", str(error)).strip()] += 1
    if not all(kept.values()):
        raise InputError(
            f"{len(kept['train'])} rows are left to train on and {len(kept['valid'])} to check "
            f"with, and both are needed (left out: {dict(skipped)}); give more molecules"
        )
    return _gather(kept["train"]), _gather(kept["valid"]), skipped


def rows_of(path: Path) -> Iterator[Row]:
    if path.suffix == ".parquet":
        for batch in pq.ParquetFile(path).iter_batches(512):
            yield from batch.to_pylist()
    elif path.suffix == ".jsonl":
        yield from map(json.loads, filter(str.strip, path.read_text("utf-8-sig").splitlines()))


def _gather(pairs: list[tuple[Graphs, np.ndarray]]) -> Examples:
    graphs, targets = zip(*pairs, strict=True)
    return Examples(join(graphs), np.concatenate(targets), starts_of(map(len, targets)))


def _ir_target(row: Row) -> np.ndarray:
    """[1, BINS + len(MEDIA)]: the spectrum, then 1 for each medium that it may be in."""
    if ir := row.get("ir"):
        x, y, phase = np.array(ir["wavenumber"]), np.array(ir["absorbance"]), ir.get("phase")
    elif row.get("absorbance"):
        x = np.linspace(400, 4000, len(row["absorbance"]))
        measured = (x >= row["x_min"]) & (x <= row["x_max"])
        x, y, phase = x[measured], np.array(row["absorbance"])[measured], row["phase"]
    else:
        return np.empty(0)
    media = np.zeros(len(MEDIA), np.float32)
    if phase == "solid" and row.get("state"):
        media[MEDIA.index("mull" if _OIL_MULL.match(row["state"]) else "solid")] = 1
    else:
        media[media_of(phase if phase in MEDIA else None)] = 1
    spectrum = on_grid(x, y)
    if np.isfinite(spectrum).sum() < 50:
        raise InputError("too little of the IR range")
    return np.concatenate([spectrum, media])[None]
