"""What a chemist should know about a ranking before believing it."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.models import sites as site
from molsleuth.models.ir_grid import CENTRES_CM, MEDIA
from molsleuth.score.explain import NmrFit, as_absorbance
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.results import Candidate

NAMES: dict[TechniqueName, str] = {"c13": "13C", "h1": "1H", "hsqc": "HSQC", "ir": "IR"}
_CLOSE_ODDS = 4
_DECISIVE_SCORE = 3.0


def advise(task: str, scorer: Scorer, candidates: Sequence[Candidate], absent: float) -> list[str]:
    notes = []
    best = max(candidates, key=lambda candidate: candidate.probability)
    rest = [c for c in candidates if c.entry.skeleton != best.entry.skeleton]
    second = max(rest, key=lambda candidate: candidate.probability, default=None)
    if absent > 0.5 and task == "identify":
        notes.append(
            f"The compound is probably not in the library ({min(absent, 0.99):.0%}); "
            "read the candidates as its nearest relatives."
        )
    elif absent > 0.5 and task == "elucidate":
        notes.append(
            f"The answer was probably not found ({min(absent, 0.99):.0%}); read the candidates as "
            "relatives. More effort or another spectrum may help."
        )
    elif second and second.probability * _CLOSE_ODDS > best.probability > 0.1:
        pair = f"Candidates {candidates.index(best) + 1} and {candidates.index(second) + 1}"
        notes.append(
            f"{pair} cannot be told apart by these data. {_next_step(scorer, best, second)}"
        )
    notes += _signal_notes(best) if absent <= 0.5 or task == "verify" else []
    if Chem.FindPotentialStereo(parse_smiles(best.smiles)):
        notes.append(
            "Stereochemistry is not determined: each candidate stands for all its stereoisomers."
        )
    return notes


def _signal_notes(best: Candidate) -> list[str]:
    notes = []
    for technique, fit in best.fits.items():
        if not isinstance(fit, NmrFit):
            continue
        strays = [a.measured for a in fit.assignments if a.status == "stray" and a.measured]
        if strays:
            listed = ", ".join("/".join(f"{x:g}" for x in peak) for peak in strays[:8])
            notes.append(
                f"{NAMES[technique]} peaks that the best candidate leaves over: {listed}"
                f"{' and more' * (len(strays) > 8)}. They may be an impurity or a second compound."
            )
    return notes


def _next_step(scorer: Scorer, best: Candidate, second: Candidate) -> str:
    """Suppose that the first is right, simulate each spectrum not yet given, and score both."""
    if best.formula != second.formula:
        return "A high-resolution mass would separate them."
    graphs = graphs_of([parse_smiles(best.smiles), parse_smiles(second.smiles)])
    rows = scorer.predictors.sites(graphs.take(np.array([0]))).rows
    carbons = rows[rows[:, site.IS_CARBON] == 1]
    protons = [
        (row[site.C] * site.C_UNIT, row[site.LOW_H + k % 2] * site.H_UNIT, row)
        for row in carbons
        for k in range(row[site.HYDROGENS])
    ]
    root = scorer.predictors.ir_spectra(graphs)[0, MEDIA.index("atr")]
    simulated = {
        "c13": (carbons[:, site.C] * site.C_UNIT).tolist(),
        "h1": [{"shift": h, "n": int(row[site.COUNT])} for _, h, row in protons],
        "hsqc": [
            {"c": c, "h": h, "sign": -1 if r[site.HYDROGENS] == 2 else 1} for c, h, r in protons
        ],
        "ir": {"wavenumber": CENTRES_CM, "absorbance": as_absorbance(root), "phase": "atr"},
    }
    gaps = {}
    for technique in NAMES:
        if technique not in scorer.evidence.techniques and simulated[technique]:
            trial = Scorer(
                Evidence.from_query({technique: simulated[technique]}), scorer.predictors
            )
            scores = trial.scores(trial.tallies(trial.predict(graphs)))
            # A real spectrum never matches its prediction as a simulated one does, IR least of all.
            gaps[technique] = (scores[0] - scores[1]) * (0.1 if technique == "ir" else 0.6)
    if gaps and max(gaps.values()) >= _DECISIVE_SCORE:
        return f"{NAMES[max(gaps, key=lambda t: gaps[t])]} would separate them best."
    return "Their predicted spectra are all alike; HMBC, NOE or a reference sample is needed."
