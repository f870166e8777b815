"""The molecules that the IR transformer is pretrained on: known ones, and recombined ones.

Known molecules are cut at their chain bonds. A piece is joined only to the kind of atom that it
was cut from, so every new bond is one that real molecules have.
"""

import random
import re
from collections import defaultdict
from contextlib import suppress

from pydantic import PositiveInt
from rdkit import Chem

from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evidence import Frozen
from molsleuth.progress import report
from molsleuth.training.recipe import Share
from molsleuth.training.stages.job import Job, Source, molecules_in

_CHAIN_BOND = Chem.MolFromSmarts("[!+]-&!@[!+,!D1]")
_SIZES = {5: 1, 6: 4, 7: 8} | dict.fromkeys(range(8, 14), 14) | dict.fromkeys(range(14, 25), 0.7)
"""How often each number of heavy atoms is aimed at: mostly the IR paper's 6 to 13."""
_PATIENCE = 10_000
"""So many draws with nothing new mean that the pieces are used up."""
Kind = tuple[int, bool, bool, bool]


class Known(Source):
    share_cut: Share = 1


class Recipe(Frozen):
    sources: list[Known]
    molecules: PositiveInt


def make(recipe: Recipe, job: Job) -> None:
    rng = random.Random(0)
    pieces, found = _Pieces(rng), {}
    for source, (_, mol, skeleton) in molecules_in(recipe.sources, job.held_out):
        if not Chem.GetFormalCharge(mol):
            Chem.RemoveStereochemistry(mol)
            found[skeleton] = Chem.MolToSmiles(mol)
            if rng.random() < source.share_cut:
                pieces.cut(mol)
    known, tried, misses = len(found), {""}, 0
    while len(found) < recipe.molecules and (misses := misses + 1) < _PATIENCE:
        if (text := pieces.draw()) in tried:
            continue
        tried.add(text)
        with suppress(InputError):
            skeleton = skeleton_of(mol := parse_smiles(text))
            if skeleton not in found and job.held_out.split(skeleton) == "train":
                found[skeleton], misses = Chem.MolToSmiles(mol), 0
                report("Recombining", len(found), recipe.molecules)
    job.say(f"{known:,} known molecules and {len(found) - known:,} recombined ones")
    (job.folder / "small_molecules.smi").write_text("\n".join(found.values()))


class _Pieces:
    """SMILES that start at their open end."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.stems: dict[int, list[tuple[str, Kind]]] = defaultdict(list)
        """By size, each with the kind of its open atom."""
        self.branches: dict[tuple[Kind, int], list[str]] = defaultdict(list)
        """By the kind of atom that they were cut from, and size."""

    def cut(self, mol: Chem.Mol) -> None:
        for ends in mol.GetSubstructMatches(_CHAIN_BOND):
            bond = mol.GetBondBetweenAtoms(*ends).GetIdx()
            members: list[tuple[int, ...]] = []
            both = Chem.FragmentOnBonds(mol, [bond], dummyLabels=[(0, 0)])
            halves = Chem.GetMolFrags(both, True, False, fragsMolAtomMapping=members)
            for half, own in zip(halves, members, strict=True):
                near, far = map(mol.GetAtomWithIdx, ends if ends[0] in own else ends[::-1])
                if near.GetFormalCharge() >= 0 and far.GetFormalCharge() >= 0:
                    text, size = _from_open_end(half), len(own) - 1
                    self.stems[size].append((text, _kind_of(near)))
                    self.branches[_kind_of(far), size].append(text)
        # A hydrogen may give way to a branch too.
        bearers = [a for a in mol.GetAtoms() if a.GetTotalNumHs() and not a.GetNoImplicit()]
        for atom in self.rng.sample(bearers, min(4, len(bearers))):
            grown = Chem.RWMol(mol)
            grown.AddBond(atom.GetIdx(), grown.AddAtom(Chem.Atom(0)), Chem.BondType.SINGLE)
            grown.UpdatePropertyCache(False)
            self.stems[mol.GetNumAtoms()].append((_from_open_end(grown), _kind_of(atom)))

    def draw(self) -> str:
        """A stem and a branch, joined by ring closure 9; or "" if the draw found none."""
        (size,) = self.rng.choices(list(_SIZES), list(_SIZES.values()))
        small = min(1 + int(self.rng.expovariate(4.5 / size)), size - 1)
        if not (stems := self.stems[size - small]):
            return ""
        stem, kind = self.rng.choice(stems)
        # Rare kinds of branch stay as rare as they are among known molecules.
        if self.rng.random() >= len(branches := self.branches[kind, small]) / 100:
            return ""
        halves = stem, self.rng.choice(branches)
        return ".".join(re.sub(r"^-?(\[.*?\]|Cl|Br|.)", r"\g<1>9", text) for text in halves)


def _kind_of(atom: Chem.Atom) -> Kind:
    polar = any(
        bond.GetBondTypeAsDouble() == 2 and bond.GetOtherAtom(atom).GetAtomicNum() != 6
        for bond in atom.GetBonds()
    )
    unsaturated = atom.GetTotalDegree() < atom.GetTotalValence()
    return atom.GetAtomicNum(), atom.GetIsAromatic(), unsaturated, polar


def _from_open_end(piece: Chem.Mol) -> str:
    star = next(atom.GetIdx() for atom in piece.GetAtoms() if not atom.GetAtomicNum())
    return Chem.MolToSmiles(piece, rootedAtAtom=star).removeprefix("*")
