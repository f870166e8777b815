"""Which structure of this formula is it, whether or not anybody has listed it?"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from molsleuth.chem.feasibility import require_feasible
from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, join
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.allowed import between_masses, disagreement
from molsleuth.library.installed import LibraryChoice
from molsleuth.library.lookup import Structure, look_up
from molsleuth.models.smiles.tokens import ELEMENTS
from molsleuth.propose.beams import WIDTH, write_structures
from molsleuth.propose.bonds.proposer import BondProposer
from molsleuth.propose.formulas import Composition, compositions
from molsleuth.propose.library import known_isomers, search
from molsleuth.propose.splice import LARGEST_DONOR
from molsleuth.propose.steering import Steering
from molsleuth.propose.walk import MOST_HEAVY_ATOMS, walk
from molsleuth.score.candidates import Candidates
from molsleuth.score.certainty import bonds_of_best
from molsleuth.score.confidence import WEIGHED, probabilities
from molsleuth.score.scorer import Scorer
from molsleuth.score.terms import plausibility, transformer
from molsleuth.workflows.advice import advise
from molsleuth.workflows.explain import explain, versions
from molsleuth.workflows.hints import hints_for
from molsleuth.workflows.request import Sample, check_method, check_top, read_first, scorer_for
from molsleuth.workflows.results import Result

MOST_EFFORT = 100
Texts = Any
"""One text, or several."""
_KNOWN_ISOMERS, _RELATIVES = 60, 120
# Chosen on the validation sets. The rounds with no gain that end a search, for each heavy atom.
_PATIENCE = 0.5
# Of the formulas that a mass allows: how many get a first try and how many a search, and how far
# behind the best, in nats, one is dropped before that try and after it.
_TRIED, _SEARCHED, _UNLIKELY, _HOPELESS = 6, 3, 8.0, 10.0


def elucidate(
    sample: Sample = None,
    *,
    library: LibraryChoice = None,
    top: int = 10,
    method: Literal["best", "transformer"] = "best",
    effort: float = 1.0,
    seed: int = 0,
    require: Texts = (),
    forbid: Texts = (),
    start_from: Texts = (),
    models: str | Path | None = None,
    **facts: Any,
) -> Result:
    """Search the structures of the sample's formula, or accurate m/z, for those that fit it.

    The time taken grows with `effort`, and one `seed` always gives one result. `require` and
    `forbid` are fragments in SMARTS, and `start_from` relatives as `verify` takes structures. The
    `method` "transformer" gives what the IR transformer writes, unscored. The other arguments are
    those of `identify`.
    """
    check_top(top)
    check_method(method, "best", "transformer")
    if not 0 < effort <= MOST_EFFORT or seed < 0:
        raise InputError(f"give an effort above 0 and up to {MOST_EFFORT}, and a seed of 0 or more")
    sample, facts = read_first(sample, facts)
    scorer = scorer_for(sample, facts, library, models)
    evidence, count = scorer.evidence, max(top, WEIGHED)
    steering, notes = _steering(scorer, require, forbid, start_from), [*evidence.notes]
    if evidence.mz and not evidence.formula and method == "best":
        isomers, on_formulas = best_of_mass(scorer, count, effort, seed, steering)
        notes.append(on_formulas)
    else:
        formula = usable_formula(evidence)
        notes += _contradictions(evidence, formula)
        if not steering.allows(formula):
            raise InputError(f"a required fragment has atoms that {formula} lacks; check both")
        if method == "transformer":
            isomers = written(scorer, formula, round(max(WIDTH, top) * max(effort, 1)))
            isomers = isomers.take(np.flatnonzero(steering.breaches(isomers.graphs) == 0)).best(
                count
            )
            if formula.heavy_atoms > (largest := scorer.models.transformer.largest):
                notes.append(
                    f"The transformer learned molecules of up to {largest} heavy atoms only."
                )
        else:
            isomers = best_isomers(scorer, formula, count, effort, seed, steering)
    chances = probabilities("elucidate" if method == "best" else method, scorer, isomers)
    if candidates := explain(scorer, isomers.first(top), chances):
        notes += advise("elucidate", scorer, candidates, 1 - chances.sum())
    elif steering.has_rules:
        notes.append("No structure that keeps to the fragments was found; check or loosen them.")
    else:
        of_what = evidence.formula or "this mass"
        notes.append(f"No sound structure of {of_what} could be built; check the formula.")
    found = evidence, candidates, tuple(notes), versions(scorer), hints_for(scorer, isomers)
    bonds = bonds_of_best(scorer, isomers, chances)
    return Result("elucidate", *found, method, bonds=bonds).showing(sample)


def _steering(scorer: Scorer, require: Texts, forbid: Texts, start_from: Texts) -> Steering:
    required, forbidden, relatives = (
        [given] if isinstance(given, Structure) else given or ()
        for given in (require, forbid, start_from)
    )
    proposals = [found for one in relatives for found in look_up(one, scorer.libraries.each)]
    return Steering.of(required, forbidden, [proposal.drawing.mol for proposal in proposals])


def best_isomers(
    scorer: Scorer,
    formula: Formula,
    count: int,
    effort: float = 1.0,
    seed: int = 0,
    steering: Steering | None = None,
) -> Candidates:
    model, elements = scorer.models.transformer, {symbol for symbol, _ in formula.counts} - {"H"}
    beams, evidence = None, scorer.evidence
    if evidence.ir and formula.heavy_atoms <= model.largest and elements <= set(ELEMENTS):
        beams = written(scorer, formula, WIDTH).graphs
    # Larger molecules are more moves away from where the walk starts. With IR alone that is seldom
    # what limits the result, but NMR can tell the answer if only the walk gets there.
    size = min(max(formula.heavy_atoms, 8), 30)
    rounds = max(1, round(effort * size * (max(1, size / 14) if scorer.has_nmr else 1)))
    bonds = BondProposer.if_able(scorer, formula, seed)
    found = walk(
        scorer,
        formula,
        known_isomers(scorer, formula, _KNOWN_ISOMERS),
        rounds,
        proposed=beams,
        relatives=_relatives(scorer, formula),
        bonds=bonds,
        steering=steering,
        patience=_PATIENCE * effort * size if bonds else np.inf,
        seed=seed,
    )
    found = found.take(np.flatnonzero(found.terms.get("steering", np.zeros(len(found))) == 0))
    found = found.best(count)
    if Formula.parse(evidence.formula or str(formula)).partners:
        found = Candidates.join([found, scorer.other_forms(found, found.graphs)]).best(count)
    return scorer.score(found, transformer).best(count)


def best_of_mass(
    scorer: Scorer, count: int, effort: float, seed: int, steering: Steering
) -> tuple[Candidates, str]:
    """The best structures of all the formulas that the m/z allows, and a note on those formulas."""
    evidence = scorer.evidence
    allowed = [
        one
        for one in compositions(evidence, MOST_HEAVY_ATOMS)
        if steering.allows(one.formula) and not disagreement(one.formula, evidence)
    ]
    if not allowed:
        raise InputError(
            f"no formula of up to {MOST_HEAVY_ATOMS} heavy atoms has an ion at m/z "
            f"{evidence.mz:.10g}; check it and the adduct, or give --formula"
        )
    likely = [one for one in allowed if one.log_odds > allowed[0].log_odds - _UNLIKELY]
    likely = likely[: max(1, round(_TRIED * effort**0.5))]
    promise = np.array([one.log_odds for one in likely])
    if len(likely) > 1:
        promise += [_first_try(scorer, one.formula, seed) for one in likely]
    chosen = [
        k for k in np.argsort(-promise)[:_SEARCHED] if promise[k] >= promise.max() - _HOPELESS
    ]
    searched, parts = [likely[k] for k in chosen], []
    for one in searched:
        found = best_isomers(scorer, one.formula, count, effort, seed, steering)
        parts.append(found.with_terms(formula=np.full(len(found), one.log_odds)))
    passed_over = [one for one in likely if one not in searched]
    note = f"Formulas searched for m/z {evidence.mz:.10g}: {_listed(searched)}."
    note += f" These fit the spectra less well: {_listed(passed_over)}." * bool(passed_over)
    return Candidates.join(parts).best(count), note


def _first_try(scorer: Scorer, formula: Formula, seed: int) -> float:
    """The best score among a few structures, which tells whether a formula is worth a search."""
    starts = known_isomers(scorer, formula, _KNOWN_ISOMERS)
    if bonds := BondProposer.if_able(scorer, formula, seed):
        found = scorer.score(starts, plausibility)
        for _ in range(2):
            drawn = scorer.score(Candidates.of(join(bonds(found))), plausibility)
            found = Candidates.join([found, drawn])
    else:
        found = walk(scorer, formula, starts, 2, relatives=_relatives(scorer, formula), seed=seed)
    return found.scores.max(initial=-1e9)


def _listed(options: Sequence[Composition]) -> str:
    return ", ".join(f"{one.formula} ({one.error_ppm:+.1f} ppm)" for one in options)


def written(scorer: Scorer, formula: Formula, width: int) -> Candidates:
    if not scorer.evidence.ir:
        raise InputError("the transformer needs a whole IR spectrum; give one with --ir")
    return write_structures(scorer.models.transformer, scorer.evidence.ir, formula, width)


def _relatives(scorer: Scorer, formula: Formula) -> Graphs:
    """Molecules of about this size or smaller with similar spectra, the most similar first."""
    near = between_masses(scorer.libraries, 0.5 * formula.exact_mass, formula.exact_mass + 30)
    graphs = search(scorer, near, _RELATIVES).graphs
    graphs = graphs.take(np.flatnonzero(np.diff(graphs.starts) <= LARGEST_DONOR))
    return graphs.take(np.argsort(-scorer.draft(graphs))[:_RELATIVES])


def usable_formula(evidence: Evidence) -> Formula:
    if not evidence.formula:
        raise InputError(
            "elucidation needs the molecular formula; give it with --formula, or an accurate --mz"
        )
    formula = Formula.parse(evidence.formula).plain
    if formula.heavy_atoms > MOST_HEAVY_ATOMS:
        raise InputError(
            f"{formula} has {formula.heavy_atoms} heavy atoms, and past {MOST_HEAVY_ATOMS} there "
            "are too many isomers to search; use identify or verify"
        )
    require_feasible(formula)
    return formula


def _contradictions(evidence: Evidence, formula: Formula) -> Iterator[str]:
    """A little too much is an impurity, and gets a note; far too much is the wrong formula."""
    signals, carbons = len({peak.shift for peak in evidence.c13}), formula["C"]
    counts = [
        # Fluorine and phosphorus split lines, and lists do not always say so.
        (signals, carbons, "13C signals", "carbons", 3 if formula["F"] or formula["P"] else 1.3),
        (len({(p.c, p.h) for p in evidence.hsqc}), formula["H"], "HSQC peaks", "hydrogens", 2),
        (
            round(sum(p.n or 0 for p in evidence.h1)),
            formula["H"],
            "protons by integral",
            "hydrogens",
            np.inf,
        ),
    ]
    for seen, present, what, atoms, tolerated in counts:
        if seen > present:
            message = f"{formula} has only {present} {atoms}, but there are {seen} {what}"
            if seen > max(present + 1, tolerated * present) and np.isfinite(tolerated):
                raise InputError(
                    f"{message}; check the formula, or remove what is not the compound"
                )
            yield f"{message}. Check the formula; the surplus was taken for impurities."
