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
