import pytest
from rdkit import Chem

from molsleuth.chem.forms import forms_of
from molsleuth.chem.formula import Formula
from molsleuth.chem.reactions import one_reaction_from
from molsleuth.chem.structure import parse_smiles


@pytest.mark.parametrize(
    ("start", "product", "change"),
    [
        ("CC(C)(C)OC(=O)N1CCCC1", "C1CCNC1", "without the Boc"),
        ("Oc1ccccc1", "CC(=O)Oc1ccccc1", "with a further acetyl"),
        ("CC(=O)c1ccccc1", "CC(O)c1ccccc1", "with a carbonyl reduced to the alcohol"),
        ("O=[N+]([O-])c1ccccc1", "Nc1ccccc1", "with amino in place of the nitro"),
        ("c1cc[nH]c1", "Cn1cccc1", "with a further methyl"),
        ("CSc1ccccc1", "CS(=O)c1ccccc1", "with S or P oxidised"),
    ],
)
def test_a_common_step_is_found_and_named(start, product, change):
    assert one_reaction_from(parse_smiles(start))[Chem.CanonSmiles(product)][1] == change


def test_every_product_is_one_other_sound_molecule(compounds):
    for smiles in list(compounds.values())[::4]:
        found = one_reaction_from(mol := parse_smiles(smiles))
        assert Chem.MolToSmiles(mol, isomericSmiles=False) not in found
        for product in map(Chem.MolFromSmiles, found):
            assert len(Chem.GetMolFrags(product)) == 1
            assert not any(atom.GetNumRadicalElectrons() for atom in product.GetAtoms())


def test_a_form_keeps_the_atoms_in_their_order_and_a_tautomer_the_formula(compounds):
    others = 0
    for mol in map(parse_smiles, [*compounds.values(), "CC(=O)CC(C)=O", "Oc1ccccn1", "NCC(=O)O"]):
        for form in forms_of(mol, with_ions=True)[1:]:
            others += 1
            assert [a.GetSymbol() for a in form.mol.GetAtoms()] == [
                a.GetSymbol() for a in mol.GetAtoms()
            ]
            gained = Chem.GetFormalCharge(form.mol) - Chem.GetFormalCharge(mol)
            assert Formula.of_mol(form.mol)["H"] == Formula.of_mol(mol)["H"] + gained
    assert others > 15
