"""Lists of compounds as inventories, spreadsheets and other databases write them."""

import pytest
from rdkit import Chem

from molsleuth import InputError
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


def test_lotus_joins_classes_with_a_dollar(tmp_path):
    header = "structure_smiles,structure_taxonomy_npclassifier_01pathway"
    (source := tmp_path / "a.csv").write_text(f"{header}\nCCO,Alkaloids $ Terpenoids\n")
    (entry,) = Library(build_library([source], tmp_path / "a.lib").path).entries()
    assert entry.classes == ("Alkaloids", "Terpenoids")


@pytest.mark.parametrize("line", ["{smiles}\t{name}\n", "{name}\t{smiles}\n"])
@pytest.mark.parametrize("last", ['2"-ol', 'ol 2"', "ol"])
def test_a_stray_quote_among_tabs_is_text(tmp_path, line, last):
    rows = [("smiles", "name"), ("CO", '"first'), ("CCO", "second"), ("CCCO", last), ("CC", "end")]
    (source := tmp_path / "a.tsv").write_text(
        "".join(line.format(smiles=s, name=n) for s, n in rows)
    )
    assert [row[:3] for row in read_source(source)] == [
        (f"a.tsv line {number}", *row) for number, row in enumerate(rows[1:], 2)
    ]


def test_a_stray_quote_among_commas_is_named_even_if_a_later_one_closes_it(tmp_path):
    (source := tmp_path / "a.csv").write_text('smiles,name\nCO,"first\nCCO,second\nCCCO,ol 2"\n')
    with pytest.raises(InputError, match="line 2 has a quote"):
        list(read_source(source))


@pytest.mark.parametrize(
    "text", ['smiles,name\nCO,"wood\nspirit"', 'name,smiles\n"wood\nspirit",CO']
)
@pytest.mark.parametrize("delimiter", ",\t")
def test_a_quoted_cell_may_span_lines(tmp_path, text, delimiter):
    (source := tmp_path / "a.csv").write_text(text.replace(",", delimiter))
    assert [row[1:3] for row in read_source(source)] == [("CO", "wood\nspirit")]
