"""Which structure of this formula is it, whether or not anybody has listed it?"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from molsleuth.chem.feasibility import require_feasible
from molsleuth.chem.formula import Formula
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.installed import Libraries, open_indexes
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.predictors import load_predictors
from molsleuth.propose.allowed import checked_formula
from molsleuth.propose.beams import WIDTH
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.propose.seeds import KnownIsomers
from molsleuth.propose.walk import MOST_HEAVY_ATOMS
from molsleuth.score.confidence import probabilities
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.advice import advise
from molsleuth.workflows.hints import hints_for
from molsleuth.workflows.isomers import explore, finalists, written
from molsleuth.workflows.request import Sample, check_method, check_top, evidence_of, versions
from molsleuth.workflows.results import Candidate, Result

MOST_EFFORT = 100
WEIGHED = 30
"""So many of the best share the probability, however few are shown."""


def elucidate(
    sample: Sample = None,
    *,
    library: Libraries = None,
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
    evidence = evidence_of(sample, facts)
    formula = _usable_formula(evidence)
    notes = [*evidence.notes, *_contradictions(evidence, formula)]
    scorer = Scorer(evidence, load_predictors(models))
    indexes = open_indexes(library, scorer.predictors)
    known = KnownIsomers(indexes, formula)
    writer, guide = IrTransformer(models), FingerprintSearch.if_able(evidence, models)
    used, count = versions(scorer, indexes, guide, writer), max(top, WEIGHED)
    if method == "transformer":
        width = round(max(WIDTH, top) * max(effort, 1))
        found, scores, setting = written(evidence, writer, known, formula, width, count)
        notes += _beyond_training(writer, formula)
    else:
        pool = explore(scorer, writer, indexes, known, formula, effort, seed)
        found, scores, setting = finalists(pool, scorer, writer, known, count)
    hints = hints_for(evidence, guide, models, [entry.smiles for _, entry, _ in found], scores)
    if not found:
        notes.append(f"No sound structure of {formula} could be built; check the formula.")
        return Result("elucidate", evidence, (), tuple(notes), used, hints, method)
    chances = probabilities("elucidate" if method == "best" else method, scores, setting)
    fits = known.fits(scorer, [entry for _, entry, _ in found[:top]])
    candidates = tuple(
        Candidate(entry, float(chance), float(score), fit, source)
        for (_, entry, source), chance, score, fit in zip(
            found, chances, scores, fits, strict=False
        )
    )
    notes += advise("elucidate", scorer, candidates, 1 - chances.sum())
    return Result("elucidate", evidence, candidates, tuple(notes), used, hints, method)


def _beyond_training(writer: IrTransformer, formula: Formula) -> list[str]:
    note = f"The transformer learned molecules of up to {writer.largest} heavy atoms only."
    return [note] if formula.heavy_atoms > writer.largest else []


def _usable_formula(evidence: Evidence) -> Formula:
    if not evidence.formula:
        raise InputError("elucidation needs the molecular formula; give it with --formula")
    formula = checked_formula(evidence)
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
