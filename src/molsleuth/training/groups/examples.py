"""Measured and predicted spectra, with the groups of their molecules."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import Graphs, mol_of
from molsleuth.chem.groups import GROUP_NAMES, groups_of
from molsleuth.evaluation.cases import Case
from molsleuth.evaluation.labelled import required_ir
from molsleuth.models.ir_grid import BINS, MEDIA, as_measured
from molsleuth.models.predictors import load_predictors
from molsleuth.training.groups.recipe import Recipe
from molsleuth.training.splits import Say, Splits
from molsleuth.training.structures import allowed_structures, predicted_for


class Examples(NamedTuple):
    spectra: np.ndarray
    """float16 [examples, BINS] as `on_grid` gives them."""
    groups: np.ndarray
    """bool [examples, GROUP_NAMES]"""


Example = tuple[np.ndarray, np.ndarray]


def load_examples(recipe: Recipe, folder: Path, say: Say) -> tuple[Examples, Examples, Examples]:
    """The measured, the predicted and the validation examples."""
    splits, rng = Splits(recipe, folder), np.random.default_rng(recipe.seed)
    training, valid = splits.read(recipe.data, _measured)
    splits.announce(len(training), len(valid), say)
    models = recipe.predictor_folder(folder)
    predict = partial(_predict, models)
    name = f"groups {load_predictors(models).ir.digest}"
    taken = np.empty(0, "U14")
    predicted: list[Example] = []
    for path, count in recipe.structures.items():
        skeletons, graphs = allowed_structures(folder / path, splits, geometry=True)
        new = (np.diff(graphs.starts) <= recipe.most_heavy_atoms) & ~np.isin(skeletons, taken)
        firsts = np.unique(skeletons, return_index=True)[1]
        chosen = rng.permutation(firsts[new[firsts]])[:count]
        taken = np.append(taken, skeletons[chosen])
        predicted += zip(*predicted_for(graphs.take(chosen), predict, name), strict=True)
        say(f"{2 * len(chosen):,} spectra predicted for molecules of {path}")
    return _gather(training), _gather(predicted), _gather(valid)


def _measured(case: Case) -> Example:
    return required_ir(case.row)[1], groups_of(case.mol)


def _predict(models: Path, graphs: Graphs) -> list[np.ndarray]:
    """Each molecule as a gas, and in one other medium."""
    rng, made = np.random.default_rng(len(graphs.atoms)), []
    for number, media in enumerate(load_predictors(models).ir_spectra(graphs)):
        groups = groups_of(mol_of(graphs, number))
        for medium in (MEDIA.index("gas"), rng.integers(1, len(MEDIA))):
            made.append((as_measured(media[medium]), groups))
    return list(_gather(made))


def _gather(examples: list[Example]) -> Examples:
    return Examples(
        np.array([spectrum for spectrum, _ in examples], np.float16).reshape(-1, BINS),
        np.array([groups for _, groups in examples], bool).reshape(-1, len(GROUP_NAMES)),
    )
