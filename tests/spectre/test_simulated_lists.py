import numpy as np
import pytest
from rdkit import Chem

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.evidence import Evidence
from molsleuth.models.network import BUNDLED
from molsleuth.models.predictors import load_predictors
from molsleuth.models.spectre import (
    CARBON,
    DETAIL,
    HSQC,
    INTEGRAL,
    KIND,
    PROTON,
    C,
    H,
    splitting_of,
    tokens_of,
)
from molsleuth.training.spectre.analogues import analogues_of
from molsleuth.training.spectre.examples import load_analogues
from molsleuth.training.spectre.lists import lists_of, predicted_signals
from molsleuth.training.spectre.recipe import Recipe
from molsleuth.training.splits import Splits


def simulated(smiles, jitter=1.0, lost_share=0.0, count=400):
    sites = load_predictors().sites(graphs_of([parse_smiles(smiles)]))
    rows, starts = sites.take(np.zeros(count, int))
    signals = predicted_signals(sites._replace(rows=rows))
    plain = np.full(count, 7), np.zeros(count), np.zeros(count, bool)
    return lists_of(signals, starts, *plain, jitter, lost_share, 0)


def test_without_jitter_and_loss_every_list_has_the_same_peaks():
    tokens = simulated("CCOC(=O)c1ccc(O)cc1", jitter=0.0)
    assert np.bincount(tokens[0, :, KIND].astype(int)).tolist() == [0, 4, 7, 5]
    assert (tokens[..., :INTEGRAL] == tokens[0, :, :INTEGRAL]).all()


def test_peaks_are_lost_at_the_share_that_is_asked_for():
    tokens = simulated("CCOC(=O)c1ccc(O)cc1", jitter=0.0, lost_share=0.05, count=2000)
    assert (tokens[..., KIND] == CARBON).sum(1).mean() / 7 == pytest.approx(0.95, abs=0.01)


def test_a_carbon_is_off_alike_in_both_spectra():
    tokens = simulated("ClC(Cl)Br")
    line, cross = (tokens[tokens[..., KIND] == kind][:, C] for kind in (CARBON, HSQC))
    assert line.std() > 0.5 and np.abs(line - cross).max() < 0.6


def test_merged_and_split_signals_keep_the_number_of_protons():
    tokens = simulated("CCCCCCCCc1ccc(O)cc1")
    assert set(tokens[..., INTEGRAL].sum(1).tolist()) == {0, 22}
    assert np.ptp((tokens[..., KIND] == PROTON).sum(1)) >= 4


def test_an_ethyl_group_is_most_often_a_triplet_and_a_quartet_of_a_ch3_and_a_ch2():
    tokens = simulated("CCBr").reshape(-1, 6)
    told = tokens[tokens[:, DETAIL] > 0]
    protons, carbons = (told[told[:, KIND] == kind] for kind in (PROTON, CARBON))
    assert np.median(protons[protons[:, H] < 2.5, DETAIL]) == splitting_of("t")
    assert np.median(protons[protons[:, H] > 2.5, DETAIL]) == splitting_of("q")
    assert set(carbons[:, DETAIL].tolist()) == {0b1000, 0b1010, 0b0100, 0b0101}


def test_multiplicities_are_read_as_one_more_than_the_coupled_protons():
    expected = {"s": 1, "br s": 1, "d": 2, "dd": 3, "t": 3, "app q": 4, "ddd": 4, "td": 4}
    expected |= {"quin": 5, "sept": 5, "heptet": 5, "qd": 5, "m": 0, "br": 0, "ABq": 0, None: 0}
    assert {pattern: splitting_of(pattern) for pattern in expected} == expected


def test_tokens_carry_what_is_known_of_a_peak():
    c13 = [{"shift": 14.0, "hydrogens": [1, 3]}, 171.0]
    h1 = [{"shift": 1.2, "n": 2.9, "multiplicity": "t"}, 7.0]
    h1 += [{"shift": 4.0, "n": 1, "multiplicity": "d"}] * 2
    tokens = tokens_of(Evidence.from_query({"c13": c13, "h1": h1}), None)
    assert tokens[:, [INTEGRAL, DETAIL]].tolist() == [[0, 0b1010], [0, 0], [3, 3], [2, 0], [0, 0]]


def test_substituents_move_only_between_like_atoms():
    mols = [parse_smiles(smiles) for smiles in ("Clc1ccccc1", "Brc1ccncc1", "IC1CCCCC1") * 40]
    made = list(analogues_of(mols, np.random.default_rng(0)))
    assert {"Brc1ccccc1", "Clc1ccncc1", "Clc1ccc(Br)cc1"} & set(map(Chem.MolToSmiles, made))
    misplaced = Chem.MolFromSmarts("[$(Ic),$([Cl,Br]C)]")
    assert not any(mol.HasSubstructMatch(misplaced) for mol in made)


def test_no_analogue_is_held_out_or_made_of_a_molecule_that_is(tmp_path):
    rings = ("c1ccccc1", "c1ccncc1", "c1ccsc1", "c1ccoc1", "c1cccnc1", "c1cncnc1")
    smiles = [group + ring for group in ("Cl", "Br", "CO", "N#C") for ring in rings[:3]]
    smiles += [f"F{ring}" for ring in rings[3:]] + ["Ic1ccccc1"]
    (tmp_path / "known.smi").write_text("\n".join(smiles))
    (tmp_path / "held_out.txt").write_text(skeleton_of(parse_smiles("Ic1ccccc1")))
    splits = Splits(Recipe(model="spectre", data=["-"], held_out="held_out.txt"), tmp_path)
    made = load_analogues(tmp_path / "known.smi", 10, splits, BUNDLED)
    assert len(made.skeletons) > 5 and all(map(splits.allows, made.skeletons.tolist()))
    assert 53 not in made.graphs.atoms[:, 0]
