"""A structure as a user drew it: with its atom numbers, its isotopes and any counter-ions."""

from typing import NamedTuple

from rdkit import Chem, rdBase

from molsleuth.chem.forms import Form, forms_of, neutralised
from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import DEUTERIUM, NUMBER, parse_structure, require_organic
from molsleuth.errors import InputError

_ACID_OR_ION = Chem.MolFromSmarts("[$([OH][C,S,P]=O),$([!+0;!$(*~[!+0])])]")
_ACID = Chem.MolFromSmarts("[ClH,BrH,IH,$([OH][C,S,P,N,Cl]=O)]")
_CARBON = Chem.MolFromSmarts("[#6]")


class Drawing(NamedTuple):
    mol: Chem.Mol
    """The compound's heavy atoms, each with its NUMBER and DEUTERIUM."""
    formulas: tuple[Formula, ...]
    """With isotopes: of the compound when neutral, as drawn, and with all that is beside it."""
    others: tuple[Chem.Mol, ...]
    """The counter-ions, acids and water of a salt or hydrate."""
    smiles: str
    """Of all that was drawn."""

    @property
    def organic_others(self) -> list[Chem.Mol]:
        return [other for other in self.others if other.HasSubstructMatch(_CARBON)]

    def in_solution(self) -> Form:
        """As drawn; but a base that is drawn beside an acid has taken its proton."""
        if any(other.HasSubstructMatch(_ACID) for other in self.others):
            for form in forms_of(self.mol):
                if form.name == "protonated":
                    return form
        return Form(self.mol)


def parse_drawing(text: str) -> Drawing:
    """From a SMILES, numbered as `Chem.MolFromSmiles` does, or a molfile, numbered as it is."""
    parse_structure(text)  # It gives the reason for what cannot be read.
    with rdBase.BlockLogs():
        is_molfile = "\n" in text.strip()
        whole = Chem.MolFromMolBlock(text, removeHs=False) if is_molfile else None
        whole = whole or Chem.MolFromSmiles(text.strip())
        for atom in whole.GetAtoms():
            heavy = [one for one in atom.GetNeighbors() if one.GetAtomicNum() == 1]
            atom.SetIntProp(DEUTERIUM, sum(one.GetIsotope() > 1 for one in heavy))
            atom.SetIntProp(NUMBER, atom.GetIdx())
            atom.SetAtomMapNum(0)
        own, *others = sorted(Chem.GetMolFrags(whole, asMols=True), key=_seems_a_counter_ion)
        formulas = tuple(map(Formula.of_mol, (neutralised(own), own, whole)))
        mol, smiles = require_organic(Chem.RemoveAllHs(own)), Chem.MolToSmiles(Chem.RemoveHs(whole))
        drawing = Drawing(mol, formulas, tuple(map(Chem.RemoveAllHs, others)), smiles)
    if not all(other.HasSubstructMatch(_ACID_OR_ION) for other in drawing.organic_others):
        raise InputError("the structure is a mixture; give one molecule, ion or salt")
    return drawing


def _seems_a_counter_ion(part: Chem.Mol) -> tuple[bool, int]:
    """The compound is the largest part with carbon, but a base rather than its sulfonic acid."""
    is_strong_acid = part.HasSubstructMatch(Chem.MolFromSmarts("[OH,O-]S(=O)=O"))
    carbons = len(part.GetSubstructMatches(_CARBON))
    return not carbons, -carbons + 6 * is_strong_acid
