"""What the IR transformer learns from: measured, simulated and predicted spectra."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import Graphs, graphs_of, join
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import curve_of, ir_of, rows_of
from molsleuth.models.ir_grid import CENTRES_CM, FLOOR, MEDIA
from molsleuth.models.ir_tokens import WAVENUMBERS, Grid, medium_of, spectrum_on
from molsleuth.models.network import BUNDLED
from molsleuth.models.predictors import load_predictors
from molsleuth.training.splits import Splits
from molsleuth.training.structures import predicted_for
from molsleuth.training.transformer.recipe import Recipe
from molsleuth.writing.spell import spell


class Examples(NamedTuple):
    skeletons: np.ndarray
    spectra: np.ndarray
    """uint8 [examples, points] on the recipe's grid: 255 at the top, and 0 where not measured."""
    media: np.ndarray
    is_valid: np.ndarray
    graphs: Graphs
    """With the atoms in the order of the canonical SMILES."""

    def take(self, chosen: np.ndarray) -> "Examples":
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        skeletons, spectra, media, is_valid = (array[rows] for array in self[:4])
        return Examples(skeletons, spectra, media, is_valid, self.graphs.take(rows))


def joined(parts: list[Examples]) -> Examples:
    *arrays, graphs = zip(*parts, strict=True)
    skeletons, spectra, media, is_valid = map(np.concatenate, arrays)
    return Examples(skeletons, spectra, media, is_valid, join(graphs))


def load_examples(recipe: Recipe, folder: Path, splits: Splits) -> tuple[Examples, Examples]:
    """The measured examples, and the computed ones."""
    measured = _read([folder / path for path in recipe.data], recipe.grid, splits)
    computed = [_read([folder / path for path in recipe.simulated], recipe.grid, splits)]
    computed += [_predicted(folder / path, recipe, folder, splits) for path in recipe.predicted]
    return _writable(measured, recipe, splits), _writable(joined(computed), recipe, splits)


def _read(paths: Iterable[Path], grid: Grid, splits: Splits) -> Examples:
    skeletons, spectra, media, is_valid, graphs = [], [], [], [], [graphs_of([])]
    for row in (row for path in paths for row in rows_of(path, splits.skipped)):
        with splits.leaving_out():
            mol = parse_smiles(str(row.get("smiles") or ""))
            skeleton = row.get("skeleton") or skeleton_of(mol)
            split = splits.of(skeleton, row.get("split"))
            if not (ir := ir_of(row)) or not (curve := curve_of(row)):
                raise InputError("no IR spectrum")
            skeletons.append(skeleton)
            spectra.append(_stored(spectrum_on(grid, curve.wavenumber, curve.absorbance)))
            media.append(medium_of(ir[1]))
            is_valid.append(split == "valid")
            graphs.append(graphs_of([parse_smiles(Chem.MolToSmiles(mol, isomericSmiles=False))]))
    return Examples(
        np.array(skeletons, "U14"),
        np.array(spectra, np.uint8).reshape(-1, len(WAVENUMBERS[grid])),
        np.array(media, np.int64),
        np.array(is_valid, bool),
        join(graphs),
    )


def _predicted(path: Path, recipe: Recipe, folder: Path, splits: Splits) -> Examples:
    models = BUNDLED if recipe.predictor == "bundled" else folder / recipe.predictor
    name = f"ir {load_predictors(models).ir.digest} {recipe.grid} {recipe.gas_share}"
    predict = partial(_predict, models, recipe.grid, recipe.gas_share)
    skeletons, graphs, (spectra, media) = predicted_for(path, predict, name)
    examples = Examples(skeletons, spectra, media, np.zeros(len(media), bool), graphs)
    return examples.take(np.array([not splits.is_held_out(key) for key in skeletons.tolist()]))


def _predict(models: Path, grid: Grid, gas_share: float, graphs: Graphs) -> list[np.ndarray]:
    rng = np.random.default_rng(len(graphs.atoms))
    media = rng.integers(1, len(MEDIA), size=graphs.size) * (rng.random(graphs.size) >= gas_share)
    roots = load_predictors(models).ir_spectra(graphs)[np.arange(graphs.size), media]
    # The predictor's zero and scale are free. A measured spectrum's baseline lies at the floor.
    roots -= np.quantile(roots, 0.03, axis=1, keepdims=True)
    roots = FLOOR**0.5 + (1 - FLOOR**0.5) * roots.clip(0) / roots.max(1, keepdims=True)
    if grid != "predictor":
        spectra = [spectrum_on(grid, CENTRES_CM, root**2) for root in roots]
        roots = np.reshape(spectra, (-1, len(WAVENUMBERS[grid])))
    return [_stored(roots), media]


def _stored(spectra: np.ndarray) -> np.ndarray:
    return np.rint(spectra.clip(0, 1) * 255).astype(np.uint8)


def _writable(examples: Examples, recipe: Recipe, splits: Splits) -> Examples:
    fits = (np.diff(examples.graphs.starts) <= recipe.largest) & (lengths_of(examples) > 0)
    splits.skipped.update({"too large, or outside the vocabulary": int((~fits).sum())})
    return examples.take(fits)


def lengths_of(examples: Examples) -> np.ndarray:
    parts = np.array_split(np.arange(examples.graphs.size), examples.graphs.size // 20_000 + 1)
    return np.concatenate([spell(examples.graphs.take(part)).lengths for part in parts])
