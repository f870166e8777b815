"""Measured and predicted spectra, with the groups of their molecules."""

import itertools
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.groups import GROUP_NAMES, groups_of
from molsleuth.chem.structure import parse_smiles, parse_structure, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import ir_of, rows_of
from molsleuth.library.sources import read_source
from molsleuth.models.ir_grid import BINS, FLOOR, MEDIA
from molsleuth.models.predictors import load_predictors
from molsleuth.score.explain import as_absorbance
from molsleuth.training.groups.recipe import Recipe
from molsleuth.training.splits import Say, Splits


class Examples(NamedTuple):
    spectra: np.ndarray
    """float16 [examples, BINS] as `on_grid` gives them."""
    groups: np.ndarray
    """bool [examples, GROUP_NAMES]"""


Example = tuple[np.ndarray, np.ndarray]


def load_examples(recipe: Recipe, folder: Path, say: Say) -> tuple[Examples, Examples, Examples]:
    """The measured, the predicted and the validation examples."""
    splits, unseen = Splits(recipe, folder), set()
    kept: dict[str, list[Example]] = {"train": [], "valid": []}
    for row in (row for path in recipe.data for row in rows_of(folder / path, splits.skipped)):
        with splits.leaving_out():
            mol = parse_smiles(str(row.get("smiles") or ""))
            skeleton = row.get("skeleton") or skeleton_of(mol)
            if row.get("split") not in (None, "", "train"):
                unseen.add(skeleton)
            if (split := splits.of(skeleton, row.get("split"))) == "valid":
                unseen.add(skeleton)
            if not (ir := ir_of(row)):
                raise InputError("no IR spectrum")
            kept[split].append((ir[0], groups_of(mol)))
    splits.announce(len(kept["train"]), len(kept["valid"]), say)
    rng, predicted = np.random.default_rng(recipe.seed % 2**32), []
    for path, count in recipe.structures.items():
        mols = allowed_molecules(folder / path, recipe.most_heavy_atoms, splits, unseen, rng)
        made = list(_predicted(itertools.islice(mols, count), rng))
        say(f"{len(made):,} spectra predicted for molecules of {path}")
        predicted += made
    return _gather(kept["train"]), _gather(predicted), _gather(kept["valid"])


def allowed_molecules(
    path: Path, most_atoms: int, splits: Splits, taken: set[str], rng: np.random.Generator
) -> Iterator[Chem.Mol]:
    """In random order, those that may be fitted on and are not in `taken`, which they join."""
    structures = list(dict.fromkeys(row.structure for row in read_source(path)))
    for number in rng.permutation(len(structures)):
        with splits.leaving_out():
            mol = parse_structure(structures[number])
            if mol.GetNumAtoms() > most_atoms:
                continue
            skeleton = skeleton_of(require_organic(mol))
            # Besides the held-out fifth, the benchmarks keep this tenth for validation.
            reserved = splits.barred is not None and zlib.crc32(skeleton.encode()) % 10 == 2
            if not (reserved or skeleton in taken or splits.is_held_out(skeleton)):
                taken.add(skeleton)
                yield mol


def _predicted(mols: Iterator[Chem.Mol], rng: np.random.Generator) -> Iterator[Example]:
    """Each molecule as a gas, and in one other medium."""
    predictors = load_predictors()
    while batch := list(itertools.islice(mols, 512)):
        spectra = predictors.ir_spectra(graphs_of(batch, geometry=True))
        for mol, media in zip(batch, spectra, strict=True):
            groups = groups_of(mol)
            for medium in (MEDIA.index("gas"), rng.integers(1, len(MEDIA))):
                yield np.sqrt(as_absorbance(media[medium]) + FLOOR).astype(np.float16), groups


def _gather(examples: list[Example]) -> Examples:
    return Examples(
        np.array([spectrum for spectrum, _ in examples], np.float16).reshape(-1, BINS),
        np.array([groups for _, groups in examples], bool).reshape(-1, len(GROUP_NAMES)),
    )
