"""Simulated and measured spectra of the same molecules."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case, usable
from molsleuth.evaluation.labelled import Row, curve_of
from molsleuth.parallel import batches, parallel_map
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

    def example(case: Case) -> tuple[str, str, np.ndarray]:
        return case.skeleton, case.row["smiles"], measured_of(case.row, recipe.phase)

    examples, reserved = splits.read(recipe.data, example, choose_valid=False)
    splits.skipped["kept for validation"] += len(reserved)
    measured: dict[str, tuple[str, np.ndarray]] = {}
    for skeleton, smiles, spectrum in examples:
        measured.setdefault(skeleton, (smiles, spectrum))
    order = np.random.default_rng(recipe.seed).permutation(list(measured)).tolist()
    found = usable(splits.rows(recipe.simulated), _simulated, splits.skipped)
    simulated = {case.skeleton: case.row for case in found if case.skeleton in measured}
    if not recipe.simulated:
        say(f"Simulating {min(len(order), recipe.pairs):,} molecules")
        skeletons = {measured[skeleton][0]: skeleton for skeleton in order}
        for rows, failed in parallel_map(
            partial(simulate_batch, CONFORMERS), batches(skeletons, 32), "processes"
        ):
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


def _simulated(case: Case) -> Case:
    if case.row.get("ir_spectra") is None or not curve_of(case.row):
        raise InputError("no simulated spectrum")
    return case
