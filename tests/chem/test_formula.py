import pytest
from rdkit import Chem
from rdkit.Chem import Descriptors, rdMolDescriptors

from molsleuth import InputError
from molsleuth.chem.feasibility import require_feasible
from molsleuth.chem.formula import Formula
from molsleuth.chem.mass import mw_windows, mz_windows


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("C9H8O4", "C9H8O4"),
        (" C9 H8 O4 ", "C9H8O4"),
        ("C₉H₈O₄", "C9H8O4"),
        ("O4C9H8", "C9H8O4"),
        ("CH3(CH2)2OH", "C3H8O"),
        ("ClC7H5O2", "C7H5ClO2"),
        ("C5H14NO+", "C5H14NO+"),
        ("C6H14N2+", "C6H14N2+"),
        ("C12H14N2+2", "C12H14N2+2"),
        ("[C12H14N2]2+", "C12H14N2+2"),
        ("C₁₂H₁₄N₂²⁺", "C12H14N2+2"),
        ("C2H3O2−", "C2H3O2-"),
    ],
)
def test_formulas_as_people_type_them(typed, meant):
    assert str(Formula.parse(typed)) == meant


@pytest.mark.parametrize(
    "typed", ["", "c9h8o4", "C9H804x", "C9H8Xx", "C(H3", "C2H6)", "C9H04", "12"]
)
def test_malformed_formulas_are_refused(typed):
    with pytest.raises(InputError, match="formula"):
        Formula.parse(typed)


def test_real_molecules_agree_with_rdkit_and_are_feasible(compounds):
    for smiles in [*compounds.values(), "CS(F)(F)(F)(F)F", "C[B-](F)(F)F", "CP(C)(C)=O", "C"]:
        mol = Chem.MolFromSmiles(smiles)
        formula = Formula.parse(text := rdMolDescriptors.CalcMolFormula(mol))
        assert str(formula) == text
        assert formula.exact_mass == pytest.approx(Descriptors.ExactMolWt(mol), abs=1e-4)
        require_feasible(formula)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [("C2H8", "more hydrogen"), ("C6H7", "left over"), ("H2O", "no carbon"), ("C2H3NaO2", "Na")],
)
def test_impossible_formulas_say_why(formula, reason):
    with pytest.raises(InputError, match=reason):
        require_feasible(Formula.parse(formula))


def allows(windows, formula):
    return any(window.holds(Formula.parse(formula)) for window in windows)


@pytest.mark.parametrize("mw", [314, 312, 313.9, 313.98, 311.8786, 311.88])
def test_a_mass_may_be_average_nominal_or_monoisotopic(mw):
    assert allows(mw_windows(mw), "C11H6Br2O")


def test_more_digits_allow_fewer_formulas():
    assert allows(mw_windows(302), "C16H14O6")
    assert allows(mw_windows(302.0427), "C15H10O7")
    assert not allows(mw_windows(302.0427), "C16H14O6")


@pytest.mark.parametrize(
    ("mz", "adduct"),
    [
        (303.0499, "[M+H]+"),
        (303, "M+H"),
        (325.0319, "[M + Na]+"),
        (301.0354, "[M−H]−"),
        (301.0354, None),
        (285.0394, "[M+H-H2O]+"),
        (605.0926, "[2M+H]+"),
        (152.0286, "[M+2H]2+"),
        (347.0409, "[M+HCOO]-"),
    ],
)
def test_adducts_of_quercetin(mz, adduct):
    assert allows(mz_windows(mz, adduct), "C15H10O7")
    assert not allows(mz_windows(mz, adduct), "C15H10O6")


@pytest.mark.parametrize(
    ("typed", "smiles"),
    [
        ("C8H5D3O3", "[2H]C([2H])([2H])Oc1cc(C=O)ccc1O"),
        ("C8H5[2H]3O3", "[2H]C([2H])([2H])Oc1cc(C=O)ccc1O"),
        ("CDCl3", "[2H]C(Cl)(Cl)Cl"),
        ("CH3OT", "CO[3H]"),
        ("[13C]2H5[15N]O2", "[15NH2][13CH2][13C](=O)O"),
        ("[13C2]H5(15N)O2", "[15NH2][13CH2][13C](=O)O"),
        ("C¹³CH₆O", "C[13CH2]O"),
        ("C2H3[18O]2-", "CC(=[18O])[18O-]"),
    ],
)
def test_labels_count_in_the_mass_but_not_in_the_elements(typed, smiles):
    formula, mol = Formula.parse(typed), Chem.MolFromSmiles(smiles)
    assert formula == Formula.of_mol(mol) == Formula.parse(str(formula))
    assert str(formula.plain) == rdMolDescriptors.CalcMolFormula(mol)
    assert formula.exact_mass == pytest.approx(Descriptors.ExactMolWt(mol), abs=1e-5)
    assert formula.average_mass == pytest.approx(Descriptors.MolWt(mol), abs=1e-3)
    assert formula.nominal_mass == round(formula.exact_mass)


