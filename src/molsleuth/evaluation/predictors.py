"""The errors of the shift and IR predictors on spectra of known structures."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles, require_organic
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import Row, ir_of, rows_of
from molsleuth.models.predictors import load_predictors
from molsleuth.score.infrared import unit
from molsleuth.workflows.predict import Prediction, predict


def measure(table: Path, split: str | None, models: Path | None) -> list[dict[str, Any]]:
    """For each source of shifts and each IR phase, the mean of each measure and its count."""
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    skipped: Counter[str] = Counter()
    predictors = load_predictors(models)
    for row in rows_of(table, skipped):
        if split and row.get("split") != split:
            continue
        try:
            graphs = graphs_of(
                [require_organic(parse_smiles(row.get("smiles") or ""))], geometry=True
            )
        except InputError as error:
            skipped[str(error)] += 1
            continue
        peaks = [*(row.get("c13") or ()), *(row.get("h1") or ())]
        if any(isinstance(peak, dict) and peak.get("atom") is not None for peak in peaks):
            for name, errors in _shift_errors(row, predict(row["smiles"], models=models)).items():
                values[row.get("source") or table.stem][name] += errors
        if ir := ir_of(row):
            known = np.isfinite(ir[0])
            predicted = unit(predictors.ir_spectra(graphs)[0, ir[1]][:, known])
            phase = row.get("phase") or row.get("ir", {}).get("phase") or "unknown"
            values[f"IR {phase}"]["correlation"].append((predicted @ unit(ir[0][known])).max())
    if not values:
        raise InputError(
            f"{table.name} has no assigned shifts and no IR spectra to measure against"
        )
    figures = [
        {"set": name}
        | {key: round(float(np.mean(own)), 3) for key, own in measures.items() if own}
        | {f"{key} n": len(own) for key, own in measures.items() if own}
        for name, measures in sorted(values.items())
    ]
    return [*figures, {"set": "left out", "rows": skipped.total()}]


def _shift_errors(row: Row, prediction: Prediction) -> dict[str, list[float]]:
    """Atom by atom, as assigned. The two protons of a CH2 are compared in order of shift."""
    carbons = {peak["atom"]: peak["shift"] for peak in prediction.c13}
    ours: dict[int | None, list[float]] = defaultdict(list)
    theirs: dict[int | None, list[float]] = defaultdict(list)
    for peaks, by_atom in ((prediction.h1, ours), (row.get("h1") or (), theirs)):
        for peak in peaks:
            by_atom[peak.get("atom")].append(peak["shift"])
    protons = []
    for atom in ours.keys() & theirs.keys():
        measured = sorted(set(theirs[atom]))
        predicted = sorted(ours[atom]) if len(ours[atom]) == len(measured) else np.mean(ours[atom])
        protons += np.abs(np.subtract(measured, predicted)).tolist()
    assigned = [peak for peak in row.get("c13") or () if peak.get("atom") in carbons]
    return {"13C MAE": [abs(p["shift"] - carbons[p["atom"]]) for p in assigned], "1H MAE": protons}
