"""New molecules to learn from: known ones that have swapped substituents with each other."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from rdkit import Chem, rdBase

_CHAIN_BOND = Chem.MolFromSmarts("*!@*")
_HYDROGEN_SHARE = 0.3
"""Of the cuts. The molecule gains a substituent there, and another loses one."""


def analogues_of(mols: list[Chem.Mol], rng: np.random.Generator) -> Iterator[Chem.Mol]:
    """At most one of each. A substituent moves only to the kind of atom that it was cut from."""
    pieces = defaultdict(list)
    for mol in mols:
        if cut := _cut(mol, rng):
            pieces[cut[0]].append(cut[1:])
    for own in pieces.values():
        for (stem, _), donor in zip(own, rng.permutation(len(own)), strict=True):
            with rdBase.BlockLogs():
                made = Chem.molzip(stem, own[donor][1])
                # Through SMILES, the rings and double bonds are perceived afresh.
                mol = Chem.MolFromSmiles(Chem.MolToSmiles(made, canonical=False))
            if mol:
                yield mol


def _cut(mol: Chem.Mol, rng: np.random.Generator) -> tuple[tuple, Chem.Mol, Chem.Mol] | None:
    """The kind of place that was cut, the larger piece and the smaller."""
    bonds = mol.GetSubstructMatches(_CHAIN_BOND)
    if bonds and rng.random() > _HYDROGEN_SHARE:
        ends = bonds[rng.integers(len(bonds))]
    else:
        bearer = int(rng.integers(mol.GetNumAtoms()))
        if not mol.GetAtomWithIdx(bearer).GetTotalNumHs():
            return None
        ends = bearer, mol.GetNumAtoms()
        mol = Chem.AddHs(mol, onlyOnAtoms=[bearer])
    bond = mol.GetBondBetweenAtoms(*ends)
    if any(mol.GetAtomWithIdx(end).GetFormalCharge() < 0 for end in ends):
        return None
    both = Chem.FragmentOnBonds(mol, [bond.GetIdx()], dummyLabels=[(0, 0)])
    for number in range(mol.GetNumAtoms(), both.GetNumAtoms()):
        both.GetAtomWithIdx(number).SetAtomMapNum(1)
    members: list[tuple[int, ...]] = []
    halves = Chem.GetMolFrags(both, True, False, fragsMolAtomMapping=members)
    larger = int(len(members[1]) > len(members[0]))
    atom = mol.GetAtomWithIdx(ends[0] if ends[0] in members[larger] else ends[1])
    place = atom.GetAtomicNum(), atom.GetIsAromatic(), atom.IsInRing(), atom.GetTotalDegree()
    # An acetal or ester carbon takes other substituents than a plain one.
    others = sum(a.GetAtomicNum() > 6 and a.GetIdx() not in ends for a in atom.GetNeighbors())
    return (*place, others, bond.GetBondType()), halves[larger], halves[1 - larger]
