import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import molsleuth
from molsleuth import Evidence, InputError, build_library
from molsleuth.library.installed import open_libraries

# These references are unlike the predictions on purpose, to show which of the two is matched.
record_spectra = partial(molsleuth.record_spectra, force=True)
SMILES = {
    "menthol": "CC1CCC(C(C)C)C(O)C1",
    "vanillin": "COc1cc(C=O)ccc1O",
    "ethyl acetate": "CCOC(C)=O",
}
WAVENUMBER = np.arange(600, 3600, 4.0)
BANDS = sum(np.exp(-(((WAVENUMBER - centre) / 15) ** 2)) for centre in (900, 1350, 2100, 2500))
ODD_IR = {"wavenumber": WAVENUMBER.tolist(), "absorbance": BANDS.tolist(), "phase": "atr"}


@pytest.fixture
def library(small_library, tmp_path):
    (path := tmp_path / "ours.lib").write_bytes(small_library.read_bytes())
    return path


def first(query, library):
    return molsleuth.identify(query, library=library).candidates[0]


@pytest.mark.parametrize(
    ("name", "technique"),
    [("menthol", "c13"), ("menthol", "hsqc"), ("vanillin", "h1"), ("ethyl acetate", "hsqc")],
)
def test_a_reference_is_matched_in_place_of_the_prediction(library, spectra, name, technique):
    query = {technique: spectra[name][technique]}
    before = first(query, library)
    record_spectra(library, SMILES[name], Evidence.from_query(spectra[name]))
    after = first(query, library)
    fit = after.fits[technique]
    assert (after.name, fit.from_reference) == (name, True)
    assert not before.fits[technique].from_reference
    assert max(fit.error_ppm) <= 0.01
    assert fit.count("fits") == len(fit.assignments)
    assert after.score > before.score


def test_a_reference_has_the_tighter_tolerance(library, spectra):
    shifts = spectra["menthol"]["c13"]
    query = {"c13": [shifts[0], shifts[1] + 2.6, *shifts[2:]]}
    assert first(query, library).fits["c13"].count("misfit") == 0
    record_spectra(library, SMILES["menthol"], Evidence(c13=shifts))
    assert first(query, library).fits["c13"].count("misfit") == 1


@pytest.mark.parametrize(
    "query",
    [{"c13": [158.0, 77.9, 35.0, 5.0]}, {"ir": ODD_IR}, {"ir": ODD_IR | {"phase": "liquid"}}],
)
def test_a_reference_unlike_the_prediction_passes_the_screen(library, monkeypatch, query):
    for name in ("SCREENED", "SHORTLISTED", "UNINDEXED_FINALISTS"):
        monkeypatch.setattr(f"molsleuth.propose.library.{name}", 10)
    assert first(query, library).name != "ethyl acetate"
    record_spectra(library, SMILES["ethyl acetate"], Evidence.from_query(query))
    found = first(query, library)
    assert found.name == "ethyl acetate"
    assert [fit["from_reference"] for fit in found.to_json()["fit"].values()] == [True]


@pytest.mark.parametrize("phase", ["atr", None, "liquid", "gas"])
def test_an_ir_reference_stands_for_its_own_phase(tmp_path, phase):
    record_spectra(path := tmp_path / "a.lib", "CCO", Evidence(ir=ODD_IR))
    fit = first({"ir": ODD_IR | {"phase": phase}}, path).fits["ir"]
    assert fit.from_reference == (fit.correlation > 0.99) == (phase in ("atr", None))


def test_an_ir_reference_has_the_tighter_tolerance(tmp_path):
    """The same curve is scored as a prediction and as a reference."""
    own, other = (molsleuth.predict(s).to_json()["ir"] for s in ("CCCCCO", "CCOCC"))
    (source := tmp_path / "a.smi").write_text("CCCCCO")
    path = build_library([source], tmp_path / "a.lib").path
    before = [first({"ir": ir}, path) for ir in (own, other)]
    record_spectra(path, "CCCCCO", Evidence(ir=own))
    after = [first({"ir": ir}, path) for ir in (own, other)]
    assert after[1].fits["ir"].correlation == pytest.approx(before[1].fits["ir"].correlation, 0.02)
    assert after[0].score > before[0].score + 1
    assert after[1].score < before[1].score - 0.25


def test_verify_and_elucidate_match_a_reference_of_any_library(small_library, tmp_path, spectra):
    odd, usual = {"c13": [165, 66, 26, 10]}, {"c13": spectra["ethyl acetate"]["c13"]}
    record_spectra(own := tmp_path / "own.lib", "CCOC(C)=O", Evidence(**odd))

    def verdicts(*library):
        found = (molsleuth.verify("O=C(C)OCC", query, library=library) for query in (odd, usual))
        return [result.candidates[0].verdict for result in found]

    assert verdicts(small_library) == ["inconsistent", "consistent"]
    assert verdicts(small_library, own) == ["consistent", "inconsistent"]
    best = molsleuth.elucidate(odd, formula="C4H8O2", library=[small_library, own]).candidates[0]
    assert (best.name, best.fits["c13"].from_reference) == ("ethyl acetate", True)


