"""How often the IR transformer alone writes the right structure, and for which molecules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import mol_of
from molsleuth.chem.groups import GROUP_NAMES, groups_of
from molsleuth.chem.structure import skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case, tried, usable
from molsleuth.evaluation.labelled import Row, required_ir
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.propose.beams import WIDTH, write_structures

PAPER_SIZES = range(6, 14)
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2)


class Outcome(NamedTuple):
    sets: list[str]
    rank: float
    nearest: float
    """The best Tanimoto similarity to the answer among the first five."""


def measure(table: Path, split: str | None, models: Path | None) -> list[dict[str, Any]]:
    use = partial(_outcome, IrTransformer(models), WIDTH, True)
    outcomes, left_out = tried(
        table, split, use, "IR spectra of molecules that the model can write"
    )
    return [*figures_of(outcomes), left_out]


def outcomes_of(
    rows: Iterable[Row],
    model: IrTransformer,
    skipped: Counter[str],
    width: int = WIDTH,
    constrained: bool = True,
) -> Iterator[Outcome]:
    return usable(rows, partial(_outcome, model, width, constrained), skipped, threads=True)


def _outcome(model: IrTransformer, width: int, constrained: bool, case: Case) -> Outcome:
    mol, curve = case.mol, required_ir(case.row)[0]
    if mol.GetNumAtoms() > model.largest:
        raise InputError(f"over {model.largest} heavy atoms")
    ir = IrSpectrum.model_construct(**curve._asdict())
    formula = Formula.parse(rdMolDescriptors.CalcMolFormula(mol))
    graphs = write_structures(model, ir, formula, width, constrained=constrained).graphs
    written: dict[str, Chem.Mol] = {}
    for number in range(graphs.size):
        if len(written) < 10:
            written.setdefault(skeleton_of(one := mol_of(graphs, number)), one)
    answer, size = skeleton_of(mol), mol.GetNumAtoms()
    rank = list(written).index(answer) + 1 if answer in written else np.inf
    prints = [_MORGAN.GetFingerprint(one) for one in (mol, *list(written.values())[:5])]
    nearest = max(DataStructs.BulkTanimotoSimilarity(prints[0], prints[1:]), default=0.0)
    phase = {"gas": "gas", None: "unknown phase"}.get(curve.phase, "condensed")
    sets = ["all", phase, *([f"{phase}, 6 to 13 heavy atoms"] if size in PAPER_SIZES else [])]
    sets += [f"heavy atoms: {size:2}"]
    sets += [f"group: {name}" for name, has in zip(GROUP_NAMES, groups_of(mol), strict=True) if has]
    return Outcome(sets, rank, nearest)


def figures_of(outcomes: Iterable[Outcome]) -> list[dict[str, Any]]:
    """One for each set of molecules. Misses are answers that are not among the first five."""
    sets = defaultdict(list)
    for outcome in outcomes:
        for name in outcome.sets:
            sets[name].append(outcome[1:])
    figures = []
    for name in sorted(sets, key=lambda name: (":" in name, name)):
        ranks, nearest = np.array(sets[name]).T
        own: dict[str, Any] = {"set": name, "n": len(ranks)}
        own |= {f"top-{k}": round(float(np.mean(ranks <= k)), 4) for k in (1, 5, 10)}
        if len(missed := nearest[ranks > 5]):
            own["median Tanimoto of misses"] = round(float(np.median(missed)), 3)
        if name == "all":
            own["misses by tenth of Tanimoto"] = np.histogram(missed, 10, (0, 1))[0].tolist()
        figures.append(own)
    return figures
