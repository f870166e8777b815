"""Label structures with the 3D shift predictor csp5 (MIT), as extra training rows for ours.

Measured 1H data on natural products is scarce, and csp5 is too slow to search a library with, so
it teaches a faster network instead. It may have seen our test molecules, so it never labels one.

    python scripts/label_with_csp5.py DATA_FOLDER OUTPUT.jsonl --minutes 15 --part 0 --parts 2
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

import csp5
import numba
import numpy as np
import pyarrow.parquet as pq
import torch
from held_out import Barred
from rdkit import Chem, RDLogger
from rdkit.Chem import AllChem, rdFingerprintGenerator

ELEMENTS = {1, 6, 7, 8, 9, 15, 16, 17, 35, 53}
# csp5 puts an acid's proton anywhere from 1 to 12 ppm, so those are left to measurements.
ACID_OXYGEN = Chem.MolFromSmarts("[$([OH][C,S,P]=O)]")
MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2)


@numba.njit(fastmath=True)
def pass_messages(edges, gates, filters, vectors, directions, scalar_out, vector_out):
    width = scalar_out.shape[1]
    for e in range(len(edges)):
        i, j = edges[e]
        gate, weight = gates[j], filters[e]
        for c in range(width):
            scalar_out[i, c] += gate[c] * weight[c]
        keep, keep_weight = gate[width : 2 * width], weight[width : 2 * width]
        push, push_weight = gate[2 * width :], weight[2 * width :]
        for axis in range(3):
            out, vector, along = vector_out[i, axis], vectors[j, axis], directions[e, axis]
            for c in range(width):
                out[c] += vector[c] * keep[c] * keep_weight[c] + along * push[c] * push_weight[c]


def fused_convolution(self, node, equivariant, rbf, envelope, r_ij, edge_index):
    """csp5's message step without its edge-sized temporaries, which take most of its time."""
    gates = self.dense_phi(self.activation(self.dense_s(node))).numpy()
    scalars, vectors = torch.zeros_like(node), torch.zeros_like(equivariant)
    for start in range(0, len(rbf), 128):
        part = slice(start, start + 128)
        filters = self.dense_w(rbf[part]).numpy()
        edges, directions = edge_index[part].numpy(), r_ij[part].numpy()
        pass_messages(
            edges, gates, filters, equivariant.numpy(), directions, scalars.numpy(), vectors.numpy()
        )
    return scalars, vectors


def speed_up_csp5():
    """Swap in the fused step, and check that the shifts stay what they were."""
    probe = [conformer(Chem.MolFromSmiles("COc1cc(C=O)ccc1O"))]
    before = csp5.predict_mols(probe).predictions.shift_ppm.to_numpy()
    module = next(m for name, m in sys.modules.items() if name.endswith("torch_model"))
    module.PaiNNConv.forward = fused_convolution
    torch.linalg.norm = lambda x, dim, keepdim=False: x.square().sum(dim, keepdim).sqrt()
    after = csp5.predict_mols(probe).predictions.shift_ppm.to_numpy()
    np.testing.assert_allclose(after, before, atol=0.01)


def conformer(mol):
    mol = Chem.AddHs(mol)
    options = AllChem.ETKDGv3()
    options.randomSeed, options.maxIterations, options.timeout = 0, 6, 1
    options.useSmallRingTorsions = True
    if (
        AllChem.EmbedMolecule(mol, options) < 0
        or AllChem.MMFFOptimizeMolecule(mol, maxIters=150) < 0
    ):
        return None
    return mol


def choose(folder, part, parts):
    """Yield shuffled molecules that add atom environments, four natural products to one other."""
    barred, done = Barred(folder), set()
    rng = random.Random(0)
    products = pq.read_table(folder / "natural_products.parquet")["smiles"].to_pylist()
    others = pq.read_table(folder / "catalog.parquet")["smiles"].to_pylist()
    pool = products + rng.sample(others, len(products) // 4)
    rng.shuffle(pool)
    seen = Counter()
    for smiles in pool[part::parts]:
        mol = Chem.MolFromSmiles(smiles)
        if "." in smiles or mol is None or not 8 <= mol.GetNumAtoms() <= 44:
            continue
        environments = MORGAN.GetSparseCountFingerprint(mol).GetNonzeroElements()
        if sum(seen[key] < 2 for key in environments) < 0.08 * len(environments):
            continue
        if Chem.GetFormalCharge(mol) or any(
            a.GetAtomicNum() not in ELEMENTS for a in mol.GetAtoms()
        ):
            continue
        # A guessed configuration would teach the shifts of a compound that does not exist.
        if sum(str(s.specified) == "Unspecified" for s in Chem.FindPotentialStereo(mol)) > 2:
            continue
        skeleton = Chem.MolToInchiKey(mol)[:14]
        if skeleton in barred or skeleton in done:
            continue
        done.add(skeleton)
        if embedded := conformer(mol):
            seen.update(environments.keys())
            yield {"smiles": smiles, "skeleton": skeleton, "c13": [], "h1": []}, embedded


def label(rows, mols):
    for nucleus in ("13C", "1H"):
        # csp5 numbers only the molecules that it does not skip, so ours travel as their names.
        names = [str(number) for number in range(len(mols))]
        table = csp5.predict_mols(mols, smiles=names, nucleus=nucleus, batch_size=4).predictions
        numbers = map(int, table.smiles)
        for number, atom, shift in zip(numbers, table.atom_index, table.shift_ppm, strict=True):
            if nucleus == "13C":
                rows[number]["c13"].append({"shift": round(shift, 2), "atom": atom})
            else:
                bearer = mols[number].GetAtomWithIdx(atom).GetNeighbors()[0].GetIdx()
                if (bearer,) not in mols[number].GetSubstructMatches(ACID_OXYGEN):
                    rows[number]["h1"].append({"shift": round(shift, 3), "atom": bearer, "n": 1})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--part", type=int, default=0)
    parser.add_argument("--parts", type=int, default=1)
    args = parser.parse_args()
    RDLogger.DisableLog("rdApp.*")
    torch.set_num_threads(1)
    speed_up_csp5()
    stop, chosen = time.time() + 60 * args.minutes, choose(args.folder, args.part, args.parts)
    with args.output.open("w") as output:
        while time.time() < stop and (
            batch := [x for _, x in zip(range(64), chosen, strict=False)]
        ):
            rows, mols = map(list, zip(*batch, strict=True))
            label(rows, mols)
            output.writelines(json.dumps(row | {"split": "train"}) + "\n" for row in rows)
            output.flush()


if __name__ == "__main__":
    main()
