import pytest

from molsleuth.chem.groups import GROUP_NAMES, groups_of
from molsleuth.chem.structure import parse_smiles

KNOWN = {
    "CC(=O)OC(C)=O": "acid anhydride, alkane",
    "O=C(Cl)c1ccccc1": "acyl halide, arene",
    "CCO": "alcohol, alkane",
    "C=O": "aldehyde",
    "C=CC=O": "aldehyde, alkene",
    "C#C": "alkyne",
    "NC=O": "amide",
    "CC(=O)Nc1ccc(O)cc1": "alkane, amide, arene, phenol",
    "Nc1ccccc1": "amine, arene",
    "c1ccncc1": "",
    "c1ccoc1": "",
    "c1ccccc1N=Nc1ccccc1": "arene, azo",
    "COC(N)=O": "alkane, carbamate",
    "OC=O": "carboxylic acid",
    "CC(=O)Oc1ccccc1C(=O)O": "alkane, arene, carboxylic acid, ester",
    "C=CN(C)C": "alkane, alkene, amine, enamine",
    "CC(O)=CC(C)=O": "alkane, alkene, enol, ketone",
    "COC=O": "alkane, ester",
    "O=c1ccc2ccccc2o1": "arene, ester",
    "COc1ccccc1": "alkane, arene, ether",
    "ClC(Cl)Cl": "haloalkane",
    "Clc1ccccc1": "arene",
    "CNN": "alkane, hydrazine",
    "CC=NN": "alkane, hydrazone",
    "O=C1CCC(=O)N1": "alkane, amide, imide",
    "CC=NC": "alkane, imine",
    "CC=NO": "alkane",
    "CN=C=O": "alkane, isocyanate",
    "CN=C=S": "alkane, isothiocyanate",
    "CC#N": "alkane, nitrile",
    "O=N(=O)c1ccccc1": "arene, nitro",
    "CP(C)C": "alkane, phosphine",
    "COP(OC)OC": "alkane",
    "CSC": "alkane, sulfide",
    "CS(N)(=O)=O": "alkane, sulfonamide",
    "COS(C)(=O)=O": "alkane, sulfonate",
    "CS(C)(=O)=O": "alkane, sulfone",
    "CS(=O)(=O)O": "alkane, sulfonic acid",
    "CS(C)=O": "alkane, sulfoxide",
    "C[S+](C)[O-]": "alkane, sulfoxide",
    "CC=S": "alkane, thial",
    "CC(N)=S": "alkane, thioamide",
    "CS": "alkane, thiol",
}


@pytest.mark.parametrize(("smiles", "expected"), KNOWN.items())
def test_a_molecule_has_its_groups_and_no_others(smiles, expected):
    present = groups_of(parse_smiles(smiles))
    assert present.dtype == bool
    assert ", ".join(n for n, has in zip(GROUP_NAMES, present, strict=True) if has) == expected


def test_every_group_has_an_example():
    assert len(GROUP_NAMES) == 38
    assert {name for names in KNOWN.values() for name in names.split(", ")} >= set(GROUP_NAMES)
