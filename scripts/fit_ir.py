"""Fit the IR match: the usual errors, and on validation spectra the weights of its terms.

python scripts/fit_ir.py SHARED_FOLDER [errors|ranking|references]...
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from logit import fit_ranking, minimise, store
from molsleuth.score.infrared import unit
from valid_cases import bench_cases, evidence_of, ir_rows

from molsleuth.chem.graph import graphs_of, join
from molsleuth.chem.structure import parse_smiles
from molsleuth.evaluation.labelled import ir_of, rows_of
from molsleuth.models.ir_grid import BINS, MEDIA
from molsleuth.models.predictors import load_predictors
from molsleuth.models.prior import load_prior
from molsleuth.propose.moves import neighbours_of
from molsleuth.score import fitted, infrared
from molsleuth.score.scorer import Scorer

RIVALS = 40


def error_covariance(residuals):
    """Shrunk hard, towards near bins only and towards the identity: there are few spectra."""
    counts, known = np.isfinite(residuals).sum(0), np.nan_to_num(residuals)
    covariance = known.T @ known / np.sqrt(np.outer(counts + 20, counts + 20))
    steps = np.arange(BINS)
    covariance *= 0.5 + 0.5 * np.exp(-0.5 * ((steps[:, None] - steps) / 30) ** 2)
    covariance /= covariance.diagonal().mean()
    return covariance + np.diag(0.8 + 3 * (1 - counts / counts.max()) ** 2)


def errors(folder, predictors):
    """From training spectra: taken from the validation ones, it would flatter all later fits."""
    residuals = {"gas": [], "condensed": []}
    for row in rows_of(folder / "data" / "ir.parquet", Counter()):
        if row["split"] == "train" and (ir := ir_of(row)):
            (spectrum, media), known = ir, np.isfinite(ir[0])
            graphs = graphs_of([parse_smiles(row["smiles"])])
            measured, options = (
                unit(spectrum[known]),
                unit(predictors.ir_spectra(graphs)[0, media][:, known]),
            )
            best = (options @ measured).argmax()
            spectrum[known] = measured - options[best] * (options[best] @ measured)
            residuals["gas" if MEDIA[media[best]] == "gas" else "condensed"].append(spectrum)
    roots = {k: np.linalg.cholesky(error_covariance(np.array(v))) for k, v in residuals.items()}
    np.savez_compressed(
        fitted.IR_ERRORS_FILE, **{k: v.astype(np.float16) for k, v in roots.items()}
    )
    fitted.forget()
    infrared._whitener.cache_clear()


def with_rivals(smiles, rng):
    """The molecule, then its most plausible isomers within two moves; and the prior of each."""
    prior, own = load_prior(), graphs_of([parse_smiles(smiles)])
    near = join([own, neighbours_of(own, np.zeros(300, np.int64), rng)])
    parents = rng.choice(np.argsort(-prior(near).log_prior)[:RIVALS], 300)
    found = prior(everyone := join([near, neighbours_of(near, parents, rng)]))
    distinct = np.unique(found.keys, return_index=True)[1]
    chosen = distinct[np.argsort(np.where(distinct, -found.log_prior[distinct], -np.inf))[:RIVALS]]
    return everyone.take(chosen), found.log_prior[chosen]


def ranking(folder, predictors):
    rng = np.random.default_rng(0)
    for name, use in (("ir-gas-5-35", "ir"), ("ir-condensed", "ir"), ("ir-condensed", "ir_bands")):
        tallies = []
        for case in bench_cases(folder, name):
            scorer = Scorer(evidence_of(case, [use]), predictors)
            graphs, priors = with_rivals(case["smiles"], rng)
            tallies.append(np.c_[scorer.tallies(scorer.predict(graphs))[scorer.ir.name], -priors])
        start = [*scorer.ir.weights, 0.5]
        weights = fit_ranking(tallies, [0] * len(tallies), [1] * len(tallies), start, stiffness=0.1)
        store(f"rank {scorer.ir.name}", scorer.ir.terms, weights[:-1])


def references(folder, predictors):
    """Tell a second measurement in the same phase from a prediction, by how well each fits."""
    repeats, misfits = defaultdict(list), defaultdict(lambda: ([], []))

    def note(row, reference=None):
        scorer = Scorer(evidence_of(row, ["ir"]), predictors)
        measured = reference and {0: [evidence_of(reference, ["ir"])]}
        spectra = scorer.predict(graphs_of([parse_smiles(row["smiles"])]), measured).ir
        misfits[scorer.ir.name][bool(reference)].append([1, *scorer.ir.tallies(spectra)[0, :2]])

    for row in ir_rows(folder, "train", "valid"):
        repeats[row["skeleton"], row["phase"]].append(row)
    for row, *others in repeats.values():
        if row["split"] == "valid":
            note(row)
        if others:
            note(row, others[0])
    for name, both in misfits.items():
        predicted, measured = map(torch.tensor, both)

        def loss(weights, predicted=predicted, measured=measured):
            wrong = torch.nn.functional.softplus
            surprise = wrong(predicted @ weights).mean() + wrong(-measured @ weights).mean()
            return surprise + 0.01 * weights[1:].square().sum()

        print(f"{len(measured)} references, {len(predicted)} predictions")
        store(f"reference {name}", ("always", "whitened", "plain"), minimise(loss, np.zeros(3)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, ranking, references)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]), load_predictors())
