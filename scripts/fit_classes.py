"""Fit the classifier of structures: whether natural, and NPClassifier's pathway and superclass.

python scripts/fit_classes.py DATA_FOLDER
"""

import random
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from held_out import Barred
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, dropout

from molsleuth.chem.graph import graphs_of, join
from molsleuth.chem.structure import parse_smiles, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.models.classes import RADIUS, SCHEME, Classifier
from molsleuth.models.fingerprints import Fingerprint
from molsleuth.models.network import BUNDLED

# Table, its source, and how many of its molecules are taken. What the first table lacks is taken
# for synthetic, so the catalog's sources of metabolites are left out.
SOURCES = [
    ("natural_products", "NPClassifier training set", 10**6),
    ("natural_products", "LOTUS 2D", 8000),
    ("nmr", "nmrshiftdb2_assigned", 10**6),
    ("nmr", "nmrshiftdb2_unassigned", 10**6),
    ("catalog", "wwPDB CCD", 10_000),
    ("catalog", "PubChem", 10_000),
]
BITS, WIDTH, EPOCHS, BATCH, UNSEEN = 8192, 96, 8, 256, 4000
LABELS = ("np_pathway", "np_superclass")


def molecules(folder):
    """Graphs, and for each its row among the natural products, or None."""
    table = pq.read_table(folder / "natural_products.parquet").to_pylist()
    natural, barred, found = {row["skeleton"]: row for row in table}, Barred(folder), {}
    for name, source, most in SOURCES:
        rows = pq.read_table(folder / f"{name}.parquet", filters=[("source", "==", source)])
        texts = list(dict.fromkeys(rows["smiles"].to_pylist()))
        for smiles in random.Random(0).sample(texts, min(most, len(texts))):
            try:
                skeleton = skeleton_of(mol := require_organic(parse_smiles(smiles)))
            except InputError:
                continue
            if skeleton not in barred:
                found[skeleton] = graphs_of([mol]), natural.get(skeleton)
    graphs, rows = zip(*found.values(), strict=True)
    return join(graphs), rows


def train(bits, targets, sizes, examples, rng):
    first = torch.nn.EmbeddingBag(BITS, WIDTH, mode="sum", include_last_offset=True)
    last, bias = torch.nn.Linear(WIDTH, sum(sizes)), torch.zeros(WIDTH, requires_grad=True)
    torch.nn.init.normal_(first.weight, std=0.02)
    optimizer = torch.optim.AdamW([first.weight, bias, *last.parameters()], 4e-3, fused=True)
    order = np.concatenate([rng.permutation(examples) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for chosen in batches:
        on, starts = (torch.tensor(array.astype(np.int64)) for array in bits.take(chosen))
        hidden = first(on, starts, dropout(torch.ones(len(on)), 0.25)) + bias
        natural, *parts = last(dropout(hidden.relu(), 0.1)).split(sizes, 1)
        is_natural, *labels = targets[chosen].T
        loss = binary_cross_entropy_with_logits(natural[:, 0], is_natural.float())
        loss += sum(
            cross_entropy(p, y, ignore_index=-1) for p, y in zip(parts, labels, strict=True)
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    weights, units = first.weight.detach(), first.weight.detach().abs().amax(0) / 63
    arrays = {"bits": (weights / units).round().char(), "bit_units": units, "hidden_bias": bias}
    arrays |= {"out": last.weight.T, "out_bias": last.bias}
    return {name: array.detach().numpy() for name, array in arrays.items()}


def fit(graphs, rows):
    torch.manual_seed(0)
    rng, fingerprint = np.random.default_rng(0), Fingerprint.fit(graphs, SCHEME, RADIUS, BITS)
    labels = [[(row or {}).get(key) for row in rows] for key in LABELS]
    names = [sorted(set(filter(None, own))) for own in labels]
    targets = [[row is not None for row in rows]]
    targets += [
        [n.index(x) if x else -1 for x in own] for n, own in zip(names, labels, strict=True)
    ]
    unseen, examples = np.split(rng.permutation(graphs.size), [UNSEEN])
    stored = train(
        fingerprint(graphs), torch.tensor(targets).T, [1, *map(len, names)], examples, rng
    )
    stored |= {"positions": fingerprint.positions}
    stored |= {"pathways": np.array(names[0]), "superclasses": np.array(names[1])}
    np.savez_compressed((BUNDLED / "classes.npz"), **stored)
    found = list(zip(unseen, Classifier(stored)(graphs.take(unseen)), strict=True))
    print("natural:", np.mean([(own.natural > 0.5) == targets[0][k] for k, own in found]))
    for part, (key, own) in enumerate(zip(LABELS, labels, strict=True), 1):
        right = [max(c[part], key=c[part].get) == own[k] for k, c in found if own[k]]
        print(f"{key}: {np.mean(right):.3f} of {len(right)} unseen structures")


if __name__ == "__main__":
    fit(*molecules(Path(sys.argv[1])))
