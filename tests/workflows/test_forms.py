"""Tautomers, rings, salts and labels, with textbook shifts."""

import pytest
from rdkit import Chem

import molsleuth

QUINOLONE = "162.0, 140.2, 138.9, 130.3, 127.8, 121.9, 121.7, 119.1, 115.1"
HYDROCHLORIDE = {"c13": [137.5, 128.7, 128.6, 126.7, 39.9, 32.9], "solvent": "DMSO-d6"}
"""Of phenethylamine."""


@pytest.fixture
def verify(small_library):
    return lambda *given, **options: molsleuth.verify(*given, library=small_library, **options)


@pytest.mark.parametrize(
    ("smiles", "c13", "form"),
    [
        ("CC(=O)CC(C)=O", "191.2, 100.4, 24.8", "enol"),
        ("O=C1CCCC(=O)C1", "193.0, 103.6, 32.3, 21.0", "enol"),
        ("OCC(O)C(O)C(O)C=O", "97.4, 76.6, 74.8, 70.0, 66.0", "pyranose"),
    ],
)
def test_the_form_that_fits_is_named(verify, smiles, c13, form):
    result = verify(smiles, c13=c13)
    (candidate,) = result.candidates
    assert candidate.verdict == "consistent"
    assert form in candidate.form
    assert any(f"another form: {candidate.form}" in note for note in result.notes)


def test_of_two_tautomers_the_same_one_wins_in_either_order(verify):
    lactam, lactim = "O=c1ccc2ccccc2[nH]1", "Oc1ccc2ccccc2n1"
    first, second = verify([lactam, lactim], c13=QUINOLONE).candidates
    assert (first.verdict, second.verdict) == ("consistent", "inconsistent")
    swapped = verify([lactim, lactam], c13=QUINOLONE).candidates
    assert [c.probability for c in swapped] == pytest.approx(
        [second.probability, first.probability]
    )


@pytest.mark.parametrize("smiles", ["NCCc1ccccc1.Cl", "[NH3+]CCc1ccccc1.[Cl-]", "NCCc1ccccc1"])
def test_a_salt_is_consistent_however_it_is_drawn(verify, smiles):
    (candidate,) = verify(smiles, HYDROCHLORIDE).candidates
    assert candidate.verdict == "consistent"
    assert Chem.GetFormalCharge(candidate.structure.mol) == 1


@pytest.mark.parametrize("fact", [{"mz": 122.0964}, {"formula": "C8H11N.HCl"}, {"mw": 121}])
def test_identify_finds_the_base_of_a_salt(tmp_path, fact):
    (source := tmp_path / "amines.smi").write_text("NCCc1ccccc1 base\nCNCc1ccccc1 isomer\n")
    library = molsleuth.build_library([source], tmp_path / "amines.lib").path
    best = molsleuth.identify(HYDROCHLORIDE, library=library, **fact).candidates[0]
    assert (best.name, best.form) == ("base", "protonated")


def test_an_organic_counter_ion_takes_its_own_peaks(verify):
    h1 = "7.9 (br s, 3H), 7.36-7.22 (m, 5H), 3.04 (t, 2H), 2.86 (t, 2H), 2.35 (s, 3H)"
    assert verify("NCCc1ccccc1.CS(O)(=O)=O", h1=h1).candidates[0].verdict == "consistent"
    assert verify("NCCc1ccccc1.Cl", h1=h1).candidates[0].verdict != "consistent"


def test_deuterium_counts_in_the_mass_and_shows_no_proton(verify):
    labelled = "[2H]C([2H])([2H])C(=O)OCC"
    assert sorted(peak["n"] for peak in molsleuth.predict(labelled).h1) == [2, 3]
    h1 = "4.12 (q, 2H), 1.26 (t, 3H)"
    (candidate,) = verify(labelled, h1=h1, mw=91).candidates
    assert (candidate.verdict, round(candidate.mw)) == ("consistent", 91)
    assert verify(labelled, h1=h1, mw=88).candidates[0].verdict == "inconsistent"
    assert verify(labelled, h1=f"{h1}, 2.05 (s, 3H)").candidates[0].verdict != "consistent"


def test_a_molfiles_numbers_are_kept_though_hydrogens_come_first(verify, spectra):
    drawn = Chem.AddHs(Chem.MolFromSmiles("CCOC(C)=O"))
    drawn = Chem.RenumberAtoms(drawn, list(range(drawn.GetNumAtoms()))[::-1])
    (candidate,) = verify(Chem.MolToMolBlock(drawn), spectra["ethyl acetate"]).candidates
    carbons = {a.measured[0]: a.atoms for a in candidate.fits["c13"].assignments}
    assert carbons == {14.2: (13,), 60.4: (12,), 171.1: (10,), 21.0: (9,)}
