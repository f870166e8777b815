"""The covariance of the IR predictor's errors, for gases and for condensed phases.

It comes from training spectra: from the validation ones, it would flatter all later fits.
"""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import graphs_of
from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case, usable
from molsleuth.evaluation.labelled import required_ir, rows_of
from molsleuth.evidence import Frozen
from molsleuth.models.ir_grid import BINS, MEDIA
from molsleuth.models.predictors import Predictors, load_predictors
from molsleuth.techniques.infrared.similarity import unit
from molsleuth.training.stages.job import Job


class Recipe(Frozen):
    data: Path


def make(recipe: Recipe, job: Job) -> None:
    residuals: dict[str, list[np.ndarray]] = {"gas": [], "condensed": []}
    rows = (row for row in rows_of(recipe.data, Counter()) if row.get("split") in (None, "train"))
    residual_of = partial(_residual, load_predictors(job.models), job)
    for medium, residual in usable(rows, residual_of, Counter(), threads=True):
        residuals["gas" if medium == "gas" else "condensed"].append(residual)
    if not all(residuals.values()):
        raise InputError(f"{recipe.data.name} needs training spectra of gases and of other phases")
    gas, condensed = (
        np.linalg.cholesky(_covariance(np.array(own))).astype(np.float16)
        for own in residuals.values()
    )
    np.savez_compressed(job.folder / "ir_errors.npz", gas=gas, condensed=condensed)


def _residual(predictors: Predictors, job: Job, case: Case) -> tuple[str, np.ndarray]:
    """The medium that fits best, and [BINS] what it leaves unexplained; NaN where not measured."""
    if job.held_out.split(case.skeleton) != "train":
        raise InputError("held out")
    _, spectrum, media = required_ir(case.row)
    known = np.isfinite(spectrum)
    measured = unit(spectrum[known])
    predicted = unit(predictors.ir_spectra(graphs_of([case.mol]))[0, media][:, known])
    best = (predicted @ measured).argmax()
    spectrum[known] = measured - predicted[best] * (predicted[best] @ measured)
    return MEDIA[media[best]], spectrum


def _covariance(residuals: np.ndarray) -> np.ndarray:
    """Shrunk hard, towards near bins only and towards the identity: there are few spectra."""
    counts, known = np.isfinite(residuals).sum(0), np.nan_to_num(residuals)
    covariance = known.T @ known / np.sqrt(np.outer(counts + 20, counts + 20))
    steps = np.arange(BINS)
    covariance *= 0.5 + 0.5 * np.exp(-0.5 * ((steps[:, None] - steps) / 30) ** 2)
    covariance /= covariance.diagonal().mean()
    return covariance + np.diag(0.8 + 3 * (1 - counts / counts.max()) ** 2)
