import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

import molsleuth
from molsleuth import InputError
from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import graphs_of, join, mol_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.propose.moves import neighbours_of
from molsleuth.propose.splice import Splicer, stock

ETHYL_4_NITROBENZOATE = {
    "c13": [164.7, 150.5, 135.9, 130.7, 123.5, 62.0, 14.2],
    "h1": [
        {"shift": 8.29, "n": 2},
        {"shift": 8.22, "n": 2},
        {"shift": 4.44, "n": 2},
        {"shift": 1.43, "n": 3},
    ],
    "formula": "C9H9NO4",
}


@pytest.fixture
def elucidate(small_library):
    return lambda query, **options: molsleuth.elucidate(query, library=small_library, **options)


def test_a_formula_with_no_known_isomer_is_solved(elucidate):
    result = elucidate(ETHYL_4_NITROBENZOATE)
    best = result.candidates[0]
    assert (best.smiles, best.known) == ("CCOC(=O)c1ccc([N+](=O)[O-])cc1", False)
    mols = [Chem.MolFromSmiles(candidate.smiles) for candidate in result.candidates]
    assert {CalcMolFormula(mol) for mol in mols} == {"C9H9NO4"}
    assert len({Chem.MolToInchiKey(mol)[:14] for mol in mols}) == 10


def test_a_known_compound_gets_its_name(elucidate, spectra):
    best = elucidate(spectra["vanillin"], formula="C8H8O3", effort=0.5).candidates[0]
    assert (best.name, best.known) == ("vanillin", True)


def test_one_seed_gives_one_result(elucidate):
    first, second = (elucidate(ETHYL_4_NITROBENZOATE, effort=0.3, seed=3).to_json() for _ in "12")
    assert first == second


@pytest.mark.parametrize(
    ("formula", "shifts", "smiles"),
    [
        ("CH4", [-2.3], "C"),
        ("CH4O", [50.4], "CO"),
        ("C2H6OS", [40.8], "CS(C)=O"),
        ("C4H12N+", [56.0], "C[N+](C)(C)C"),
    ],
)
def test_the_smallest_and_the_charged(elucidate, formula, shifts, smiles):
    assert elucidate({"c13": shifts, "formula": formula}).candidates[0].smiles == smiles


def test_every_move_and_splice_keeps_the_formula_and_is_one_valid_molecule(compounds):
    rng = np.random.default_rng(0)
    donors = join([graphs_of(map(parse_smiles, compounds.values())), stock()])
    for smiles in compounds.values():
        formula = CalcMolFormula(mol := parse_smiles(smiles))
        moved = neighbours_of(graphs_of([mol]), np.zeros(25, np.int64), rng)
        pieced = Splicer(donors, Formula.parse(formula)).isomers(np.ones(donors.size), 60, rng)
        made = join([moved, pieced])
        assert made.size
        for isomer in (mol_of(made, number) for number in range(made.size)):
            assert (CalcMolFormula(isomer), len(Chem.GetMolFrags(isomer))) == (formula, 1)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (None, "--formula"),
        ("C9H30NO4", "impossible"),
        ("C9H10NO4", "impossible"),
        ("C61H124", "60"),
        ("C4H8O2", "7 13C signals"),
    ],
)
def test_formulas_that_cannot_be_right_say_why(elucidate, formula, reason):
    with pytest.raises(InputError, match=reason):
        elucidate(ETHYL_4_NITROBENZOATE | {"formula": formula})


def test_one_signal_too_many_is_noted(elucidate, spectra):
    result = elucidate({"c13": [*spectra["ethyl acetate"]["c13"], 128.4], "formula": "C4H8O2"})
    assert result.candidates[0].name == "ethyl acetate"
    assert "only 4 carbons" in " ".join(result.notes)
