"""Tables of structures with spectra, split and made ready for a network."""

import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join, starts_of
from molsleuth.chem.structure import MAX_HEAVY_ATOMS, given_numbers, parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import Row, ir_of, rows_of
from molsleuth.models.ir_grid import MEDIA
from molsleuth.training.recipe import Recipe
from molsleuth.training.shift_targets import ATOM, targets_of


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
    for row in (row for path in recipe.data for row in rows_of(folder / path, skipped)):
        try:
            mol = parse_smiles(str(row.get("smiles") or ""))
            skeleton = row.get("skeleton") or skeleton_of(mol)
            bucket = zlib.crc32(skeleton.encode())
            split = row.get("split") or ("valid" if bucket % 7 == 0 else "train")
            if split not in kept or (
                barred is not None and (skeleton in barred or bucket % 10 < 2)
            ):
                raise InputError("held out")
            targets = _shift_targets(row) if recipe.model == "shifts" else _ir_target(row)
            if not len(targets):
                raise InputError("no spectrum of this kind")
            if not 0 < mol.GetNumAtoms() <= MAX_HEAVY_ATOMS:
                raise InputError("too large")
            kept[split].append((graphs_of([mol], geometry=True), targets))
        except InputError as error:
            skipped[re.sub("^'.*' is", "", str(error)).strip()] += 1
    if not all(kept.values()):
        raise InputError(
            f"{len(kept['train'])} rows are left to train on and {len(kept['valid'])} to check "
            f"with, and both are needed (left out: {dict(skipped)}); give more molecules"
        )
    return _gather(kept["train"]), _gather(kept["valid"]), skipped


def _gather(pairs: list[tuple[Graphs, np.ndarray]]) -> Examples:
    graphs, targets = zip(*pairs, strict=True)
    return Examples(join(graphs), np.concatenate(targets), starts_of(map(len, targets)))


def _ir_target(row: Row) -> np.ndarray:
    """[1, BINS + len(MEDIA)]: the spectrum, then 1 for each medium that it may be in."""
    if not (ir := ir_of(row)):
        return np.empty(0)
    return np.concatenate([ir[0], np.isin(range(len(MEDIA)), ir[1])], dtype=np.float32)[None]


def _shift_targets(row: Row) -> np.ndarray:
    """With atoms numbered among the heavy ones."""
    targets = targets_of(row)
    assigned = np.isfinite(targets[:, ATOM])
    if assigned.any():
        places = {given: place for place, given in enumerate(given_numbers(row["smiles"]))}
        try:
            targets[assigned, ATOM] = [places[atom] for atom in targets[assigned, ATOM].tolist()]
        except KeyError:
            raise InputError("a peak is assigned to an atom that the structure lacks") from None
    return targets
