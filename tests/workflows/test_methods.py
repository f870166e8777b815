"""SPECTRE and the IR transformer, alone and as hints."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

import molsleuth
from molsleuth import InputError
from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import mol_of
from molsleuth.evaluation.charts import save_charts
from molsleuth.evaluation.transformer import measure
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.propose.beams import write_structures


def gas(smiles):
    return molsleuth.predict(smiles, phase="gas").ir


def test_spectre_takes_the_mass_as_an_input_and_not_as_a_filter(spectra, small_library):
    result = molsleuth.identify(spectra["menthol"], mw=156, library=small_library, method="spectre")
    cosines = [candidate.score for candidate in result.candidates]
    assert (result.candidates[0].name, result.to_json()["method"]) == ("menthol", "spectre")
    assert len({candidate.formula for candidate in result.candidates}) > 3
    assert cosines == sorted(cosines, reverse=True) and 0.6 < cosines[0] <= 1


@pytest.mark.parametrize(
    ("verb", "options", "message"),
    [
        ("identify", {"method": "spectre", "ir": "1740, 1240"}, "NMR only"),
        ("identify", {"method": "spectre", "c13": list(np.arange(700) / 4)}, "at most 600"),
        ("identify", {"method": "transformer", "c13": [20.0]}, "choose best or spectre"),
        ("elucidate", {"method": "transformer", "c13": [20.0], "formula": "C2H6"}, "whole IR"),
    ],
)
def test_a_method_says_what_it_needs(small_library, verb, options, message):
    with pytest.raises(InputError, match=message):
        getattr(molsleuth, verb)(library=small_library, **options)


def test_a_natural_product_gets_its_class_and_a_synthetic_none(spectra, small_library):
    hints = molsleuth.identify(spectra["menthol"], library=small_library).hints
    assert (hints.pathway.name, hints.superclass.name) == ("Terpenoids", "Monoterpenoids")
    shifts = {p["shift"] for p in molsleuth.predict("FC(F)(F)c1ccc(Br)c(c1)[N+](=O)[O-]").c13}
    assert molsleuth.identify(c13=sorted(shifts), library=small_library).hints.pathway is None


def test_the_substructures_shown_are_there(spectra, small_library):
    hints = molsleuth.identify(spectra["ethyl acetate"], mw=88, library=small_library).hints
    ester = Chem.MolFromSmiles("CCOC(C)=O")
    assert hints.substructures
    assert all(ester.HasSubstructMatch(Chem.MolFromSmarts(g.name)) for g in hints.substructures)


def test_an_unlisted_compound_gets_relatives_of_other_formulas(small_library):
    shifts = {peak["shift"] for peak in molsleuth.predict("CCOc1cc(C=O)ccc1O").c13}
    result = molsleuth.identify(c13=sorted(shifts), formula="C9H10O3", library=small_library)
    assert result.not_listed > 0.5
    assert "vanillin" in [relative.entry.name for relative in result.hints.relatives[:2]]


def test_functional_groups_come_with_an_ir_spectrum(small_library):
    result = molsleuth.identify({"ir": gas("N#CCCC(=O)OCC")}, library=small_library)
    assert {g.name for g in result.hints.groups if g.probability > 0.5} == {
        "alkane",
        "ester",
        "nitrile",
    }


def test_the_transformer_alone_writes_the_structure(small_library):
    query = {"ir": gas("CC(=O)c1ccc(Cl)cc1"), "formula": "C8H7ClO"}
    result = molsleuth.elucidate(query, library=small_library, method="transformer")
    assert result.candidates[0].smiles == "CC(=O)c1ccc(Cl)cc1"
    assert len({candidate.entry.skeleton for candidate in result.candidates}) == 10


def test_an_element_outside_the_vocabulary_is_named_and_the_default_does_without(small_library):
    query = {"ir": gas("CC[Se]CC"), "formula": "C4H10Se"}
    with pytest.raises(InputError, match="does not know Se"):
        molsleuth.elucidate(query, library=small_library, method="transformer")
    assert molsleuth.elucidate(query, library=small_library).candidates[0].formula == "C4H10Se"


FORMULAS = ["CH4O", "C6H6", "C7H7NO2", "C5H14NO+", "C4H11O4P", "C6H4BrClS", "C12H22O11", "C9H7N"]


@settings(max_examples=16, derandomize=True, deadline=None)
@given(st.sampled_from(FORMULAS), st.integers(0, 2**32), st.booleans())
def test_whatever_the_spectrum_every_beam_is_a_molecule_of_the_formula(formula, seed, constrained):
    noise = np.random.default_rng(seed).random(200) ** 6
    ir = IrSpectrum(wavenumber=np.linspace(500, 3900, 200), absorbance=noise)
    written = write_structures(IrTransformer(), ir, Formula.parse(formula), constrained=constrained)
    graphs, scores = written.graphs, written.scores
    mols = [mol_of(graphs, number) for number in range(graphs.size)]
    assert mols or not constrained
    assert all(CalcMolFormula(mol) == formula for mol in mols)
    assert len(set(map(Chem.MolToSmiles, mols))) == len(mols)
    assert np.exp(scores).sum() < 1.001


def test_the_cache_changes_no_beam():
    job = IrTransformer(), IrSpectrum(**gas("CCOC(=O)CCC#N")), Formula.parse("C6H9NO2")
    cached, plain = (write_structures(*job, cached=way).scores[:10] for way in (True, False))
    np.testing.assert_allclose(cached, plain, atol=1e-3)


def test_the_transformer_is_evaluated_by_size_and_group(tmp_path):
    # The last spectrum is not that of its structure, so it is missed.
    pairs = [(s, s) for s in ("CCCCCC(C)=O", "CCCCCCC=O", "CCCC(=O)CCC", "CC(C)CCC(C)=O")]
    pairs += [("CC1CCCC(C)O1", "CCCCCCC=O")]
    rows = (json.dumps({"smiles": smiles, "ir": gas(source)}) for smiles, source in pairs)
    (table := tmp_path / "ir.jsonl").write_text("\n".join(rows))
    figures = {own["set"]: own for own in measure(table, None, None)}
    assert (figures["all"]["top-5"], figures["heavy atoms:  8"]["n"]) == (0.8, 5)
    assert (figures["group: ketone"]["top-5"], figures["group: ether"]["top-5"]) == (1, 0)
    assert figures["all"]["median Tanimoto of misses"] < 0.3
    save_charts(list(figures.values()), chart := tmp_path / "charts.html")
    assert chart.read_text().count("<svg") == 3 and "of 5<" in chart.read_text()