def test_other_molecules_keep_their_scores(library, spectra):
    def scores():
        found = molsleuth.identify(spectra["vanillin"], library=library, top=100).candidates
        return {one.name: one.score for one in found if one.name != "menthol"}

    before = scores()
    record_spectra(library, SMILES["menthol"], Evidence.from_query(spectra["menthol"]))
    assert scores() == before


def test_a_reference_overrules_the_prediction_in_another_library(small_library, tmp_path, spectra):
    record_spectra(own := tmp_path / "own.lib", "CCOC(C)=O", Evidence(c13=[165, 66, 26, 10]))
    result = molsleuth.identify(spectra["ethyl acetate"], library=[small_library, own], top=100)
    assert [c.library for c in result.candidates if c.smiles == "CCOC(C)=O"] == ["own"]


def test_records_of_different_techniques_are_one_sample(tmp_path):
    record_spectra(path := tmp_path / "a.lib", "CCO", Evidence(h1=[3.9, 1.0]))
    record_spectra(path, "CCO", Evidence(c13=[55, 20]))
    fits = first({"c13": [55, 20], "h1": [3.9, 1.0]}, path).fits
    assert (fits["c13"].error_ppm, fits["h1"].error_ppm) == ((0,), (0,))


def test_each_of_several_samples_is_found(library, monkeypatch):
    monkeypatch.setattr("molsleuth.propose.library.SCREENED", 10)
    monkeypatch.setattr("molsleuth.propose.library.SHORTLISTED", 10)
    samples = [158.0, 78.0, 35.0, 5.0], [190.0, 45.0, 28.0, 22.0], [171.1, 60.4, 21.0, 14.2]
    for shifts in samples:
        record_spectra(library, SMILES["ethyl acetate"], Evidence(c13=shifts))
    for shifts in samples:
        found = first({"c13": shifts}, library)
        assert (found.name, found.fits["c13"].error_ppm) == ("ethyl acetate", (0,))


def test_one_diastereomer_does_not_hide_the_others(small_library, tmp_path, spectra):
    other = [c + 5 * (-1) ** i for i, c in enumerate(spectra["menthol"]["c13"])]
    record_spectra(own := tmp_path / "own.lib", SMILES["menthol"], Evidence(c13=other))
    assert first({"c13": other}, [small_library, own]).library == "own"
    found = first({"c13": spectra["menthol"]["c13"]}, [small_library, own])
    assert (found.name, found.library) == ("menthol", "small")
    for shifts, from_reference in ((other, True), (spectra["menthol"]["c13"], False)):
        (found,) = molsleuth.verify(SMILES["menthol"], {"c13": shifts}, library=own).candidates
        assert (found.verdict, found.fits["c13"].from_reference) == ("consistent", from_reference)


def test_a_table_gives_typed_peaks_and_names_files(tmp_path):
    (tmp_path / "nmr").mkdir()
    (tmp_path / "nmr" / "ether.txt").write_text("13C NMR (CDCl3) δ 77.48, 77.16, 76.84, 65.9, 15.2")
    (source := tmp_path / "a.csv").write_text(
        'smiles,C,13C,file\nCCO,52.1,"58.3, 18.4",\n'
        "CCOCC,64.8,,nmr\\ether.txt\nCCCCCC,83.6,gone.jdx,\n"
    )
    built = build_library([source], tmp_path / "a.lib")
    stored = [entry.spectra for entry in open_libraries(built.path)[0].entries()]
    shifts = [[json.loads(text)["c13"] for text in own] for own in stored]
    assert shifts == [[[58.3, 18.4]], [[65.9, 15.2]], []]
    assert [place for place, _ in built.unread_spectra] == ["a.csv line 4"]


def test_the_command_records_into_an_installed_library(command):
    command("library", "record", "lab", "CCO", "--name", "batch 7", "--c13", "58.3, 18.4")
    (found,) = molsleuth.identify(c13="58.3, 18.4", library="lab").candidates
    assert (found.name, found.fits["c13"].from_reference) == ("batch 7", True)
    with pytest.raises(InputError, match="bundled library cannot"):
        command("library", "record", "bundled", "CCO", "--c13", "58.3, 18.4")
    with pytest.raises(InputError, match="not UTF-8"):
        command("library", "record", "lab", "CCO", "--name", "\udce9thanol", "--c13", "58.3, 18.4")
    with pytest.raises(InputError, match="not a list of bands"):
        command("library", "record", "lab", "CCO", "--ir", "3350, 2970, 1050")


def test_adders_at_once_lose_nothing(tmp_path):
    def add(carbons):
        record_spectra(tmp_path / "a.lib", "C" * carbons, Evidence(c13=[14.0]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(2, 10)))
    assert open_libraries(tmp_path / "a.lib")[0].size == 8
