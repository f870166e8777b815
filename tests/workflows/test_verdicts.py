"""A structure that the spectra contradict is not called consistent. Shifts are textbook values."""

import numpy as np
import pytest

import molsleuth

ACID, ESTER = "COc1ccc(cc1)C(=O)O", "COc1ccc(cc1)C(=O)OC"
ANISIC_ACID = {
    "c13": "167.0, 162.8, 131.3, 123.0, 113.8, 55.4",
    "h1": "12.60 (br s, 1H), 7.90 (d, J = 8.8 Hz, 2H), 7.02 (d, J = 8.8 Hz, 2H), 3.82 (s, 3H)",
}
BENZYL_ALCOHOL = {
    "c13": "140.9, 128.5, 127.6, 127.0, 65.2",
    "h1": "7.38-7.27 (m, 5H), 4.66 (s, 2H), 2.0 (br s, 1H)",
}
BROMOANISOLE = {
    "c13": "158.7, 132.2, 115.7, 112.8, 55.4",
    "h1": "7.37 (d, J = 9.0 Hz, 2H), 6.78 (d, J = 9.0 Hz, 2H), 3.78 (s, 3H)",
}


@pytest.fixture
def verify(small_library):
    return lambda *given, **options: molsleuth.verify(*given, library=small_library, **options)


@pytest.mark.parametrize("smiles", ["CC#N", "ClCCl", "O=C=O", "CCCCCCCCCCCC", "c1ccccc1"])
def test_a_structure_with_no_rivals_must_still_fit(verify, spectra, smiles):
    (candidate,) = verify(smiles, spectra["menthol"]).candidates
    assert candidate.verdict == "inconsistent"


@pytest.mark.parametrize("use", [("c13", "h1"), ("c13",), ("h1",)])
@pytest.mark.parametrize(
    ("lists", "truth", "hoped_for"),
    [
        (ANISIC_ACID, ACID, ESTER),
        (BENZYL_ALCOHOL, "OCc1ccccc1", "CC(=O)OCc1ccccc1"),
        (BENZYL_ALCOHOL, "OCc1ccccc1", "O=Cc1ccccc1"),
        (BROMOANISOLE, "COc1ccc(Br)cc1", "COc1ccccc1"),
        (BROMOANISOLE, "COc1ccc(Br)cc1", "COc1ccc(cc1)-c1ccccc1"),
    ],
)
def test_a_starting_material_is_not_its_product(verify, lists, truth, hoped_for, use):
    if hoped_for == ESTER and use == ("c13",):
        pytest.xfail("a 13C list alone may lack one line, since validation lists often do")
    given = {name: lists[name] for name in use}
    assert verify(truth, **given).candidates[0].verdict == "consistent"
    assert verify(hoped_for, **given).candidates[0].verdict == "inconsistent"


def test_the_change_that_fits_is_named(verify):
    result = verify("CC(=O)OCc1ccccc1", **BENZYL_ALCOHOL)
    rival = result.candidates[0].rivals[0]
    assert (rival.smiles, rival.change) == ("OCc1ccccc1", "without the acetyl")
    assert any("fits better without the acetyl" in note for note in result.notes)


def test_proposals_of_different_formulas_compete_in_any_order(verify):
    structures = [ACID, ESTER, "Oc1ccc(cc1)C(=O)O"]
    forward = verify(structures, **ANISIC_ACID).candidates
    backward = verify(structures[::-1], **ANISIC_ACID).candidates[::-1]
    assert [c.verdict for c in forward] == ["consistent", "inconsistent", "inconsistent"]
    assert [c.probability for c in forward] == pytest.approx([c.probability for c in backward])


def test_a_rival_that_was_proposed_too_is_named_by_its_number(verify):
    notes = verify([ESTER, ACID], **ANISIC_ACID).notes
    assert "Structure 2 fits better than structure 1." in notes


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("cholesterol", {"h1": "1.25"}),
        ("quercetin", {"c13": "115.5"}),
        ("paracetamol", {"ir": "1650, 1510"}),
    ],
)
def test_too_little_evidence_bears_nothing_out(verify, name, given):
    result = verify(name, **given)
    assert result.candidates[0].verdict != "consistent"


def test_evidence_that_cannot_decide_says_what_would(verify):
    chains = ["CCCCCCCCCCCCCCCCO", "CCCCCCCCCCCCCCCCCO", "CCCCCCCCCCCCCCCCCCO"]
    result = verify(chains, c13="63.1, 32.8, 31.9, 29.7, 29.6, 29.4, 25.7, 22.7, 14.1")
    assert "consistent" not in {c.verdict for c in result.candidates}
    assert any("mass would separate them" in note for note in result.notes)


@pytest.mark.parametrize("phase", ["gas", "liquid", "solid"])
def test_another_compounds_ir_is_not_consistent(verify, phase):
    spectrum = {"ir": molsleuth.predict("CCC(C)=O", phase=phase).ir}
    assert verify("CCC(C)=O", spectrum).candidates[0].verdict == "consistent"
    for name in ("artemisinin", "caffeine", "menthol", "toluene"):
        assert verify(name, spectrum).candidates[0].probability < 0.25


@pytest.mark.parametrize("verb", ["identify", "elucidate", "verify"])
def test_noise_is_refused_by_every_verb(small_library, verb):
    x = np.arange(600, 4000, 2.0)
    ir = {"wavenumber": x, "absorbance": np.random.default_rng(0).normal(0.1, 0.01, len(x))}
    structures = ["ethanol"] * (verb == "verify")
    with pytest.raises(molsleuth.InputError, match="noise"):
        getattr(molsleuth, verb)(*structures, {"ir": ir}, formula="C2H6O", library=small_library)
