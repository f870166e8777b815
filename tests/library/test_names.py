import json

import pyarrow.parquet as pq
import pytest

from molsleuth import InputError, build_library
from molsleuth.library.installed import BUNDLED_LIBRARY, open_libraries
from molsleuth.library.libraries import find
from molsleuth.library.lookup import look_up
from molsleuth.library.names import tidy
from molsleuth.library.store import Library

GERANIOL, NEROL = r"CC(C)=CCC/C(C)=C/CO", r"CC(C)=CCC/C(C)=C\CO"
MENTHOL, ITS_MIRROR = "CC(C)[C@@H]1CC[C@@H](C)C[C@H]1O", "CC(C)[C@H]1CC[C@H](C)C[C@@H]1O"
NEOMENTHOL = "CC(C)[C@@H]1CC[C@@H](C)C[C@@H]1O"
R, S = "CC[C@@H](C)O", "CC[C@H](C)O"


@pytest.fixture
def library_of(tmp_path):
    def build(rows, name="a", **options):
        source = tmp_path / f"{name}.smi"
        source.write_text("".join(f"{smiles} {name}\n" for smiles, name in rows.items()), "utf-8")
        return Library(build_library([source], tmp_path / f"{name}.lib", **options).path)

    return build


def only(library):
    (entry,) = library.entries()
    return entry


@pytest.mark.parametrize(
    ("stored", "clean"),
    [
        ("~{N}-methyl-1~{H}-indol-(2~{R})-amine", "N-methyl-1H-indol-(2R)-amine"),
        ("N~2~-acetyl-N^6^-methyllysine", "N²-acetyl-N⁶-methyllysine"),
        ("tricyclo[3.3.1.1^{3,7}]decane", "tricyclo[3.3.1.1³,⁷]decane"),
        ("1$l^{6}-thiolane", "1λ⁶-thiolane"),
        ("<i>tert</i>-butyl &beta;-alaninate", "tert-butyl β-alaninate"),
        (".alpha.-ionone", "alpha-ionone"),
        ("N-ACETYL-L-CYSTEINE", "N-acetyl-L-cysteine"),
        ("Galp-(1->4)-Glcp, R&D lot <5", "Galp-(1->4)-Glcp, R&D lot <5"),
    ],
)
def test_markup_is_removed(stored, clean):
    assert tidy(stored) == clean


@pytest.mark.parametrize("text", ["CID 702", "Q153", "NSC85228", "64-17-5", "17", "EC-2-145"])
def test_a_registry_number_is_no_name_but_a_chemists_label_is(library_of, text):
    library = library_of({"CCO": text})
    assert only(library).name == (None if text[0] in "CN6" else text)
    assert look_up(text, [library])[0][0].smiles == "CCO"


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        ({GERANIOL: "geraniol"}, "geraniol"),
        ({GERANIOL: "geraniol", NEROL: "nerol"}, "geraniol or nerol"),
        ({GERANIOL: "geraniol", NEROL: ""}, "geraniol or 1 more stereoisomer"),
        ({GERANIOL: "geraniol", NEROL: "nerol", "CC(C)=CCCC(C)=CCO": "nerol"}, "geraniol or nerol"),
        ({MENTHOL: "(-)-menthol", ITS_MIRROR: "(+)-menthol"}, "menthol"),
        ({MENTHOL: "(-)-menthol", ITS_MIRROR: "dextromenthol"}, "menthol"),
        (
            {MENTHOL: "(-)-menthol", ITS_MIRROR: "(+)-menthol", NEOMENTHOL: "(+)-neomenthol"},
            "menthol or neomenthol",
        ),
        ({R: "levobutanol", S: "dexbutanol"}, "levobutanol or dexbutanol"),
        ({R: "levobutanol", S: "butanol", "CCC(C)O": "butanol"}, "butanol"),
        ({"C[C@H](N)C(=O)O": "L-alanine", "C[C@H]([NH3+])C(=O)[O-]": "Ala"}, "alanine"),
        (
            {
                f"O=C[C@{a}H](O)[C@{b}H](O)[C@{c}H](O)[C@H](O)CO": f"{name}ose"
                for name, (a, b, c) in zip(
                    ["all", "altr", "gluc", "mann", "gul"],
                    [("", "", ""), ("@", "", ""), ("", "@", ""), ("@", "@", ""), ("", "", "@")],
                    strict=True,
                )
            },
            "allose, altrose, glucose or 2 more stereoisomers",
        ),
    ],
)
def test_an_entry_is_never_named_as_one_of_its_stereoisomers(library_of, rows, shown):
    assert only(library_of(rows)).name == shown


