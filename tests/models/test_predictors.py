import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rdkit import Chem

import molsleuth
from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.models.predictors import load_predictors
from molsleuth.models.prior import load_prior


def test_ethyl_acetate_has_its_textbook_shifts():
    found = molsleuth.predict("CCOC(C)=O")
    assert {p["atom"]: p["shift"] for p in found.c13} == pytest.approx(
        {0: 14.2, 1: 60.4, 3: 171.1, 4: 21.0}, abs=1.5
    )
    assert [(p["atom"], p["n"]) for p in found.h1] == [(0, 3), (1, 2), (4, 3)]
    assert [p["shift"] for p in found.h1] == pytest.approx([1.26, 4.12, 2.05], abs=0.12)
    assert [p["sign"] for p in found.hsqc] == [1, -1, 1]
    assert json.dumps(found.to_json(), allow_nan=False)


def test_the_protons_of_a_ring_methylene_differ_and_hydroxyl_is_marked(compounds):
    protons = molsleuth.predict(compounds["(-)-menthol"]).h1
    low, high = (p["shift"] for p in protons if p["atom"] == 8)
    assert high - low > 0.3
    assert [p["atom"] for p in protons if p["exchangeable"]] == [10]


def test_an_acid_proton_is_far_downfield():
    assert molsleuth.predict("CCCCC(=O)O").h1[-1]["shift"] > 9


def test_a_cis_methyl_is_upfield_of_a_trans_one():
    cis, trans = (molsleuth.predict(s).c13[0]["shift"] for s in ("C/C=C\\CCC", "C/C=C/CCC"))
    assert 3 < trans - cis < 7


def test_atoms_are_numbered_as_rdkit_reads_them():
    assert [p["atom"] for p in molsleuth.predict("[2H]OCC").c13] == [2, 3]


@pytest.mark.parametrize(
    ("smiles", "phase", "low", "high"),
    [
        ("CCC(C)=O", "liquid", 1700, 1730),
        ("CCC(C)=O", "gas", 1725, 1755),
        ("CCOC(C)=O", "atr", 1725, 1750),
    ],
)
def test_the_carbonyl_band_is_where_it_belongs(smiles, phase, low, high):
    ir = molsleuth.predict(smiles, phase=phase).ir
    x, y = np.array(ir["wavenumber"]), np.array(ir["absorbance"])
    region = (x > 1550) & (x < 2000)
    assert low < x[region][y[region].argmax()] < high
    assert y[region].max() > 0.5


def test_no_prediction_depends_on_how_the_molecule_is_written(compounds):
    predictors, prior = load_predictors(), load_prior()
    for smiles in compounds.values():
        writings = Chem.MolToRandomSmilesVect(parse_smiles(smiles), 3, randomSeed=1)
        graphs = graphs_of(map(parse_smiles, writings))
        shifts = np.sort(predictors.sites(graphs).rows[:, :3].reshape(3, -1, 3), 1)
        assert np.ptp(shifts, axis=0).max() <= 1
        assert np.ptp(predictors.ir_spectra(graphs), axis=0).max() < 1e-3
        assert len(set(prior(graphs).keys)) == 1


def test_threads_get_the_same_answers(compounds):
    predictors, graphs = load_predictors(), graphs_of(map(parse_smiles, compounds.values()))
    expected = predictors.sites(graphs).rows
    with ThreadPoolExecutor(4) as pool:
        for sites in pool.map(predictors.sites, [graphs] * 12):
            np.testing.assert_array_equal(sites.rows, expected)


def test_the_prior_prefers_real_molecules_to_absurd_isomers():
    pairs = ["CC(=O)c1ccccc1", "C1=C2C3C1C1OC23CC=1", "CCOC(C)=O", "CC1(C)COO1"]
    scores = load_prior()(graphs_of(map(parse_smiles, pairs))).log_prior
    assert scores[0] > scores[1] + 10
    assert scores[2] > scores[3] + 3


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("C1CC", "not a valid"),
        ("", "no SMILES"),
        ("CCO.CCN", "mixture"),
        ("O", "no carbon"),
        ("C[Fe]C", "Fe"),
        ("C" * 201, "200"),
    ],
)
def test_structures_that_cannot_be_predicted_say_why(smiles, reason):
    with pytest.raises(molsleuth.InputError, match=reason):
        molsleuth.predict(smiles)


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "shifts.onnx").write_bytes(b"not a model")
    with pytest.raises(molsleuth.InputError, match="damaged"):
        molsleuth.predict("CCO", models=tmp_path)
