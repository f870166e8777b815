"""Simulated and measured spectra of the same molecules."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.cluster import spread
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import Row, curve_of, rows_of
from molsleuth.simulate.layout import WAVENUMBERS_CM, up_to_one
from molsleuth.simulate.run import simulate_batch
from molsleuth.simulate.spectrum import CONFORMERS
from molsleuth.simulate.transfer import transfer_inputs
from molsleuth.training.splits import Say, Splits
from molsleuth.training.transfer.recipe import Recipe


class Pairs(NamedTuple):
    inputs: dict[str, np.ndarray]
    measured: np.ndarray
    """float32 [pairs, 1800], up to 1; NaN where not measured."""


def measured_of(row: Row, phase: str) -> np.ndarray:
    """The row's spectrum on the simulator's points."""
    if not (curve := curve_of(row)) or curve.phase not in (phase, None):
        raise InputError(f"no {phase} spectrum")
    order = np.argsort(curve.wavenumber)
    x, y = curve.wavenumber[order], curve.absorbance[order].clip(0)
    absorbance = np.interp(WAVENUMBERS_CM, x, y, left=np.nan, right=np.nan)
    if not (absorbance > 0).any():
        raise InputError("no bands between 400 and 4000 cm-1")
    return up_to_one(absorbance)


def load_pairs(recipe: Recipe, folder: Path, say: Say) -> tuple[Pairs, Pairs]:
    """One pair a skeleton, split 80 to 20. A table's own `valid` rows are in neither part."""
    splits = Splits(recipe, folder)
    measured: dict[str, tuple[str, np.ndarray]] = {}
    for row in (row for path in recipe.data for row in rows_of(folder / path, splits.skipped)):
        with splits.leaving_out():
            spectrum, skeleton = measured_of(row, recipe.phase), _skeleton(row)
            if splits.of(skeleton, row.get("split") or "train") == "valid":
                raise InputError("kept for validation")
            measured.setdefault(skeleton, (row["smiles"], spectrum))
    order = np.random.default_rng(recipe.seed % 2**32).permutation(list(measured)).tolist()
    simulated: dict[str, Row] = {}
    for row in (row for path in recipe.simulated for row in rows_of(folder / path, splits.skipped)):
        with splits.leaving_out():
            if row.get("ir_spectra") is None or not curve_of(row):
                raise InputError("no simulated spectrum")
            if (skeleton := _skeleton(row)) in measured:
                simulated[skeleton] = row
    if not recipe.simulated:
        say(f"Simulating {min(len(order), recipe.pairs):,} molecules")
        skeletons = {measured[skeleton][0]: skeleton for skeleton in order}
        smiles = list(skeletons)
        batches = (smiles[start : start + 32] for start in range(0, len(smiles), 32))
        for rows, failed in spread(partial(simulate_batch, CONFORMERS), batches):
            simulated |= {skeletons[row["smiles"]]: row for row in rows}
            splits.skipped.update(failed.values())
            if len(simulated) >= recipe.pairs:
                break
    chosen = [skeleton for skeleton in order if skeleton in simulated][: recipe.pairs]
    checking = len(chosen) // 5
    splits.announce(len(chosen) - checking, checking, say)
    training, valid = (
        Pairs(
            transfer_inputs([simulated[skeleton] for skeleton in part]),
            np.array([measured[skeleton][1] for skeleton in part]),
        )
        for part in (chosen[checking:], chosen[:checking])
    )
    # Left without a target, the ends that few instruments reach would fill with invented bands.
    training.measured[:, np.isfinite(training.measured).mean(0) < 0.1] = 0
    return training, valid


def _skeleton(row: Row) -> str:
    return row.get("skeleton") or skeleton_of(parse_smiles(str(row.get("smiles") or "")))
