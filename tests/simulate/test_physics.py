import numpy as np
import pytest
from rdkit import Chem

from molsleuth.chem.structure import parse_smiles
from molsleuth.simulate.layout import WAVENUMBERS_CM
from molsleuth.simulate.modes import conformer_modes
from molsleuth.simulate.spectrum import simulate_spectrum


def minima_of(smiles, conformers=3):
    return conformer_modes(Chem.AddHs(parse_smiles(smiles)), conformers)


def strongest(smiles, low, high):
    """Position and height of the highest point in a range."""
    inside = (low <= WAVENUMBERS_CM) & (high >= WAVENUMBERS_CM)
    spectrum = simulate_spectrum(parse_smiles(smiles)) * inside
    return WAVENUMBERS_CM[spectrum.argmax()], spectrum.max()


@pytest.mark.parametrize(
    ("smiles", "count"),
    [
        ("CCO", 3 * 9 - 6),
        ("c1ccccc1", 3 * 12 - 6),
        ("CC#N", 3 * 6 - 6),
        ("Nc1ccccc1", 3 * 14 - 6),
        ("c1ccccc1-c1ccccc1", 3 * 22 - 6),
        ("CC(=O)Oc1ccccc1C(=O)O", 3 * 21 - 6),
        ("C#C", 3 * 4 - 5),
        ("C#CC#N", 3 * 5 - 5),
    ],
)
def test_every_vibration_is_there_and_real(smiles, count):
    for modes in minima_of(smiles):
        assert len(modes.wavenumber) == count
        assert modes.wavenumber.min() > 10


def test_a_free_rotor_is_not_taken_for_a_saddle():
    assert (minima_of("CC#CC")[0].wavenumber < 10).sum() == 1


def test_water_vibrates_at_its_measured_frequencies():
    np.testing.assert_allclose(minima_of("O")[0].wavenumber, [1595, 3657, 3756], rtol=0.02)


def test_butane_has_an_anti_and_a_gauche_conformer():
    anti, gauche = sorted(modes.energy_kcal for modes in minima_of("CCCC", 20))
    assert gauche - anti == pytest.approx(0.78, abs=0.1)


@pytest.mark.parametrize(
    ("smiles", "without", "measured_cm"),
    [
        ("CC(C)=O", "CC(C)O", 1738),
        ("CCOC(C)=O", "CCOCC", 1765),
        ("CCCCCC", "ClC(Cl)(Cl)Cl", 2940),
        ("c1ccccc1", "Fc1c(F)c(F)c(F)c(F)c1F", 3060),
        ("CCO", "COC", 3675),
        ("Oc1ccccc1", "COc1ccccc1", 3655),
    ],
)
def test_a_stretch_lies_where_it_belongs_and_needs_its_bond(smiles, without, measured_cm):
    low, high = measured_cm - 150, measured_cm + 150
    position, height = strongest(smiles, low, high)
    assert position == pytest.approx(measured_cm, rel=0.03)
    assert height > 0.15
    assert strongest(without, low, high)[1] < 0.05


def test_a_symmetric_stretch_does_not_absorb():
    assert strongest("C#C", 1850, 2200)[1] < 0.01
