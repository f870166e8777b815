"""Structures labelled by the 3D shift predictor csp5 (MIT), as extra training rows for ours.

Measured 1H data on natural products is scarce, and csp5 is too slow to search a library with, so
it teaches a faster network instead. It may have seen our test molecules, so it never labels one.
"""

import itertools
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import PositiveInt
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdFingerprintGenerator, rdForceFieldHelpers

from molsleuth.evaluation.labelled import Row
from molsleuth.evidence import Frozen
from molsleuth.files import replacing
from molsleuth.parallel import batches, parallel_map
from molsleuth.progress import report
from molsleuth.training.stages.job import Job, Source, molecules_in

_ELEMENTS = {1, 6, 7, 8, 9, 15, 16, 17, 35, 53}
# csp5 puts an acid's proton anywhere from 1 to 12 ppm, so those are left to measurements.
_ACID_OXYGEN = Chem.MolFromSmarts("[$([OH][C,S,P]=O)]")
_PER_PART = 64


class Recipe(Frozen):
    sources: list[Source]
    molecules: PositiveInt


def make(recipe: Recipe, job: Job) -> None:
    pool = [case.row["smiles"] for _, case in molecules_in(recipe.sources, job.held_out)]
    random.Random(0).shuffle(pool)
    chosen = batches(itertools.islice(_instructive(pool), recipe.molecules), _PER_PART)
    parts = [(job.folder / f"{number}.jsonl", texts) for number, texts in enumerate(chosen)]
    missing = [part for part in parts if not part[0].exists()]
    for done, _ in enumerate(parallel_map(_write_part, missing, "processes"), 1):
        report("Labelling with csp5", done, len(missing))
    (job.folder / "csp5_labels.jsonl").write_text("".join(path.read_text() for path, _ in parts))


def _instructive(pool: list[str]) -> Iterator[str]:
    """Those that csp5 knows how to label and that add atom environments to the earlier ones."""
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    seen: Counter[int] = Counter()
    for smiles in pool:
        mol = Chem.MolFromSmiles(smiles)
        environments = list(morgan.GetSparseCountFingerprint(mol).GetNonzeroElements())
        if (
            sum(seen[key] < 2 for key in environments) >= 0.08 * len(environments)
            and not Chem.GetFormalCharge(mol)
            and all(atom.GetAtomicNum() in _ELEMENTS for atom in mol.GetAtoms())
            # A guessed configuration would teach the shifts of a compound that does not exist.
            and sum(str(s.specified) == "Unspecified" for s in Chem.FindPotentialStereo(mol)) <= 2
        ):
            seen.update(environments)
            yield smiles


def _write_part(part: tuple[Path, list[str]]) -> None:
    path, texts = part
    with rdBase.BlockLogs():
        rows = _labelled({smiles: mol for smiles in texts if (mol := _conformer(smiles))})
    with replacing(path) as file:
        file.writelines(f"{json.dumps(row)}\n".encode() for row in rows)


def _conformer(smiles: str) -> Chem.Mol | None:
    mol, options = Chem.AddHs(Chem.MolFromSmiles(smiles)), rdDistGeom.ETKDGv3()
    options.randomSeed, options.maxIterations, options.timeout = 0, 6, 1
    options.useSmallRingTorsions = True
    if rdDistGeom.EmbedMolecule(mol, options) < 0:
        return None
    return mol if rdForceFieldHelpers.MMFFOptimizeMolecule(mol, maxIters=150) >= 0 else None


def _labelled(mols: dict[str, Chem.Mol]) -> list[Row]:
    import csp5

    rows: dict[str, Row] = {s: {"smiles": s, "c13": [], "h1": [], "split": "train"} for s in mols}
    for nucleus in ("13C", "1H") if mols else ():
        found = csp5.predict_mols(
            list(mols.values()), smiles=list(mols), nucleus=nucleus, batch_size=4
        ).predictions
        for smiles, atom, shift in zip(
            found.smiles, found.atom_index, found.shift_ppm, strict=True
        ):
            if nucleus == "13C":
                rows[smiles]["c13"].append({"shift": round(shift, 2), "atom": atom})
                continue
            bearer = mols[smiles].GetAtomWithIdx(atom).GetNeighbors()[0].GetIdx()
            if (bearer,) not in mols[smiles].GetSubstructMatches(_ACID_OXYGEN):
                rows[smiles]["h1"].append({"shift": round(shift, 3), "atom": bearer, "n": 1})
    return list(rows.values())
