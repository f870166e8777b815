import numpy as np
import pytest
from rdkit import Chem

import molsleuth
from molsleuth import InputError

pd = pytest.importorskip("pandas")
ESTER = "CCOC(C)=O"


@pytest.mark.parametrize("technique", ["c13", "h1", "hsqc"])
def test_a_frame_with_the_querys_columns_is_that_query(spectra, technique):
    peaks = spectra["ethyl acetate"][technique]
    expected = molsleuth.read(**{technique: peaks}).evidence.to_query()
    assert molsleuth.read(**{technique: pd.DataFrame(peaks)}).evidence.to_query() == expected


def test_series_and_labelled_frames(spectra, small_library):
    shifts = spectra["vanillin"]["c13"]
    frame = pd.DataFrame({"13C": shifts}, index=range(40, 48))
    for given in (frame, frame["13C"], pd.Series([*shifts, None]), frame.assign(height=1.0)):
        assert [peak.shift for peak in molsleuth.read(c13=given).evidence.c13] == shifts
    assert molsleuth.identify(frame, library=small_library).candidates[0].name == "vanillin"


def test_a_named_index_is_a_column():
    x = pd.Index(np.arange(600.0, 3800, 2), name="wavenumber")
    bands = {1740: 1.0, 1240: 0.8, 1050: 0.6, 1370: 0.4, 2980: 0.2, 850: 0.1}
    heights = sum(top * np.exp(-(((x.to_numpy() - at) / 15) ** 2)) for at, top in bands.items())
    curve = pd.DataFrame({"absorbance": heights}, index=x)
    ir = molsleuth.read(ir=curve).evidence.ir
    assert ir.wavenumber[np.argmax(ir.absorbance)] == pytest.approx(1740, abs=3)


@pytest.mark.parametrize("table", [{}, {"colour": ["red", "green"]}])
def test_a_frame_without_peaks_is_refused(table):
    with pytest.raises(InputError):
        molsleuth.read(c13=pd.DataFrame(table))


def test_a_molecule_keeps_its_atoms_numbers(spectra, small_library):
    mol = Chem.RenumberAtoms(Chem.MolFromSmiles(ESTER), [3, 0, 1, 2, 4, 5])
    prediction = molsleuth.predict(mol)
    assert prediction.smiles == ESTER
    assert max(prediction.c13, key=lambda peak: peak["shift"])["atom"] == 0
    for given in (mol, [Chem.AddHs(mol)]):
        result = molsleuth.verify(given, c13=spectra["ethyl acetate"]["c13"], library=small_library)
        (judged,) = result.candidates
        assert judged.name == "ethyl acetate"
        assert [list(a.atoms) for a in judged.assignments if a.measured[0] > 170] == [[0]]


def test_a_molecule_is_recorded(spectra, tmp_path):
    evidence = molsleuth.read(**spectra["ethyl acetate"]).evidence
    built = molsleuth.record_spectra(
        tmp_path / "a.lib", Chem.MolFromSmiles(ESTER), evidence, force=True
    )
    assert built.molecules == 1


@pytest.mark.parametrize("mol", [None, Chem.Mol(), Chem.MolFromSmiles("c1cccc1", sanitize=False)])
def test_what_is_no_molecule_is_refused(mol):
    with pytest.raises(InputError):
        molsleuth.predict(mol)
    with pytest.raises(InputError):
        molsleuth.verify(mol, c13=[20.0, 30.0])
