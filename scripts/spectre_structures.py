"""Write the structures whose peak lists are simulated to train SPECTRE.

python scripts/spectre_structures.py DATA_FOLDER spectre_structures.smi
"""

import random
import re
import sys
from pathlib import Path

import pyarrow.parquet as pq
from held_out import Barred

folder, output = Path(sys.argv[1]), Path(sys.argv[2])
random.seed(0)
barred, chosen, seen = Barred(folder), {}, set()
for table, share, largest in (("nmr", 1, 60), ("natural_products", 1, 60), ("catalog", 0.8, 36)):
    for row in pq.read_table(
        folder / f"{table}.parquet", columns=["skeleton", "smiles"]
    ).to_pylist():
        skeleton, smiles = row["skeleton"], row["smiles"]
        if skeleton in seen or skeleton in barred:
            continue
        seen.add(skeleton)
        size = len(re.findall("[A-GI-Zcnos]", smiles))
        # Databases enumerate lipids by the ten thousand, and NMR hardly tells them apart.
        is_lipid = table != "nmr" and size > 30 and re.search(r"C{9}|(C[/\\]C=C[/\\]){3}", smiles)
        if size <= largest and random.random() < (0.05 if is_lipid else share):
            chosen[skeleton] = smiles
    print(f"{len(chosen):,} with {table}")
# Small molecules are short lists, and so cheap to learn from.
small = [line.split() for line in (folder / "small_molecules.smi").read_text().splitlines()]
chosen = {skeleton: smiles for smiles, skeleton in random.sample(small, 90_000)} | chosen
output.write_text("".join(f"{smiles}\t{skeleton}\n" for skeleton, smiles in chosen.items()))
