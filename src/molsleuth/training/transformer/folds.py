"""Cross-validation of the IR transformer's fine-tuning, split by skeleton."""

import sys
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.evaluation.labelled import Row, rows_of
from molsleuth.evaluation.transformer import figures_of, outcomes_of
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.training.run import begin, fit
from molsleuth.training.splits import Say, Splits
from molsleuth.training.transformer.examples import load_examples
from molsleuth.training.transformer.recipe import Recipe
from molsleuth.training.transformer.task import TransformerTask


def cross_validate(recipe: Recipe, folder: Path, output: Path, say: Say) -> list[dict[str, Any]]:
    """Train one model a fold, each in a folder of its own, and test it by beam search."""
    say, splits = begin(recipe, say), Splits(recipe, folder)
    measured, computed = load_examples(recipe, folder, splits)
    if recipe.predicted or recipe.simulated or recipe.start_from != "scratch":
        say(
            "A fold's own molecules are kept out of its training, computed spectra included. If "
            "the starting weights or the maker of those spectra saw them, the figures are too high."
        )
    folds = np.array([_fold_of(key, recipe.folds) for key in measured.skeletons.tolist()])
    figures = []
    for fold in range(recipe.folds):
        task = TransformerTask(recipe, folder, measured._replace(is_valid=folds == fold), computed)
        splits.announce(len(task.lengths), len(task.valid.media), say)
        if not (outcome := fit(task, output / f"fold{fold + 1}", say)):
            continue
        model, own = IrTransformer(outcome.model.parent), set(task.valid.skeletons.tolist())
        rows = (row for path in recipe.data for row in rows_of(folder / path, Counter()))
        tested = (row for row in rows if _skeleton_in(row, splits) in own)
        figures.append(figures_of(outcomes_of(tested, model, Counter()))[0] | {"set": fold + 1})
    if not figures:
        sys.exit()
    tops = {name: [own[name] for own in figures] for name in ("top-1", "top-5", "top-10")}
    return [
        *({name: own[name] for name in ("set", "n", *tops)} for own in figures),
        {"set": "mean"} | {name: round(np.mean(own), 4) for name, own in tops.items()},
        {"set": "deviation"} | {name: round(np.std(own, ddof=1), 4) for name, own in tops.items()},
    ]


def _fold_of(skeleton: str, folds: int) -> int:
    # The lowest digit of the checksum already decides what is held out.
    return zlib.crc32(skeleton.encode()) // 10 % folds


def _skeleton_in(row: Row, splits: Splits) -> str | None:
    with splits.leaving_out():
        return row.get("skeleton") or skeleton_of(parse_smiles(str(row.get("smiles") or "")))
    return None
