"""Fit the probabilities that SPECTRE and the IR transformer give alone, on validation spectra.

python scripts/fit_methods.py SHARED_FOLDER FULL.lib POOL.lib [PART]...
"""

import re
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from fit_identify import queries
from logit import fit_confidence, minimise, store, table_of
from molsleuth.propose.allowed import allowed_in, allowed_rows
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.places import graphs_at, values_at
from molsleuth.propose.search import FINALISTS, search
from molsleuth.propose.seeds import KnownIsomers
from molsleuth.workflows.isomers import written
from molsleuth.workflows.ranking import by_fingerprint
from scipy.special import logit
from valid_cases import bench_cases, evidence_of, table_cases

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.filters import Filters
from molsleuth.library.installed import open_indexes
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.predictors import load_predictors
from molsleuth.parallel import parallel_map
from molsleuth.propose.beams import WIDTH
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.elucidate import WEIGHED
from molsleuth.workflows.hints import VOTERS, voted


def spectre(folder, *libraries):
    """Each query counts once with its answer listed, and once with it taken out."""
    opened = [open_indexes(library, load_predictors()) for library in libraries]

    def samples(numbered):
        number, (evidence, answer, count) = numbered
        indexes, guide = opened[number % 2], FingerprintSearch(evidence, None)
        library = indexes[0].library
        nearest = guide.nearest(indexes, [allowed_rows(library, Evidence())], FINALISTS)
        keys, found = np.array(values_at(indexes, nearest, "skeleton")), []
        for kept in (keys != "", keys != answer):
            places = [place for place, keep in zip(nearest, kept, strict=True) if keep]
            cosines = guide.cosines(graphs_at(indexes, places))
            order, scores, known = by_fingerprint(evidence, indexes, places, cosines, library.size)
            ranked = keys[kept][order].tolist()
            found.append((scores, known, ranked.index(answer) if answer in ranked else None, count))
        return found

    asked = [query for query in queries(folder)[::3] if "ir" not in query.evidence.techniques]
    fit_confidence(
        "spectre", [one for two in parallel_map(samples, enumerate(asked)) for one in two]
    )


def substructures(folder, *_):
    """Only the bits that could be shown: those that can be drawn, and that the network expects."""
    logits, present = [], []
    for name, use in (("np-c13", ["c13"]), ("np-hsqc", ["hsqc"]), ("journal-1d", ["c13", "h1"])):
        for number, case in enumerate(bench_cases(folder, name)[:150]):
            guide = FingerprintSearch(evidence_of(case, use, "mw" * (number % 2)), None)
            fingerprint, chances = guide.spectre.fingerprint, guide.inferred.bits
            on = fingerprint(graphs_of([parse_smiles(case["smiles"])])).on
            for bit in np.flatnonzero(chances > 0.5):
                if len(re.findall("[A-Z]|[cnos]", guide.spectre.fragments[bit])) > 1:
                    logits.append(logit(min(chances[bit], 1 - 1e-6)))
                    present.append(bit in on)
    table, signs = torch.tensor(np.c_[np.ones(len(logits)), logits]), 2 * torch.tensor(present) - 1
    weights = minimise(lambda w: torch.nn.functional.softplus(-signs * (table @ w)).mean(), [0, 1])
    store("substructure", ("always", "logit"), weights)


def natural(folder, full, *_):
    """Classified natural products against what no database of them lists, at even odds.

    The answer is taken out of the library; and each case also counts with no library at all.
    """
    table = pq.read_table(folder / "data" / "natural_products.parquet").to_pylist()
    labels, signs, kinds = {row["skeleton"]: row["np_pathway"] for row in table}, [], []
    indexes, small = open_indexes(full, load_predictors()), bench_cases(folder, "nmr-all3")
    papers = table_cases(folder, "nmrsolver_lit", "nmrextractor_pmc")
    plan = [(bench_cases(folder, f"np-{use}"), [use], True) for use in ("c13", "hsqc")]
    plan += [(small[::8], ["c13", "h1"], False), (small[::9], ["hsqc"], False)]
    plan += [(papers[::2], ["c13"], False), (papers[1::2], ["c13", "h1"], False)]
    for cases, use, from_products in plan:
        for case in cases:
            is_natural = case["skeleton"] in labels
            if not case[use[0]] or (from_products and not is_natural):
                continue
            scorer = Scorer(evidence := evidence_of(case, use), indexes[0].predictors)
            found = search(scorer, indexes, allowed_in(indexes, evidence, Filters()))
            scores = scorer.scores(found.tallies)
            scores[np.array(found.values("skeleton")) == case["skeleton"]] = -np.inf
            for given, count in ((None, VOTERS), ("mw", VOTERS), (None, 0)):
                guide, best = (
                    FingerprintSearch(evidence_of(case, use, given), None),
                    np.argsort(-scores)[:count],
                )
                graphs = graphs_at(indexes, [found.places[k] for k in best])
                signs.append(voted(guide, graphs, scores[best])[1])
                kinds.append(is_natural)
    (names, table), kinds = table_of(signs), torch.tensor(kinds)

    def loss(weights):
        surprise = torch.nn.functional.softplus((table @ weights) * (1 - 2 * kinds.double()))
        return surprise[kinds].mean() + surprise[~kinds].mean() + 0.002 * weights.square().sum()

    store("natural", names, weights := minimise(loss, np.zeros(len(names))))
    for least in (0.1, 0.15, 0.2, 0.25, 0.35, 0.5):
        shown = (torch.sigmoid(table @ weights) > least).double()
        print(f"from {least}: {shown[kinds].mean():.3f} natural, {shown[~kinds].mean():.3f} other")


def transformer(folder, *_):
    model = IrTransformer()

    def sample(case):
        evidence, formula = evidence_of(case, ["ir"], "formula"), Formula.parse(case["formula"])
        try:
            found, scores, known = written(
                evidence, model, KnownIsomers([], formula), formula, WIDTH, WEIGHED
            )
        except InputError:
            return None
        keys = [entry.skeleton for _, entry, _ in found]
        rank = keys.index(case["skeleton"]) if case["skeleton"] in keys else None
        return found and (scores, known, rank, 1.0)

    cases = bench_cases(folder, "ir-gas-5-35") + bench_cases(folder, "ir-condensed")[::2]
    fit_confidence("transformer", list(filter(None, parallel_map(sample, cases))))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (spectre, substructures, natural, transformer)}
    for name in sys.argv[4:] or parts:
        parts[name](*map(Path, sys.argv[1:4]))
