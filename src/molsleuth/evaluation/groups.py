"""How well functional groups are read from spectra of known structures."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from molsleuth.chem.groups import GROUP_NAMES, groups_of
from molsleuth.evaluation.cases import Case, tried
from molsleuth.evaluation.labelled import required_ir
from molsleuth.models.groups import group_probabilities

FEWEST_MOLECULES = 20
"""A group with fewer is left out of the mean F1."""
_BANDS = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])


def measure(table: Path, split: str | None, models: Path | None) -> list[dict[str, Any]]:
    """Figures for gas, condensed and unknown phases; each counts a molecule's first spectrum."""
    sets: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)
    examples, left_out = tried(table, split, _example, "IR spectra to read functional groups from")
    for name, skeleton, spectrum, groups in examples:
        sets[name].setdefault(skeleton, (spectrum, groups))
    figures = []
    for name, molecules in sorted(sets.items()):
        spectra, present = map(np.array, zip(*molecules.values(), strict=True))
        own = figures_of(group_probabilities(spectra, models), present)
        figures.append({"set": f"groups {name}"} | own)
    return [*figures, left_out]


def _example(case: Case) -> tuple[str, str, np.ndarray, np.ndarray]:
    curve, spectrum, _ = required_ir(case.row)
    name = {"gas": "gas", None: "unknown"}.get(curve.phase, "condensed")
    return name, case.skeleton, spectrum, groups_of(case.mol)


def figures_of(probability: np.ndarray, present: np.ndarray) -> dict[str, Any]:
    """Both are [molecules, GROUP_NAMES]. A group is called when its probability is over a half."""
    called, counts = probability > 0.5, present.sum(0)
    f1 = 2 * (called & present).sum(0) / np.maximum(called.sum(0) + counts, 1)
    common, bands = counts >= FEWEST_MOLECULES, np.digitize(probability, _BANDS)
    return {
        "molecules": len(present),
        "mean F1": round(float(f1[common].mean()), 4) if common.any() else None,
        "groups in mean": int(common.sum()),
        "by group": {
            name: {"F1": round(float(f1[k]), 3), "n": int(counts[k])}
            for k, name in enumerate(GROUP_NAMES)
            if counts[k]
        },
        "calibration": [
            {
                "stated": round(float(probability[bands == band].mean()), 4),
                "found": round(float(present[bands == band].mean()), 4),
                "n": int((bands == band).sum()),
            }
            for band in np.unique(bands)
        ],
    }
