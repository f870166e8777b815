"""How often the IR transformer alone writes the right structure, and for which molecules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import mol_of
from molsleuth.chem.groups import GROUP_NAMES, groups_of
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import Row, curve_of, rows_of
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.progress import in_threads
from molsleuth.propose.beams import WIDTH, write_structures

PAPER_SIZES = range(6, 14)
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2)


class Outcome(NamedTuple):
    sets: list[str]
    rank: float
    nearest: float
    """The best Tanimoto similarity to the answer among the first five."""


def measure(table: Path, split: str | None, models: Path | None) -> list[dict[str, Any]]:
    skipped: Counter[str] = Counter()
    rows = (row for row in rows_of(table, skipped) if not split or row.get("split") == split)
    figures = figures_of(outcomes_of(rows, IrTransformer(models), skipped))
    if not figures:
        raise InputError(f"{table.name} has no IR spectra of molecules that the transformer writes")
    return [*figures, {"set": "left out", "rows": skipped.total()}]


def outcomes_of(
    rows: Iterable[Row],
    model: IrTransformer,
    skipped: Counter[str],
    width: int = WIDTH,
    constrained: bool = True,
) -> Iterator[Outcome]:
    def attempt(row: Row) -> Outcome | str:
        try:
            return _outcome(row, model, width, constrained)
        except InputError as error:
            return str(error)

    for outcome in in_threads(attempt, rows):
        if isinstance(outcome, str):
            skipped[outcome] += 1
        else:
            yield outcome


def _outcome(row: Row, model: IrTransformer, width: int, constrained: bool) -> Outcome:
    mol = parse_smiles(row.get("smiles") or "")
    if not (curve := curve_of(row)) or mol.GetNumAtoms() > model.largest:
        raise InputError("no IR spectrum, or too large")
    ir = IrSpectrum.model_construct(**curve._asdict())
    formula = Formula.parse(rdMolDescriptors.CalcMolFormula(mol))
    graphs, _ = write_structures(model, ir, formula, width, constrained=constrained)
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
