"""The weights that turn each technique's penalties into a log-likelihood."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join, mol_of
from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case, usable
from molsleuth.evaluation.labelled import required_ir, rows_of
from molsleuth.evidence import Evidence, IrSpectrum
from molsleuth.library.allowed import allowed_in
from molsleuth.library.libraries import Libraries
from molsleuth.models.scoring import Weights
from molsleuth.propose.library import search
from molsleuth.propose.moves import neighbours_of
from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import Features
from molsleuth.score.scorer import Scorer
from molsleuth.techniques import TECHNIQUES
from molsleuth.techniques.infrared.match import IrMatch
from molsleuth.techniques.nmr.match import NmrMatch
from molsleuth.techniques.nmr.pairing import PENALTIES
from molsleuth.training.scoring.bench import Bench
from molsleuth.training.scoring.cases import Query
from molsleuth.training.scoring.regression import Choice, fit_choices, fit_logit

_RIVALS = 40


class Finalists(NamedTuple):
    query: Query
    candidates: Candidates
    """The answer first."""


def starting_weights() -> Weights:
    """Those that the techniques state, which owe nothing to an earlier fit."""
    weights = Weights()
    for match in {technique.implementation.MATCH for technique in TECHNIQUES.values()}:
        weights |= {f"rank {part}": dict(kinds) for part, kinds in match.PARTS.items()}
    for part, kinds in NmrMatch.PARTS.items():
        if kinds.keys() >= PENALTIES.keys():
            weights[f"pair {part}"] = {name: kinds[name] for name in PENALTIES}
    return weights


def fit_nmr(bench: Bench) -> None:
    """Pairings follow from the weights and the weights from the pairings, so take turns."""
    weights, start = bench.models.weights, starting_weights()
    draws = [draw for draw in bench.recipe.identify if "ir" not in "".join(draw.use)]
    by_part = defaultdict(list)
    for one in bench.each(finalists, draws):
        by_part[bench.scorer(one.query.evidence, "full").parts[0]].append(one)
    for part, own in by_part.items():
        for group in (f"pair {part}", f"pair {part}", f"rank {part}"):
            choices = []
            for query, candidates in own:
                (match,) = Scorer(query.evidence, bench.models, Libraries([])).matches
                penalties = match.penalties(candidates.spectra[match.name], candidates.graphs)
                choices.append(Choice(-penalties[part][:, : len(start[group])], query.weight))
            weights[group] = fit_choices(choices, start[group])


def finalists(bench: Bench, query: Query) -> list[Finalists]:
    """Of a query that has one part of the evidence alone, and whose answer the search finds."""
    scorer = bench.scorer(query.evidence, "full")
    if len(scorer.parts) > 1:
        return []
    found = search(scorer, allowed_in(scorer.libraries, query.evidence), _RIVALS)
    is_other = [entry.skeleton != query.answer.skeleton for entry in found.entries]
    return (
        [] if all(is_other) else [Finalists(query, found.take(np.argsort(is_other, kind="stable")))]
    )


def fit_ir(bench: Bench) -> None:
    choices = defaultdict(list)
    for part, choice in bench.each(among_isomers, bench.recipe.ir_isomers):
        choices[part].append(choice)
    for part, kinds in IrMatch.PARTS.items():
        fitted = fit_choices(choices[part], kinds | {"plausibility": 0.5}, stiffness=0.1)
        bench.models.weights[f"rank {part}"] = {name: fitted[name] for name in kinds}
    _fit_references(bench)


def among_isomers(bench: Bench, query: Query) -> list[tuple[str, Choice]]:
    """The answer against its most plausible isomers within two moves."""
    prior, rng = bench.models.prior, np.random.default_rng(query.seed)
    own = Candidates.of_entries([query.answer]).graphs
    near = join([own, neighbours_of(own, np.zeros(300, np.int64), rng)])
    parents = rng.choice(np.argsort(-prior(near).log_prior)[:_RIVALS], 300)
    judged = prior(isomers := join([near, neighbours_of(near, parents, rng)]))
    others = np.setdiff1d(np.unique(judged.keys, return_index=True)[1], [0])
    likeliest = others[np.argsort(-judged.log_prior[others])[:_RIVALS]]
    chosen = np.array([0, *(k for k in likeliest if _may_fit_on(bench, isomers, k))])
    scorer = Scorer(query.evidence, bench.models, Libraries([]))
    ((part, penalties),) = scorer.score(Candidates.of(isomers.take(chosen))).penalties.items()
    return [(part, Choice(np.c_[-penalties, judged.log_prior[chosen]]))]


def _may_fit_on(bench: Bench, graphs: Graphs, number: int) -> bool:
    try:
        return bench.held_out.split_of(mol_of(graphs, number)) != "test"
    except ValueError:  # RDKit finds it unsound.
        return False


def _fit_references(bench: Bench) -> None:
    """Tell a second measurement in the same phase from a prediction, by how well each fits."""
    repeats = defaultdict(list)
    for case in usable(rows_of(bench.recipe.ir, Counter()), lambda case: case, Counter()):
        if bench.held_out.split(case.skeleton) != "test":
            repeats[case.skeleton, case.row.get("phase")].append(case)
    examples: dict[str, list[tuple[Features, bool]]] = defaultdict(list)
    for (skeleton, _), cases in repeats.items():
        is_valid = bench.held_out.split(skeleton) == "valid"
        with suppress(InputError):
            samples = [_sample_of(case) for case in cases[:2] if is_valid or len(cases) > 1]
            if samples:
                match = IrMatch(samples[0], bench.models)
                predicted = match.predict(graphs_of([cases[0].mol]), bench.models.predictors)
                versions = [predicted] * is_valid + match.measured(predicted, samples[1:])
                for version in versions:
                    whitened, plain = match.similarity.misfits(version.roots)[0][0]
                    features = {"always": 1.0, "whitened": whitened, "plain": plain}
                    examples[match.part].append((features, version is not predicted))
    for part in ("ir", "ir_gas"):
        rows, truths = zip(*examples[part], strict=True) if examples[part] else ((), ())
        fitted = fit_logit(rows, truths, 0.005) if len(set(truths)) == 2 else {}
        bench.models.weights[f"reference {part}"] = (
            dict.fromkeys(("always", "whitened", "plain"), 0.0) | fitted
        )


def _sample_of(case: Case) -> Evidence:
    return Evidence(ir=IrSpectrum(**required_ir(case.row)[0]._asdict()))
