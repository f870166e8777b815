"""Write the molecules that the IR transformer is pretrained on: known ones, and recombined ones.

    python scripts/recombine.py DATA_FOLDER small_molecules.smi [COUNT]

Known molecules are cut at their chain bonds. A piece is joined only to the kind of atom that it
was cut from, so every new bond is one that real molecules have.
"""

import random
import re
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq
from held_out import Barred
from rdkit import Chem, rdBase

from molsleuth.chem.structure import skeleton_of
from molsleuth.errors import InputError

CHAIN_BOND = Chem.MolFromSmarts("[!+]-&!@[!+,!D1]")
# How often each number of heavy atoms is aimed at.
SIZES = {5: 1, 6: 4, 7: 8} | dict.fromkeys(range(8, 14), 14) | dict.fromkeys(range(14, 25), 0.7)


def known(folder, table, largest):
    rows = pq.read_table(folder / f"{table}.parquet", columns=["skeleton", "smiles"]).to_pylist()
    for skeleton, smiles in {row["skeleton"]: row["smiles"] for row in reversed(rows)}.items():
        letters = len(re.findall("[A-GI-Zcnos]", smiles))
        usable = (
            skeleton not in barred and not re.search("[.*>]", smiles) and 4 < letters <= largest
        )
        if usable and (mol := Chem.MolFromSmiles(smiles)):
            Chem.RemoveStereochemistry(mol)
            yield skeleton, mol


def kind(atom):
    polar = any(
        bond.GetBondTypeAsDouble() == 2 and bond.GetOtherAtom(atom).GetAtomicNum() != 6
        for bond in atom.GetBonds()
    )
    unsaturated = atom.GetTotalDegree() < atom.GetTotalValence()
    return atom.GetAtomicNum(), atom.GetIsAromatic(), unsaturated, polar


def opened(piece):
    """The piece's SMILES from its open end: `*` and the rest."""
    star = next(atom.GetIdx() for atom in piece.GetAtoms() if not atom.GetAtomicNum())
    return Chem.MolToSmiles(piece, rootedAtAtom=star)[1:]


def cut(mol, stems, branches):
    for ends in mol.GetSubstructMatches(CHAIN_BOND):
        bond = mol.GetBondBetweenAtoms(*ends).GetIdx()
        members = []
        both = Chem.FragmentOnBonds(mol, [bond], dummyLabels=[(0, 0)])
        pieces = Chem.GetMolFrags(both, True, False, fragsMolAtomMapping=members)
        for piece, own in zip(pieces, members, strict=True):
            near, far = map(mol.GetAtomWithIdx, ends if ends[0] in own else ends[::-1])
            if near.GetFormalCharge() >= 0 and far.GetFormalCharge() >= 0:
                text, size = opened(piece), len(own) - 1
                stems[size].append((text, kind(near)))
                branches[kind(far), size].append(text)
    # A hydrogen may give way to a branch too.
    bearers = [atom for atom in mol.GetAtoms() if atom.GetTotalNumHs() and not atom.GetNoImplicit()]
    for atom in random.sample(bearers, min(4, len(bearers))):
        grown = Chem.RWMol(mol)
        grown.AddBond(atom.GetIdx(), grown.AddAtom(Chem.Atom(0)), Chem.BondType.SINGLE)
        grown.UpdatePropertyCache(False)
        stems[mol.GetNumAtoms()].append((opened(grown), kind(atom)))


def joined(stem, branch):
    """Ring closure 9 makes the new bond."""
    first_atom = r"^-?(\[.*?\]|Cl|Br|.)"
    return ".".join(re.sub(first_atom, r"\g<1>9", text) for text in (stem, branch))


def recombined(stems, branches):
    while True:
        (size,) = random.choices(list(SIZES), list(SIZES.values()))
        small = min(1 + int(random.expovariate(4.5 / size)), size - 1)
        stem, end = random.choice(stems[size - small])
        # Rare kinds of branch stay as rare as they are among known molecules.
        fitting = branches[end, small]
        if fitting and random.random() < len(fitting) / 100:
            yield joined(stem, random.choice(fitting))


folder, output = Path(sys.argv[1]), Path(sys.argv[2])
count = int(sys.argv[3]) if sys.argv[3:] else 600_000
random.seed(0)
rdBase.DisableLog("rdApp.*")
barred, found = Barred(folder), {}
stems, branches = defaultdict(list), defaultdict(list)
# Molecules that somebody took an IR spectrum of are most like those that users will bring.
for table, largest, share_cut in (("ir", 24, 1), ("nmr", 18, 0.15), ("catalog", 13, 0.05)):
    for skeleton, mol in known(folder, table, largest):
        if skeleton not in found and not Chem.GetFormalCharge(mol):
            found[skeleton] = Chem.MolToSmiles(mol)
            if random.random() < share_cut:
                cut(mol, stems, branches)
print(f"{len(found):,} known molecules", flush=True)
tried = set(found.values())
for text in recombined(stems, branches):
    if len(found) >= count:
        break
    if text not in tried and (mol := Chem.MolFromSmiles(text)):
        smiles = Chem.MolToSmiles(mol)
        with suppress(InputError):
            if smiles not in tried and (skeleton := skeleton_of(mol)) not in barred:
                found.setdefault(skeleton, smiles)
        tried |= {text, smiles}
# The skeleton follows as each molecule's name, for spectre_structures.py.
output.write_text("".join(f"{smiles}\t{skeleton}\n" for skeleton, smiles in found.items()))
