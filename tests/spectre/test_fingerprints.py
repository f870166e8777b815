import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from molsleuth.chem.circular import environments_of
from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.evaluation.peak_lists import listed_peaks
from molsleuth.evaluation.retrieval import retrieval_figures
from molsleuth.models.fingerprints import Bits, Fingerprint
from molsleuth.models.spectre import HSQC, KIND


def graphs(*texts):
    return graphs_of(map(parse_smiles, texts))


@pytest.mark.parametrize("hydrogens", [False, True])
@pytest.mark.parametrize("radius", [0, 2, 4])
def test_environments_are_as_many_as_rdkits(compounds, radius, hydrogens):
    mols = list(map(parse_smiles, [*compounds.values(), "C" * 70]))
    found = environments_of(graphs_of(mols), radius, hydrogens)
    for k, mol in enumerate(mols):
        morgan = GetMorganGenerator(radius).GetSparseCountFingerprint
        theirs = morgan(Chem.AddHs(mol) if hydrogens else mol).GetNonzeroElements()
        assert found.starts[k + 1] - found.starts[k] == sum(theirs.values())


def test_wide_environments_are_the_distinct_sets_of_bonds(compounds):
    mol = parse_smiles(compounds["cholesterol"])
    ends = np.array([(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in mol.GetBonds()])
    reach = Chem.GetDistanceMatrix(mol)[:, ends].min(2)
    distinct = {tuple(bonds) for radius in range(1, 16) for bonds in reach < radius}
    assert len(environments_of(graphs_of([mol]), 15, False).keys) == 28 + len(distinct)


@pytest.mark.parametrize("scheme", ["entropy", "deepsat", "collision-free", "counted"])
def test_bits_do_not_depend_on_the_writing(compounds, scheme):
    texts = list(compounds.values())
    fingerprint = Fingerprint.fit(graphs(*texts), scheme, 4, 500)
    others = [Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(s), 1, 7)[0] for s in texts]
    ours, theirs = fingerprint(graphs(*texts)), fingerprint(graphs(*others))
    assert np.diff(ours.starts).min() > 0
    np.testing.assert_array_equal(ours.on, theirs.on)


def test_the_bits_kept_are_those_of_highest_entropy():
    # All four have a methyl, two have a hydroxyl, and one a chlorine.
    training = graphs("CCO", "CCCO", "CCCl", "CCC")
    fingerprint = Fingerprint.fit(training, "collision-free", 0, 1)
    assert fingerprint.fragments(training) == ["*O"]
    assert fingerprint(training).dense(1).ravel().tolist() == [1, 1, 0, 0]


def test_counted_bits_tell_homologues_apart():
    chains = graphs("CCCCO", "CCCCCO", "CCCCCCO")
    plain, counted = (Fingerprint.fit(chains, s, 0, 99) for s in ("collision-free", "counted"))
    assert np.diff(plain(chains).starts).tolist() == [3, 3, 3]
    assert np.diff(counted(chains).starts).tolist() == [5, 6, 7]
    assert sorted(counted.fragments(chains)) == [""] * 4 + ["*C", "*C*", "*O"]


def test_deepsat_has_a_block_for_each_radius():
    fingerprint = Fingerprint.fit(graphs("C"), "deepsat", 4, 1)
    blocks = np.bincount(fingerprint(graphs("C")).on // 2048, minlength=3)
    # Methane with its hydrogens: C and H; then CH4 and H-C; then nothing new.
    assert (len(fingerprint.positions), blocks.tolist()) == (6144, [2, 2, 0])


def test_a_drawn_bit_is_a_part_of_the_molecules_that_have_it(compounds):
    mols = list(map(parse_smiles, compounds.values()))
    fingerprint = Fingerprint.fit(known := graphs_of(mols), "collision-free", 2, 200)
    fragments = fingerprint.fragments(known)
    for mol, flags in zip(mols, fingerprint(known).dense(200), strict=True):
        for bit in np.flatnonzero(flags):
            # Two open ends may be one atom, or each other, so only the real atoms are looked for.
            part = Chem.DeleteSubstructs(
                Chem.MolFromSmiles(fragments[bit], sanitize=False), Chem.MolFromSmarts("[#0]")
            )
            assert part.GetNumAtoms() == 1 or mol.HasSubstructMatch(part), fragments[bit]


def test_the_sparse_scan_is_the_dense_cosine():
    rng = np.random.default_rng(0)
    dense, query = rng.random((50, 300)) < 0.1, rng.random(300)
    bits = Bits(dense.nonzero()[1].astype(np.uint16), np.r_[0, dense.sum(1).cumsum()])
    expected = dense @ query / np.sqrt(dense.sum(1)) / np.linalg.norm(query)
    np.testing.assert_allclose(bits.cosines(query), expected, rtol=1e-5)


def test_ties_count_against_the_answer():
    pool = Bits(np.array([0, 1, 0, 1, 2], np.uint16), np.array([0, 2, 4, 5]))
    figures = retrieval_figures(np.array([[0.9, 0.1, 0], [0, 0, 0.9]]), np.array([0, 2]), pool)
    expected = {"rank-1": 0.5, "rank-5": 1, "mean rank": 1.5, "F1": (2 / 3 + 1) / 2}
    assert figures == pytest.approx(expected | {"cosine": (0.5**0.5 + 1) / 2})


def test_hsqc_is_derived_only_from_a_whole_assignment():
    row = {
        "smiles": "CCO",
        "c13": [{"shift": 58.0, "atom": 1}, {"shift": 18.0, "atom": 0}],
        "h1": [{"shift": 3.7, "atom": 1}, {"shift": 1.2, "atom": 0}, {"shift": 2.6, "atom": 2}],
    }
    peaks = listed_peaks(row)
    np.testing.assert_allclose(peaks[peaks[:, KIND] == HSQC, 1:4], [[18, 1.2, 1], [58, 3.7, -1]])
    assert HSQC not in listed_peaks(row | {"h1": row["h1"][1:]})[:, KIND]
