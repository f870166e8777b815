"""Is this structure right?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from molsleuth.chem.forms import Form
from molsleuth.chem.graph import graphs_of
from molsleuth.errors import InputError
from molsleuth.library.allowed import disagreement
from molsleuth.library.installed import LibraryChoice
from molsleuth.library.lookup import Proposal, Structure, look_up
from molsleuth.library.store import Entry
from molsleuth.models.odds import chance_of, shares_of
from molsleuth.models.prior import keys_of
from molsleuth.progress import report
from molsleuth.propose.rivals import rivals_of
from molsleuth.score import verdict
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.advice import advise_on_verdicts
from molsleuth.workflows.counter_ions import without_counter_ions
from molsleuth.workflows.explain import explain, versions
from molsleuth.workflows.request import Sample, read_first, scorer_for
from molsleuth.workflows.results import Candidate, Result

MOST_STRUCTURES = 50
_RIVALS_SHOWN, _AS_WELL, _POOR_FIT = 3, 1.0, -2.0


def verify(
    structures: Structure | Iterable[Structure],
    sample: Sample = None,
    *,
    library: LibraryChoice = None,
    models: str | Path | None = None,
    **facts: Any,
) -> Result:
    """Judge each structure: a SMILES, an RDKit molecule, a molfile's text or `Path`, or a name.

    The other arguments are those of `identify`.
    """
    sample, facts = read_first(sample, facts)
    scorer = scorer_for(sample, facts, library, models)
    given = [structures] if isinstance(structures, Structure | None) else structures
    proposals = [found for one in given for found in look_up(one, scorer.libraries.each)]
    if not 1 <= len(proposals) <= MOST_STRUCTURES:
        raise InputError(f"give 1 to {MOST_STRUCTURES} structures; for more, build a library")
    scorer = without_counter_ions(scorer, [proposal.drawing for proposal in proposals])
    forms = forms_of_each(scorer, proposals)
    best = Candidates.join([own.best(1) for own in forms])
    reasons = [_why_impossible(scorer, proposal) for proposal in proposals]
    keys, possible = keys_of(best.graphs), np.array([reason is None for reason in reasons])
    rivals, odds = [], np.zeros(len(proposals))
    for row, own in enumerate(forms):
        rivals.append(
            rivals_of(scorer, own, best.take(np.flatnonzero(possible & (keys != keys[row]))))
        )
        odds[row] = possible[row] * np.exp(verdict.log_odds(scorer, best.take([row]), rivals[-1]))
        report("Checking structures", row + 1, len(proposals))
    chances = _shared(odds, keys)
    candidates = tuple(
        _judged(
            scorer,
            candidate,
            Candidates.join(list(own.values())),
            dict(zip(keys, chances, strict=True)),
        )
        for candidate, own in zip(explain(scorer, best, chances), rivals, strict=True)
    )
    notes = [*scorer.evidence.notes]
    notes += [f"Structure {number}: {why}." for number, why in enumerate(reasons, 1) if why]
    notes += advise_on_verdicts(scorer, candidates)
    result = Result("verify", scorer.evidence, candidates, tuple(notes), versions(scorer, False))
    return result.showing(sample)


def forms_of_each(scorer: Scorer, proposals: Sequence[Proposal]) -> list[Candidates]:
    """Each as drawn, and in its other forms. Two that are forms of each other stay as drawn."""
    mols = [proposal.drawing.mol for proposal in proposals]
    entries, forms = list(map(_as_given, proposals)), list(map(Form, mols))
    drawn = scorer.score(Candidates.of(graphs_of(mols), entries=entries, forms=forms))
    each = (drawn.take([row]) for row in range(len(drawn)))
    return [Candidates.join([one, scorer.other_forms(one, drawn.graphs)]) for one in each]


def _as_given(proposal: Proposal) -> Entry:
    """Isotope labels count in the formula and the mass that are shown."""
    if not (formula := proposal.drawing.formulas[0]).labels:
        return proposal.entry
    return replace(
        proposal.entry, formula=str(formula), average_mass=round(formula.average_mass, 3)
    )


def _why_impossible(scorer: Scorer, proposal: Proposal) -> str | None:
    reasons = [disagreement(formula, scorer.evidence) for formula in proposal.drawing.formulas]
    return reasons[0] if all(reasons) else None


def _shared(odds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """At most one structure is right. Those that spectra see as one have one probability."""
    same = np.where(keys[:, None] == keys, odds, 0).max(1) * (odds > 0)
    return same / (1 + sum(dict(sorted(zip(keys.tolist(), same, strict=True))).values()))


def _judged(
    scorer: Scorer, candidate: Candidate, rivals: Candidates, chances: dict[int, float]
) -> Candidate:
    """With its verdict, and the rivals that fit about as well. `chances` are the proposals'."""
    rivals = rivals.best(2 * _RIVALS_SHOWN)
    fits = [verdict.fit_log_odds(scorer, rivals.take([row])) for row in range(len(rivals))]
    # What the proposals leave is shared by score, as far as each rival fits in itself.
    shares = (1 - sum(chances.values())) * shares_of(rivals.scores / 2) * chance_of(np.array(fits))
    own = np.array([chances.get(k, p) for k, p in zip(keys_of(rivals.graphs), shares, strict=True)])
    # One that explains the spectra no better than a wrong structure does is no help.
    is_close = (rivals.scores > candidate.score - _AS_WELL) & (np.array(fits) > _POOR_FIT)
    rows = np.flatnonzero(is_close)[:_RIVALS_SHOWN]
    shown = explain(scorer, rivals.take(rows), own[rows])
    return replace(
        candidate, verdict=verdict.verdict_of(scorer, candidate.probability), rivals=shown
    )
