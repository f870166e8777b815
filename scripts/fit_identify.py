"""Fit the NMR match and the probabilities of `identify`, on validation spectra.

python scripts/fit_identify.py SHARED_FOLDER FULL.lib POOL.lib
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from logit import fit_confidence, fit_ranking, store
from molsleuth.propose.allowed import allowed_rows
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.search import search
from molsleuth.score.explain import explain
from molsleuth.workflows.ranking import by_matching
from valid_cases import NMR, bench_cases, evidence_of, table_cases

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles, require_organic
from molsleuth.errors import InputError
from molsleuth.library.installed import BUNDLED_LIBRARY, open_indexes, open_libraries
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.predictors import load_predictors
from molsleuth.parallel import parallel_map
from molsleuth.propose.walk import challenge
from molsleuth.score import fitted, matching, nmr
from molsleuth.score.confidence import by_technique
from molsleuth.score.scorer import Predicted, Scorer

HSQC_SOURCES = ("deepsat_literature_hsqc", "deepsat_measured_hsqc", "2dnmrgym_hsqc")


class Query(NamedTuple):
    evidence: object
    answer: str
    count: float
    """Its weight in the fit: the scarce kinds of spectra that users have most count more."""


def without_quaternaries(case):
    """As a weak sample shows it: most carbons that bear no hydrogen are lost in the noise."""
    try:
        scorer = Scorer(evidence_of(case, ["c13"]), load_predictors())
        graphs = graphs_of([require_organic(parse_smiles(case["smiles"]))])
    except InputError:
        return case
    found = explain(scorer, graphs, scorer.predict(graphs))[0]["c13"].assignments
    faint = [a.measured[0] for a in found if a.measured and a.hydrogens == 0]
    lost = set(faint) - set(faint[2::4])
    return case | {"c13": [c for c in case["c13"] if round(c, 2) not in lost]}


def queries(folder):
    rng, found = np.random.default_rng(0), []

    def add(cases, uses, count, repeats=1, spoil=0.3, given=(None, None, "mw", "mw", "formula")):
        for case in cases * repeats:
            use = uses[rng.integers(len(uses))]
            if all(case.get(technique.removesuffix("_bands")) for technique in use):
                hurried = rng if rng.random() < spoil else None
                evidence = evidence_of(case, use, given[rng.integers(len(given))], hurried)
                found.append(Query(evidence, case["skeleton"], count))

    small, products = bench_cases(folder, "nmr-all3"), bench_cases(folder, "np-c13")
    hsqc, papers = (
        table_cases(folder, *HSQC_SOURCES),
        table_cases(folder, "nmrsolver_lit", "nmrextractor_pmc"),
    )
    add(hsqc, [["hsqc"]], 1.0, spoil=0, given=[None])
    add(hsqc, [["hsqc"]], 0.5, spoil=0, given=["mw"])
    add(hsqc, [["hsqc"]], 0.4, repeats=3, spoil=1)
    add(products, [["c13"]], 1.0, spoil=0, given=[None])
    add(products, [["c13"]], 0.5, spoil=0.6, given=[None, "mw", "mw", "formula"])
    add(list(map(without_quaternaries, products[::3])), [["c13"]], 0.7, spoil=0)
    add(papers, [["c13"], ["c13", "h1"]], 1.0, repeats=2, spoil=0.2)
    add(papers + small, [["h1"]], 1.0, repeats=2, spoil=0.35, given=[None, "mw", "mw", "formula"])
    add(
        small,
        [["c13"], ["hsqc"], ["hsqc"], ["c13", "h1"], ["c13", "hsqc"], ["h1", "hsqc"], NMR],
        0.5,
        repeats=2,
    )
    for name in ("ir-gas-5-35", "ir-condensed"):
        add(
            bench_cases(folder, name)[::2],
            [["ir"], ["ir"], ["ir_bands"]],
            1.0,
            spoil=0,
            given=[None, "mw", "formula"],
        )
    return found


def finalists(query, indexes):
    scorer = Scorer(query.evidence, indexes[0].predictors)
    return search(
        scorer, indexes, [allowed_rows(index.library, query.evidence) for index in indexes]
    )


def fit_matches(searched, predictors):
    """Pairings follow from the weights and the weights from the pairings, so take turns."""
    alone = []
    for query, found in searched:
        if (
            len(found.tallies) == 1
            and found.predicted.sites
            and query.answer in (keys := found.values("skeleton"))
        ):
            best = np.argsort(-Scorer(query.evidence, predictors).scores(found.tallies))[:40]
            chosen = np.r_[keys.index(query.answer), best[best != keys.index(query.answer)]]
            alone.append(
                (query, *found.tallies, Predicted(found.predicted.sites.take(chosen), None))
            )
    for name in nmr.MODE_NAMES:
        own = [(query, predicted) for query, mode, predicted in alone if mode == name]
        start = fitted.weights(f"pair {name}", nmr.TERMS)
        for group, terms in (("pair", matching.TERMS),) * 2 + (("rank", nmr.TERMS),):
            tallies = [
                Scorer(q.evidence, predictors).tallies(p)[name][:, : len(terms)] for q, p in own
            ]
            counts = [query.count for query, _ in own]
            store(
                f"{group} {name}",
                terms,
                fit_ranking(tallies, [0] * len(own), counts, start[: len(terms)]),
            )


def sample(query, found, guide, scorer, challenges, kept, size, count):
    """The ranking that a library of `size` molecules would give, if it had only `kept` of these."""
    places = [place for place, keep in zip(found.places, kept, strict=True) if keep]
    part = replace(found, places=places, tallies={k: v[kept] for k, v in found.tallies.items()})
    order, scores, circumstances = by_matching(scorer, part, guide, IrTransformer(), size)
    keys = np.array(part.values("skeleton"))[order].tolist()
    if circumstances["mass_known"]:
        if keys[0] not in challenges:
            challenges[keys[0]] = challenge(scorer, found.indexes, part.entry(order[0]))[0]
        circumstances |= challenges[keys[0]]
    rank = keys.index(query.answer) if query.answer in keys else None
    return scores, circumstances, rank, count


def fit_probabilities(searched, pooled, predictors):
    """Half of the answers are taken out; and the bundled library lacks what it lacks."""
    (bundled,) = open_libraries(BUNDLED_LIBRARY)
    listed = {
        key for s in range(len(bundled.shards)) for key in bundled.column(s, "skeleton").to_pylist()
    }

    def samples(numbered):
        number, (query, found) = numbered
        challenges, guide = {}, FingerprintSearch.if_able(query.evidence, None)
        scorer, keys = Scorer(query.evidence, predictors), np.array(found.values("skeleton"))
        if found.predicted.sites:
            found = replace(found, tallies=scorer.tallies(found.predicted))
        size = found.indexes[0].library.size
        libraries = [(keys != "", size, 0.5), (keys != query.answer, size, 0.5)]
        if number < len(searched):
            libraries.append((np.array([key in listed for key in keys]), bundled.size, 0.5))
        return [
            sample(query, found, guide, scorer, challenges, kept, n, share * query.count)
            for kept, n, share in libraries
            if kept.any()
        ]

    groups = parallel_map(samples, enumerate(searched + pooled))
    fit_confidences([one for group in groups for one in group])


def fit_confidences(samples):
    fit_confidence("identify", samples)
    blind = [(s, by_technique(c), rank, n) for s, c, rank, n in samples if not c["mass_known"]]
    fit_confidence("identify without mass", blind)


def main(folder, full, pool):
    predictors, asked = load_predictors(), queries(folder)

    def search_all(library, some):
        indexes = open_indexes(library, predictors)
        results = parallel_map(lambda query: finalists(query, indexes), some)
        return [(query, found) for query, found in zip(some, results, strict=True) if found]

    searched = search_all(full, asked)
    fit_matches(searched, predictors)
    fit_probabilities(
        searched,
        search_all(pool, [q for q in asked[::3] if "ir" not in q.evidence.techniques]),
        predictors,
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
