"""Fit the probabilities of `elucidate`, on validation spectra whose answers are in no library.

python scripts/fit_elucidate.py SHARED_FOLDER NOVEL.lib
"""

import sys
from pathlib import Path

from logit import fit_confidence
from molsleuth.propose.seeds import KnownIsomers
from molsleuth.workflows.isomers import explore, finalists
from valid_cases import bench_cases, evidence_of

from molsleuth.chem.feasibility import require_feasible
from molsleuth.chem.formula import Formula
from molsleuth.errors import InputError
from molsleuth.library.installed import open_indexes
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.predictors import load_predictors
from molsleuth.parallel import parallel_map
from molsleuth.propose.walk import MOST_HEAVY_ATOMS
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.elucidate import WEIGHED

# The set, every how many of its cases, and the spectra that are used.
PLAN = [
    ("ir-gas-6-13", 1, ["ir"]),
    ("ir-condensed", 4, ["ir"]),
    ("ir-condensed", 37, ["ir_bands"]),
    ("journal-1d", 3, ["c13", "h1"]),
    ("nmr-all3", 23, ["c13", "h1"]),
    ("nmr-all3", 41, ["c13"]),
    ("nmr-all3", 53, ["h1"]),
    ("nmr-all3", 59, ["hsqc"]),
]


def main(folder, library):
    predictors, writer = load_predictors(), IrTransformer()
    indexes = open_indexes(library, predictors)

    def sample(job):
        case, use = job
        scorer, formula = Scorer(evidence_of(case, use), predictors), Formula.parse(case["formula"])
        known = KnownIsomers(indexes, formula)
        pool = explore(scorer, writer, indexes, known, formula, effort=1, seed=0)
        found, scores, circumstances = finalists(pool, scorer, writer, known, WEIGHED)
        keys = [entry.skeleton for _, entry, _ in found]
        rank = keys.index(case["skeleton"]) if case["skeleton"] in keys else None
        return found and (scores, circumstances, rank, 1.0)

    jobs = [(case, use) for name, step, use in PLAN for case in bench_cases(folder, name)[::step]]
    jobs = [job for job in jobs if is_searchable(job[0]["formula"])]
    fit_confidence("elucidate", list(filter(None, parallel_map(sample, jobs))))


def is_searchable(text):
    try:
        require_feasible(formula := Formula.parse(text))
    except InputError:
        return False
    return formula.heavy_atoms <= MOST_HEAVY_ATOMS


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
