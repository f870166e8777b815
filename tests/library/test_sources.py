"""Lists of compounds as inventories, spreadsheets and other databases write them."""

import pytest
from rdkit import Chem

from molsleuth.library.build import build_library
from molsleuth.library.filters import Filters
from molsleuth.library.sources import read_source
from molsleuth.library.store import Library


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Name\tSMILES\tMW\nethyl acetate\tCCOC(C)=O\t88\n"),
        ("a.smi", "SMILES,Name\nCCOC(C)=O,ethyl acetate\n"),
        ("a.smi", "CCOC(C)=O\tethyl acetate\t88\n"),
        ("a.smi", "CCOC(C)=O |$;;;;;$| ethyl acetate\n"),
        ("a.csv", "Chemical Name,Structure (SMILES)\nethyl acetate,CCOC(C)=O\n"),
        ("a.csv", "cmpdname,isosmiles,iupacname\nethyl acetate,CCOC(C)=O,ethyl ethanoate\n"),
        ("a.csv", "name,smiles,cas,id,organism,h1\nethyl acetate,CCOC(C)=O,#N/A,-,NA,n/a,\n"),
    ],
)
def test_a_source_reads_like_a_clean_one(tmp_path, name, text):
    (source := tmp_path / name).write_text(text)
    (row,) = read_source(source)
    assert list(filter(None, row[1:])) == ["CCOC(C)=O", "ethyl acetate"]


@pytest.mark.parametrize(("title", "name"), [("Untitled Document-1", ""), ("ether.mol", "ether")])
def test_a_drawing_is_not_named_as_its_document(tmp_path, title, name):
    (source := tmp_path / "a.mol").write_text(title + Chem.MolToMolBlock(Chem.MolFromSmiles("COC")))
    assert [row.name for row in read_source(source)] == [name]


def test_a_list_without_quotes_is_not_stored_as_its_first_peak(tmp_path):
    (source := tmp_path / "a.csv").write_text("smiles,c13\nCCO,58.3, 18.4\nCO,50.4\n")
    built = build_library([source], tmp_path / "a.lib")
    assert built.molecules == 1
    assert built.skipped[0][0].startswith("a.csv line 2 (more cells than headings")


@pytest.mark.parametrize(
    "filters",
    [Filters("Mentha piperita"), Filters("Mentha x piperita"), Filters(None, "terpenoids")],
)
def test_filters_pass_over_plurals_and_the_sign_of_a_hybrid(tmp_path, filters):
    text = "smiles,organism,class\nCO,Mentha spicata,\nCCO,Mentha × piperita,Terpenoid\n"
    (source := tmp_path / "a.csv").write_text(text, "utf-8")
    library = Library(build_library([source], tmp_path / "a.lib").path)
    assert filters.rows(library, 0).tolist() == [1]
