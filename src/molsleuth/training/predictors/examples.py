"""Tables of structures with spectra, split and made ready for a network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join, starts_of
from molsleuth.chem.structure import MAX_HEAVY_ATOMS, given_numbers
from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case
from molsleuth.evaluation.labelled import Row, required_ir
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

    def example(case: Case) -> tuple[Graphs, np.ndarray]:
        targets = (_shift_targets if recipe.model == "shifts" else _ir_target)(case.row)
        if not 0 < case.mol.GetNumAtoms() <= MAX_HEAVY_ATOMS:
            raise InputError("too large")
        return graphs_of([case.mol], geometry=True), targets

    splits = Splits(recipe, folder)
    training, valid = splits.read(recipe.data, example)
    splits.announce(len(training), len(valid), say)
    return _gather(training), _gather(valid)


def _gather(pairs: list[tuple[Graphs, np.ndarray]]) -> Examples:
    graphs, targets = zip(*pairs, strict=True)
    return Examples(join(graphs), np.concatenate(targets), starts_of(map(len, targets)))


def _ir_target(row: Row) -> np.ndarray:
    """[1, BINS + len(MEDIA)]: the spectrum, then 1 for each medium that it may be in."""
    _, spectrum, media = required_ir(row)
    return np.concatenate([spectrum, np.isin(range(len(MEDIA)), media)], dtype=np.float32)[None]


def _shift_targets(row: Row) -> np.ndarray:
    """With atoms numbered among the heavy ones."""
    if not len(targets := targets_of(row)):
        raise InputError("no NMR peaks")
    assigned = np.isfinite(targets[:, ATOM])
    if assigned.any():
        places = {given: place for place, given in enumerate(given_numbers(row["smiles"]))}
        try:
            targets[assigned, ATOM] = [places[atom] for atom in targets[assigned, ATOM].tolist()]
        except KeyError:
            raise InputError("a peak is assigned to an atom that the structure lacks") from None
    return targets
