"""The inputs of speed.py: bundled molecules at random, and their predicted spectra with noise.

python benchmarks/speed_inputs.py FOLDER SEED
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import molsleuth
from molsleuth.library.installed import open_libraries

HEAVY_ATOMS = {"small": 10, "medium": 22, "large": 45}
LIBRARY_SIZES = (1_000, 20_000)
CURVE_POINTS = 100_000
TRAINING_MOLECULES = 400


def sample_of(row, rng):
    predicted = molsleuth.predict(row["smiles"], phase="gas")

    def noisy(ppm, spread):
        return round(ppm + rng.normal(0, spread), 2)

    carbons = {ppm: noisy(ppm, 1.0) for ppm in dict.fromkeys(c["shift"] for c in predicted.c13)}
    protons = {ppm: noisy(ppm, 0.08) for ppm in dict.fromkeys(h["shift"] for h in predicted.h1)}
    pairs = dict.fromkeys((peak["c"], peak["h"], peak["sign"]) for peak in predicted.hsqc)
    curve = np.array(predicted.ir["absorbance"])
    return row | {
        "c13": [*carbons.values()],
        "hsqc": [{"c": carbons[c], "h": protons[h], "sign": sign} for c, h, sign in pairs],
        "ir": predicted.ir | {"absorbance": (curve + rng.normal(0, 0.01, len(curve))).tolist()},
    }


def heavy_atoms(row):
    """Of a neutral molecule of C, H, N and O; 0 for any other."""
    counts = dict(re.findall(r"([A-Z][a-z]?|[+-])(\d*)", row["formula"]))
    is_plain = counts.pop("H", None) and counts.keys() <= {"C", "N", "O"}
    return sum(int(count or 1) for count in counts.values()) if is_plain else 0


def write(folder, rng):
    (bundled,) = open_libraries("bundled")
    table = pq.read_table(bundled.path, columns=["smiles", "formula", "nominal_mass"])
    rows = table.take(rng.choice(len(table), max(LIBRARY_SIZES), replace=False)).to_pylist()
    samples = {
        size: sample_of(next(row for row in rows if heavy_atoms(row) == atoms), rng)
        for size, atoms in HEAVY_ATOMS.items()
    }
    (folder / "samples.json").write_text(json.dumps(samples))
    for size in LIBRARY_SIZES:
        (folder / f"{size}.smi").write_text("\n".join(row["smiles"] for row in rows[:size]))

    ir, x = samples["large"]["ir"], np.linspace(450, 3790, CURVE_POINTS)
    curve = np.column_stack([x, 100 * 10 ** -np.interp(x, ir["wavenumber"], ir["absorbance"])])
    np.savetxt(folder / "curve.csv", curve, "%.4f", ",", header="cm-1,%T", comments="")

    taught = [row for row in rows if 10 <= heavy_atoms(row) <= 40][:TRAINING_MOLECULES]
    labels = [
        json.dumps({"smiles": row["smiles"], "c13": molsleuth.predict(row["smiles"]).c13})
        for row in taught
    ]
    (folder / "shifts.jsonl").write_text("\n".join(labels))


if __name__ == "__main__":
    write(Path(sys.argv[1]), np.random.default_rng(int(sys.argv[2])))
