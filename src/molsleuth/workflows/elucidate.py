"""Which structure of this formula is it, whether or not anybody has listed it?"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from molsleuth.chem.feasibility import require_feasible
from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.allowed import between_masses
from molsleuth.library.installed import LibraryChoice
from molsleuth.models.smiles.tokens import ELEMENTS
from molsleuth.propose.beams import WIDTH, write_structures
from molsleuth.propose.library import known_isomers, search
from molsleuth.propose.splice import LARGEST_DONOR
from molsleuth.propose.walk import MOST_HEAVY_ATOMS, walk
from molsleuth.score.candidates import Candidates
from molsleuth.score.confidence import WEIGHED, probabilities
from molsleuth.score.scorer import Scorer
from molsleuth.score.terms import transformer
from molsleuth.workflows.advice import advise
from molsleuth.workflows.explain import explain, versions
from molsleuth.workflows.hints import hints_for
from molsleuth.workflows.request import Sample, check_method, check_top, read_first, scorer_for
from molsleuth.workflows.results import Result

MOST_EFFORT = 100
_KNOWN_ISOMERS, _RELATIVES = 60, 120


def elucidate(
    sample: Sample = None,
    *,
    library: LibraryChoice = None,
    top: int = 10,
    method: Literal["best", "transformer"] = "best",
    effort: float = 1.0,
    seed: int = 0,
    models: str | Path | None = None,
    **facts: Any,
) -> Result:
    """Search the isomers of the sample's formula for those that explain its spectra.

    The time taken is proportional to `effort`, and one `seed` always gives one result. The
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
    formula = usable_formula(evidence)
    notes = [*evidence.notes, *_contradictions(evidence, formula)]
    if method == "transformer":
        isomers = written(scorer, formula, round(max(WIDTH, top) * max(effort, 1))).best(count)
        if formula.heavy_atoms > (largest := scorer.models.transformer.largest):
            notes.append(f"The transformer learned molecules of up to {largest} heavy atoms only.")
    else:
        isomers = best_isomers(scorer, formula, count, effort, seed)
    chances = probabilities("elucidate" if method == "best" else method, scorer, isomers)
    if candidates := explain(scorer, isomers.first(top), chances):
        notes += advise("elucidate", scorer, candidates, 1 - chances.sum())
    else:
        notes.append(f"No sound structure of {formula} could be built; check the formula.")
    hints = hints_for(scorer, isomers)
    result = Result(
        "elucidate", evidence, candidates, tuple(notes), versions(scorer), hints, method
    )
    return result.showing(sample)


def best_isomers(
    scorer: Scorer, formula: Formula, count: int, effort: float = 1.0, seed: int = 0
) -> Candidates:
    model, elements = scorer.models.transformer, {symbol for symbol, _ in formula.counts} - {"H"}
    beams = None
    if scorer.evidence.ir and formula.heavy_atoms <= model.largest and elements <= set(ELEMENTS):
        beams = written(scorer, formula, WIDTH).graphs
    # Larger molecules are more moves away from where the walk starts. With IR alone that is seldom
    # what limits the result, but NMR can tell the answer if only the walk gets there.
    size = min(max(formula.heavy_atoms, 8), 30)
    rounds = max(1, round(effort * size * (max(1, size / 14) if scorer.has_nmr else 1)))
    known, relatives = known_isomers(scorer, formula, _KNOWN_ISOMERS), _relatives(scorer, formula)
    found = walk(scorer, formula, known, rounds, proposed=beams, relatives=relatives, seed=seed)
    found = found.best(count)
    if Formula.parse(scorer.evidence.formula or str(formula)).partners:
        found = Candidates.join([found, scorer.other_forms(found, found.graphs)]).best(count)
    return scorer.score(found, transformer).best(count)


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
        raise InputError("elucidation needs the molecular formula; give it with --formula")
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
