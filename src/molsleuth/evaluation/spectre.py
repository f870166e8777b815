"""SPECTRE alone on measured peak lists, for each of the seven inputs."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import Descriptors

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import rows_of
from molsleuth.evaluation.peak_lists import listed_peaks
from molsleuth.evaluation.retrieval import retrieval_figures
from molsleuth.models.spectre import COMBINATIONS, KIND, MASS, TECHNIQUES, load_spectre
from molsleuth.progress import in_threads


def measure(table: Path, split: str | None, models: Path | None) -> list[dict[str, Any]]:
    """The table's molecules are the pool, and each list is given with its rounded mass."""
    skipped: Counter[str] = Counter()
    places: dict[str, int] = {}
    mols: list[Chem.Mol] = []
    cases = []
    for row in rows_of(table, skipped):
        if split and row.get("split") != split:
            continue
        try:
            mol = require_organic(parse_smiles(row.get("smiles") or ""))
            answer = places.setdefault(row.get("skeleton") or skeleton_of(mol), len(places))
        except InputError as error:
            skipped[str(error)] += 1
            continue
        mols += [mol] * (answer == len(mols))
        cases.append((answer, listed_peaks(row), round(Descriptors.MolWt(mol))))
    spectre, figures = load_spectre(models), []
    pool = spectre.fingerprint(graphs_of(mols))
    for names in COMBINATIONS:
        kinds = [TECHNIQUES[name] for name in names]
        able = [case for case in cases if np.isin(kinds, case[1][:, KIND]).all()]
        lists = (
            np.vstack([peaks[np.isin(peaks[:, KIND], kinds)], [MASS, mass, 0, 0]], dtype=np.float32)
            for _, peaks, mass in able
        )
        if able:
            predicted = np.array([one.bits for one in in_threads(spectre.infer, lists)])
            own = retrieval_figures(predicted, np.array([case[0] for case in able]), pool)
            about = {"set": "+".join(names), "n": len(able), "pool": len(mols)}
            figures.append(about | {name: round(value, 4) for name, value in own.items()})
    if not figures:
        raise InputError(f"{table.name} has no NMR peak lists with structures")
    return [*figures, {"set": "left out", "rows": skipped.total()}]
