"""Tables of structures with spectra, split and made ready for a network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join, starts_of
from molsleuth.chem.structure import MAX_HEAVY_ATOMS, given_numbers, parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import Row, ir_of, rows_of
from molsleuth.models.ir_grid import MEDIA
from molsleuth.training.predictors.recipe import Recipe
from molsleuth.training.predictors.shift_targets import ATOM, targets_of
from molsleuth.training.splits import Say, Splits


@dataclass(frozen=True)
class Examples:
    graphs: Graphs
    targets: np.ndarray
    """For shifts, rows as `targets_of` gives them; for IR, [spectra, BINS + len(MEDIA)]."""
    target_starts: np.ndarray


def load_examples(recipe: Recipe, folder: Path, say: Say) -> tuple[Examples, Examples]:
    """The training and the validation examples."""
    splits = Splits(recipe, folder)
    kept: dict[str, list[tuple[Graphs, np.ndarray]]] = {"train": [], "valid": []}
    for row in (row for path in recipe.data for row in rows_of(folder / path, splits.skipped)):
        with splits.leaving_out():
            mol = parse_smiles(str(row.get("smiles") or ""))
            split = splits.of(row.get("skeleton") or skeleton_of(mol), row.get("split"))
            targets = _shift_targets(row) if recipe.model == "shifts" else _ir_target(row)
            if not len(targets):
                raise InputError("no spectrum of this kind")
            if not 0 < mol.GetNumAtoms() <= MAX_HEAVY_ATOMS:
                raise InputError("too large")
            kept[split].append((graphs_of([mol], geometry=True), targets))
    splits.announce(len(kept["train"]), len(kept["valid"]), say)
    return _gather(kept["train"]), _gather(kept["valid"])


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
