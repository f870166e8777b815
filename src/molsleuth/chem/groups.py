"""Functional groups: the 37 of Jung et al., and nitro."""

import numpy as np
from rdkit import Chem

from molsleuth.chem.formula import Formula

# Any carbon but that of an acid or its derivatives: those have groups of their own.
_PLAIN = "[#6;!$([#6]=[O,S]);!$(C#N)]"
# RDKit calls pyrones, pyridones and quinolones aromatic; their C=O still absorbs as a carbonyl.
_ACYL = "[#6X3;$(*~[#6]),H1]"

SMARTS = {
    "acid anhydride": "O=[#6X3]~[#8X2]~[#6X3]=O",
    "acyl halide": "O=[CX3][F,Cl,Br,I]",
    "alcohol": "[CX4][OX2H]",
    "aldehyde": "[CX3;H2,H1&$(C[#6])]=O",
    "alkane": "[CX4;H2,H3,H4]",
    "alkene": "[CX3]=[CX3,CX2]",
    "alkyne": "[CX2]#[CX2]",
    "amide": f"O={_ACYL}~[#7X3]",
    "amine": "[NX3;+0;$(N[#6]);!$(N[!#6]);!$(N[#6]=[O,S]);!$(NC=N)]",
    "arene": "c1ccccc1",
    "azo": "[#6][NX2]=[NX2][#6]",
    "carbamate": "[#7X3]~[#6X3](=O)~[#8X2]",
    "carboxylic acid": f"O={_ACYL}[OX2H]",
    "enamine": "[CX3]=[CX3][NX3;+0;!$(N[#6]=[O,S])]",
    "enol": "[CX3]=[CX3][OX2H]",
    "ester": f"O={_ACYL}~[#8X2]~{_PLAIN}",
    "ether": f"{_PLAIN}[OX2]{_PLAIN}",
    "haloalkane": "[CX4][F,Cl,Br,I]",
    "hydrazine": "[NX3;+0]-[NX3;+0]",
    "hydrazone": "[CX3]=[NX2][NX3]",
    "imide": "O=[#6X3]~[#7X3]~[#6X3]=O",
    "imine": "[CX3]=[NX2;H1,$(N-[#6])]",
    "isocyanate": "[NX2]=[CX2]=O",
    "isothiocyanate": "[NX2]=[CX2]=S",
    "ketone": "[#6]~[#6X3](=O)~[#6]",
    "nitrile": "[NX1]#[CX2]",
    "nitro": "[#6][NX3+](=O)[O-]",
    "phenol": "c[OX2H]",
    "phosphine": "[PX3;$(P[#6]);!$(P[!#6])]",
    "sulfide": f"{_PLAIN}[SX2]{_PLAIN}",
    "sulfonamide": "[#6][SX4](=O)(=O)[#7]",
    "sulfonate": "[#6][SX4](=O)(=O)[$([OX2][#6]),OX1-]",
    "sulfone": "[#6][SX4](=O)(=O)[#6]",
    "sulfonic acid": "[#6][SX4](=O)(=O)[OX2H]",
    "sulfoxide": "[#6][$([SX3]=O),$([SX3+][O-])][#6]",
    "thial": "[CX3;H2,H1&$(C[#6])]=[SX1]",
    "thioamide": "[#7X3]~[#6X3]=[SX1]",
    "thiol": "[#6][SX2H]",
}
# The fewest heavy atoms of each, with X for a halogen; and its rings and multiple bonds, those of
# S=O apart.
_LEAST = """
acid anhydride C2O3 2, acyl halide COX 1, alcohol CO 0, aldehyde CO 1, alkane C 0, alkene C2 1,
alkyne C2 2, amide CNO 1, amine CN 0, arene C6 4, azo C2N2 1, carbamate CNO2 1,
carboxylic acid CO2 1, enamine C2N 1, enol C2O 1, ester C2O2 1, ether C2O 0, haloalkane CX 0,
hydrazine N2 0, hydrazone CN2 1, imide C2NO2 2, imine CN 1, isocyanate CNO 2, isothiocyanate CNS 2,
ketone C3O 1, nitrile CN 2, nitro CNO2 1, phenol C3O 3, phosphine CP 0, sulfide C2S 0,
sulfonamide CNO2S 0, sulfonate CO3S 0, sulfone C2O2S 0, sulfonic acid CO3S 0, sulfoxide C2OS 0,
thial CS 1, thioamide CNS 1, thiol CS 0
"""
_NEEDS = {name: needs for name, *needs in (one.strip().rsplit(" ", 2) for one in _LEAST.split(","))}
GROUP_NAMES: tuple[str, ...] = tuple(SMARTS)
_PATTERNS = tuple(map(Chem.MolFromSmarts, SMARTS.values()))


def is_possible(group: str, formula: Formula) -> bool:
    """Whether the formula has the atoms and the unsaturation for it."""
    atoms, unsaturation = _NEEDS[group]
    has_halogen = any(formula[symbol] for symbol in ("F", "Cl", "Br", "I"))
    return (
        all(n <= formula[symbol] for symbol, n in Formula.parse(atoms.removesuffix("X")).counts)
        and (has_halogen or not atoms.endswith("X"))
        and int(unsaturation) <= formula.unsaturation
    )


def groups_of(mol: Chem.Mol) -> np.ndarray:
    """bool [GROUP_NAMES], for a molecule whose hydrogens are implicit."""
    return np.array([mol.HasSubstructMatch(pattern) for pattern in _PATTERNS])