def test_stereoisomers_of_several_libraries_are_all_named(library_of):
    ours, theirs = library_of({GERANIOL: "geraniol"}), library_of({NEROL: "nerol"}, "b")
    both = find(only(ours), [ours, theirs])[0]
    assert (both.name, both.smiles) == ("geraniol or nerol", "CC(C)=CCCC(C)=CCO")
    same = library_of({r"OC/C=C(C)/CCC=C(C)C": "lemonol"}, "c")
    assert find(only(ours), [ours, same])[0].name == "geraniol"
    for _ in range(2):
        assert only(library_of({NEROL: "nerol"}, extend=True)).name == "geraniol or nerol"


def test_names_that_the_second_format_stored_are_shown_as_new_ones(library_of, tmp_path):
    library = library_of({"CCO": "ethanol", "CCNC": "amine", GERANIOL: "geraniol", NEROL: "nerol"})
    table = pq.read_table(library.path).drop_columns("stereoisomer_smiles")
    table = table.set_column(7, "name", [["CID 702", "~{N}-methylethanamine", "nerol"]])
    about = {"molsleuth": json.dumps({"format": 2, "shards": library.shards})}
    pq.write_table(table.replace_schema_metadata(about), tmp_path / "old.lib")
    old = Library(tmp_path / "old.lib")
    assert [e.name for e in old.entries()] == [None, "N-methylethanamine", "geraniol or nerol"]
    assert look_up("N-methylethanamine", [old])[0][0].smiles == "CCNC"


def test_a_drawing_gets_its_own_stereoisomers_name_or_the_users(library_of, tmp_path):
    both, one = (
        library_of({GERANIOL: "geraniol", NEROL: "nerol"}),
        library_of({NEROL: "nerol"}, "b"),
    )
    (file := tmp_path / "mine.smi").write_text(f"{NEROL} fraction 3")
    for given, library, name in [
        (r"OC/C=C(C)/CCC=C(C)C", both, "geraniol"),
        ("OCC=C(C)CCC=C(C)C", both, "geraniol or nerol"),
        (GERANIOL, one, "a stereoisomer of nerol"),
        (file, both, "fraction 3"),
    ]:
        assert look_up(given, [library])[0][0].name == name


@pytest.mark.parametrize(
    ("names", "smiles"),
    [
        ("α-pinene|alpha-pinene|a-pinene|Α‐PINENE|alpha pinene", "CC1=CCC2CC1C2(C)C"),
        ("β-pinene|b-Pinene|(1S,5S)-β-pinene", "C=C1CCC2CC1C2(C)C"),
        ("2,2′-bipyridine|2,2’–Bipyridine", "c1ccc(-c2ccccn2)nc1"),
        ("glucose|D-glucose|D-(+)-Glucose", "OCC1OC(O)C(O)C(O)C1O"),
        ("fumaric acid", "O=C(O)/C=C/C(=O)O"),
        ("Geraniol", GERANIOL),
        ("(−)-menthol", MENTHOL),
        ("neomenthol", NEOMENTHOL),
        ("(Z)-cinnamic acid|cis-cinnamic acid", r"O=C(O)/C=C\c1ccccc1"),
    ],
)
def test_a_name_is_found_as_chemists_type_it_and_comes_back_as_given(names, smiles):
    for name in names.split("|"):
        [(entry, _)] = look_up(name, open_libraries(BUNDLED_LIBRARY))
        assert (entry.name, entry.smiles) == (name, smiles)


def test_a_name_with_another_descriptor_is_not_drawn_as_the_librarys_isomer(library_of):
    library = library_of({"C/C=C/CO": "(E)-crotonol"})
    assert look_up("(Z)-crotonol", [library])[0][0].smiles == "CC=CCO"


@pytest.mark.parametrize("name", ["\udce9ther", "pinene.*", "αβ", "(", ""])
def test_an_unknown_name_gets_one_printable_line(name):
    with pytest.raises(InputError) as refusal:
        look_up(name, open_libraries(BUNDLED_LIBRARY))
    assert len(str(refusal.value).encode().splitlines()) == 1
