import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from molsleuth import InputError
from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import graphs_of, mol_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.models.smiles import grammar
from molsleuth.models.smiles import tokens as t
from molsleuth.models.smiles.tokenise import tokenise
from molsleuth.models.smiles.tokens import TOKENS, counts_of

HARD = [
    "C",
    "O=[N+]([O-])c1ccc2ccccc2c1",
    "CS(=O)(=O)N=[N+]=[N-]",
    "COP(=S)(OC)O[SiH](C)C",
    "C12C3C4C1C1C2C3C41",
    "C[N+](C)(C)CCO",
    "c1cc2ccc3cccc4ccc(c1)c2c34",
    "c1ccc2cccc-2cc1",
    *("C" * size + "c1ccccc1" for size in (25, 26, 27, 50)),
]


def read_back(tokens, counts):
    state = grammar.start(counts)
    for token in tokens:
        assert grammar.allows(state, token)
        grammar.advance(state, token)
    return mol_of(grammar.graphs_from(state[None]), 0)


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_every_writing_is_allowed_and_reads_back(compounds, seed):
    texts = [Chem.CanonSmiles(smiles, useChiral=False) for smiles in (*compounds.values(), *HARD)]
    graphs = graphs_of(map(parse_smiles, texts))
    ranks = None if seed is None else np.random.default_rng(seed).random(len(graphs.atoms))
    for text, tokens, length, counts in zip(texts, *tokenise(graphs, ranks), strict=True):
        formula = Formula.parse(CalcMolFormula(parse_smiles(text)))
        np.testing.assert_array_equal(counts, counts_of(formula))
        assert Chem.MolToSmiles(read_back(tokens[:length], counts)) == text


def test_a_writing_has_one_kekule_form():
    forms = [Chem.MolFromSmiles(s, sanitize=False) for s in ("CC1=CC=CC=C1O", "CC1C=CC=CC=1O")]
    for mol in forms:
        mol.UpdatePropertyCache()
    first, second = tokenise(graphs_of(forms)).tokens
    np.testing.assert_array_equal(first, second)


def test_what_the_vocabulary_lacks():
    assert tokenise(graphs_of([parse_smiles("C[Se]C"), parse_smiles("C" * 61)])).lengths.sum() == 0
    with pytest.raises(InputError, match="does not know Se"):
        counts_of(Formula.parse("C2H6Se"))


FORMULAS = ["C4H8O2", "C6H6", "C5H5N", "C3H4ClNO2", "C4H10O3S", "C3H9O4P", "C7H8", "C4H12N+"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(FORMULAS), st.integers(0, 2**32))
def test_any_allowed_tokens_that_end_make_a_molecule_of_the_formula(formula, seed):
    rng, ended = np.random.default_rng(seed), 0
    usual = np.where(TOKENS[:, t.CHARGE] != 0, 0.2, 1.0)
    while ended < 3:
        state = grammar.start(counts_of(Formula.parse(formula)))
        while (chances := usual * [grammar.allows(state, k) for k in range(len(TOKENS))]).any():
            if not (token := rng.choice(len(TOKENS), p=chances / chances.sum())):
                mol = mol_of(grammar.graphs_from(state[None]), 0)
                assert (CalcMolFormula(mol), len(Chem.GetMolFrags(mol))) == (formula, 1)
                ended += 1
                break
            grammar.advance(state, token)
