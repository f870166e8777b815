"""The signals of a salt's organic counter-ion, which are not the compound's."""

from collections.abc import Sequence
from functools import reduce

from rdkit import Chem

from molsleuth.chem.drawing import Drawing
from molsleuth.chem.graph import graphs_of
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.techniques import TECHNIQUES


def without_counter_ions(scorer: Scorer, drawings: Sequence[Drawing]) -> Scorer:
    """The salt that fits best is assigned whole, and the peaks of its counter-ion alone go."""
    salts = [drawing for drawing in drawings if drawing.organic_others]
    if not (salts and scorer.has_nmr):
        return scorer
    parts = ([salt.in_solution().mol, *salt.organic_others] for salt in salts)
    wholes = scorer.score(Candidates.of(graphs_of(reduce(Chem.CombineMols, own) for own in parts)))
    best, evidence = int(wholes.scores.argmax()), scorer.evidence
    size, kept, gone = salts[best].mol.GetNumAtoms(), {}, []
    for name, fit in scorer.explain(wholes.take([best]))[0].items():
        assigned = [a for a in getattr(fit, "assignments", ()) if a.atoms and a.measured]
        theirs = {a.peak for a in assigned} - {a.peak for a in assigned if min(a.atoms) < size}
        if theirs and len(theirs) < len(peaks := getattr(evidence, name)):
            kept[name] = [peak for number, peak in enumerate(peaks) if number not in theirs]
            positions = (TECHNIQUES[name].position_of(peaks[number]) for number in sorted(theirs))
            shifts = ", ".join("/".join(f"{x:g}" for x in position) for position in positions)
            gone.append(f"{TECHNIQUES[name].label} {shifts}")
    if not gone:
        return scorer
    evidence = evidence.replace(f"Taken for the counter-ion: {'; '.join(gone)}.", **kept)
    return Scorer(evidence, scorer.models, scorer.libraries)