@pytest.mark.parametrize(
    ("typed", "parent", "whole"),
    [
        ("C14H22N2O.HCl", "C14H22N2O", 270.80),
        ("C14H22N2O · HCl · H2O", "C14H22N2O", 288.82),
        ("HCl.C14H22N2O", "C14H22N2O", 270.80),
        ("C5H9N3·2HCl", "C5H9N3", 184.07),
        ("C8H10N4O2.H2O", "C8H10N4O2", 212.21),
        ("C8H10N4O2.0.5H2O", "C8H10N4O2", 203.20),
        ("C8H10N4O2·½H2O", "C8H10N4O2", 203.20),
        ("C8H10N4O2·xH2O", "C8H10N4O2", 194.19),
        ("C8H11N•TFA", "C8H11N", 235.20),
        ("C16H19ClN2.C4H4O4", "C16H19ClN2", 390.86),
        ("(C17H23NO3)2·H2SO4·H2O", "C17H23NO3", 694.83),
        ("C7H5O2.Na", "C7H6O2", 144.10),
        ("C7H6O2.Na", "C7H6O2", 144.10),
        ("C7H5O2-.Na+", "C7H6O2", 144.10),
        ("C5H14NO.Cl", "C5H14NO+", 139.62),
        ("C5H14NO+.Cl-", "C5H14NO+", 139.62),
        ("C14H23ClN2O", "C14H23ClN2O", 270.80),
    ],
)
def test_a_salt_gives_its_parent_and_agrees_with_either_mass(typed, parent, whole):
    formula = Formula.parse(typed)
    assert str(formula.plain) == parent
    assert Formula.parse(str(formula)) == formula
    assert allows(mw_windows(whole), typed)
    assert allows(mw_windows(round(formula.average_mass, 2)), typed)
    assert not allows(mw_windows(whole + 2), typed)


@pytest.mark.parametrize("typed", ["C8H11N.", ".HCl", "C8H11N.Hcl", "0C8H11N.HCl", "[99C]H4"])
def test_malformed_salts_and_labels_are_refused(typed):
    with pytest.raises(InputError, match="formula"):
        Formula.parse(typed)


@pytest.mark.parametrize(
    ("mz", "spellings"),
    [
        (181.0495, "[M+H]+ M+H MH+ (M+H)+ [m+h]+ [M+H]1+ [M+H]⁺"),
        (180.0417, "[M]+ M+. [M]+•"),
        (179.0339, "[M-H]+"),
        (179.0350, "[M-H]- M-H [M−H]⁻"),
        (198.0761, "M+NH4 M+NH4+"),
        (219.0054, "M+K"),
        (225.0405, "[M+FA]- [M+FA-H]- M+FA M+HCOO [M+HCO2]- [M+HCOOH-H]- [M-H+FA]-"),
        (239.0561, "[M+Ac]- M+Ac [M+OAc]- [M+HAc-H]- M+Hac-H [M+CH3COO]- [M+Ac-H]-"),
        (293.0278, "[M+TFA]- M+TFA-H"),
        (222.0761, "M+ACN+H [M+H+CH3CN]+"),
        (213.0757, "[M+MeOH+H]+"),
        (259.0635, "M+DMSO+H"),
        (163.0390, "[M+H-H2O]+ M-H2O+H [M-OH]+"),
        (165.0182, "[M-CH3]+"),
        (201.0169, "M+Na-2H"),
        (91.0284, "M+2H [M+2H]2+ [M+2H]++ [M+2H]+2 [M+2H]²⁺"),
        (102.0194, "M+H+Na"),
        (89.0139, "[M-2H]2- M-2H"),
        (383.0737, "[2M+Na]+ 2M+Na"),
        (405.0827, "[2M+FA]-"),
    ],
)
def test_adducts_of_aspirin_as_chemists_write_them(mz, spellings):
    for adduct in spellings.split():
        [window] = mz_windows(mz, adduct)
        assert (window.low + window.high) / 2 == pytest.approx(180.04226, abs=2e-4), adduct


@pytest.mark.parametrize(
    "adduct",
    "[M+H]- [M+2H]+ [M+H]2+ [M+Cl]+ [M+FA]+ M+Na-H [M+Xy]+ [M+BOC]+ [M-Ac]+ M+2H2+ M-2H2-".split(),  # noqa: SIM905
)
def test_unknown_and_self_contradicting_adducts_are_refused(adduct):
    with pytest.raises(InputError, match="adduct"):
        mz_windows(200.1, adduct)
