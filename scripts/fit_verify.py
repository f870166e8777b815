"""Fit the probability behind `verify`'s verdicts: true structures against their nearest isomers.

python scripts/fit_verify.py SHARED_FOLDER FULL.lib HALF.lib
"""

import sys
from pathlib import Path

import numpy as np
import torch
from decoys import nearest_isomer
from logit import minimise, store, table_of
from molsleuth.propose.seeds import KnownIsomers
from valid_cases import NMR, bench_cases, evidence_of

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import parse_smiles, require_organic
from molsleuth.errors import InputError
from molsleuth.library.entries import entry_of
from molsleuth.library.installed import open_indexes, open_libraries
from molsleuth.models.predictors import load_predictors
from molsleuth.parallel import parallel_map
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.verify import put_on_trial

# The set, every how many of its cases, and the spectra that are used.
PLAN = [
    ("np-c13", 1, ["c13"]),
    ("np-hsqc", 1, ["hsqc"]),
    ("journal-1d", 1, ["c13", "h1"]),
    ("nmr-all3", 7, ["h1"]),
    ("nmr-all3", 11, ["c13"]),
    ("nmr-all3", 13, NMR),
    ("ir-gas-6-13", 4, ["ir"]),
    ("ir-condensed", 5, ["ir"]),
    ("ir-condensed", 9, ["ir_bands"]),
]


def trials(folder, full, half):
    """The circumstances of a true structure's trial, then of its decoy's, and so on."""
    cases = [(case, use) for name, step, use in PLAN for case in bench_cases(folder, name)[::step]]

    def pair(numbered):
        number, (case, use) = numbered
        if not (decoy := nearest_isomer(case, *open_libraries(full))):
            return []
        hurried = np.random.default_rng(number) if number % 5 == 0 else None
        scorer = Scorer(evidence_of(case, use, rng=hurried), load_predictors())
        try:
            entries = [entry_of(require_organic(parse_smiles(s))) for s in (case["smiles"], decoy)]
        except InputError:
            return []
        known = KnownIsomers(open_indexes(half, scorer.predictors), Formula.parse(case["formula"]))
        return [put_on_trial(scorer, known, entry).circumstances for entry in entries]

    return [
        one
        for two in parallel_map(pair, enumerate(cases), "either", count=len(cases))
        for one in two
    ]


def fit(circumstances):
    names, table = table_of(circumstances)
    signs = torch.tensor([1.0, -1.0]).repeat(len(table) // 2)

    def loss(weights):
        right = 0.01 + 0.98 * torch.sigmoid(signs * (table @ weights))
        return (-right.log().sum() + 0.3 * weights.square().sum()) / len(table)

    store("verify", names, weights := minimise(loss, np.zeros(len(names))))
    chances = torch.sigmoid(table @ weights)[table[:, names.index("c13 given")] > 0].reshape(-1, 2)
    for least in (0.2, 0.3, 0.4, 0.5):
        print(
            f"with 13C, true and false structures at {least} or more:",
            (chances >= least).double().mean(0),
        )


if __name__ == "__main__":
    fit(trials(*map(Path, sys.argv[1:])))
