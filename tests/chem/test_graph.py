import numpy as np
import pytest
from rdkit import Chem

from molsleuth.chem.graph import CIS, GEOMETRY, TRANS, graphs_of, mol_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.chem.topology import RESONANT, symmetry_of, topology_of


def graph(smiles, **options):
    return graphs_of([parse_smiles(smiles)], **options)


def test_graphs_turn_back_into_the_same_molecules(compounds):
    mols = [parse_smiles(smiles) for smiles in compounds.values()]
    graphs = graphs_of(mols)
    for number, mol in enumerate(mols):
        assert Chem.MolToSmiles(mol_of(graphs, number)) == Chem.MolToSmiles(
            mol, isomericSmiles=False
        )


def test_ring_sizes_agree_with_rdkit(compounds):
    for smiles in compounds.values():
        mol, graphs = parse_smiles(smiles), graph(smiles)
        sizes = topology_of(graphs).ring_sizes
        for bond in mol.GetBonds():
            i, j = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            expected = mol.GetRingInfo().MinBondRingSize(bond.GetIdx())
            assert sizes[i, graphs.neighbours[i].tolist().index(j)] == expected


@pytest.mark.parametrize(
    ("smiles", "bonds"),
    [("c1ccccc1", 6), ("c1ccc2ccccc2c1", 11), ("c1ccoc1", 0), ("c1ccc2[nH]ccc2c1", 6)],
)
def test_resonant_bonds(smiles, bonds):
    assert (topology_of(graph(smiles)).orders == RESONANT).sum() == 2 * bonds


@pytest.mark.parametrize(
    ("smiles", "signals"),
    [
        ("Cc1ccccc1C", 4),
        ("Cc1ccc(C)cc1", 3),
        ("c1ccc2ccccc2c1", 3),
        ("CC(C)(C)O", 3),
        ("CC(C)=CCO", 6),
        ("CC(C)=O", 3),
        ("CC(C)CO", 4),
        ("CC(C)C(C)O", 6),
    ],
)
def test_equivalent_atoms_share_a_signal_and_twin_methyls_do_not(smiles, signals):
    graphs = graph(smiles)
    assert len(np.unique(symmetry_of(graphs, topology_of(graphs))[0])) == signals


def test_double_bond_geometry():
    assert graph("C/C=C/C", geometry=True).atoms[:, GEOMETRY].tolist() == [TRANS, 0, 0, TRANS]
    assert graph("C/C=C\\C", geometry=True).atoms[:, GEOMETRY].tolist() == [CIS, 0, 0, CIS]
    assert not graph("C/C=C\\C").atoms[:, GEOMETRY].any()
