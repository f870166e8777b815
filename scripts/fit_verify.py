"""Fit the probability behind `verify`'s verdicts: true structures against their nearest isomers.

python scripts/fit_verify.py SHARED_FOLDER FULL.lib HALF.lib
"""

import sys
from pathlib import Path

import numpy as np
import torch
from decoys import nearest_isomer
from logit import minimise, store, table_of
from valid_cases import NMR, bench_cases, evidence_of

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import parse_smiles
from molsleuth.library.entries import entry_of
from molsleuth.library.installed import open_indexes, open_libraries
from molsleuth.models.predictors import load_predictors
from molsleuth.progress import in_threads
from molsleuth.propose.seeds import KnownIsomers
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.verify import put_on_trial

# The set, every how many of its cases, and the spectra that are used.
PLAN = [
    ("np-c13", 5, ["c13"]),
    ("np-hsqc", 6, ["hsqc"]),
    ("journal-1d", 3, ["c13", "h1"]),
    ("nmr-all3", 23, ["h1"]),
    ("nmr-all3", 29, NMR),
    ("ir-gas-6-13", 17, ["ir"]),
    ("ir-condensed", 19, ["ir"]),
    ("ir-condensed", 41, ["ir_bands"]),
]


def main(folder, full, half):
    predictors, (everything,) = load_predictors(), open_libraries(full)
    indexes = open_indexes(half, predictors)
    cases = [(case, use) for name, step, use in PLAN for case in bench_cases(folder, name)[::step]]

    def pair(numbered):
        number, (case, use) = numbered
        if not (decoy := nearest_isomer(case, everything)):
            return []
        hurried = np.random.default_rng(number) if number % 5 == 0 else None
        scorer = Scorer(evidence_of(case, use, rng=hurried), predictors)
        entries = (entry_of(parse_smiles(smiles)) for smiles in (case["smiles"], decoy))
        known = KnownIsomers(indexes, Formula.parse(case["formula"]))
        return [put_on_trial(scorer, known, entry).circumstances for entry in entries]

    names, table = table_of([one for two in in_threads(pair, enumerate(cases)) for one in two])
    signs = torch.tensor([1.0, -1.0]).repeat(len(table) // 2)

    def loss(weights):
        right = 0.01 + 0.98 * torch.sigmoid(signs * (table @ weights))
        return (-right.log().sum() + 0.3 * weights.square().sum()) / len(table)

    store("verify", names, weights := minimise(loss, np.zeros(len(names))))
    chances = torch.sigmoid(table @ weights)[table[:, names.index("c13 given")] > 0].reshape(-1, 2)
    for least in (0.3, 0.4, 0.5, 0.6):
        print(
            f"with 13C, true and false structures at {least} or more:",
            (chances >= least).double().mean(0),
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
