"""HMBC, COSY and NOESY, from every kind of list."""

import json

import pytest

from molsleuth.errors import InputError
from molsleuth.techniques import TECHNIQUES
from molsleuth.workflows.read import read

HMBC = {(171.1, 4.12), (14.2, 4.12), (171.1, 2.05)}
LISTS = (
    "1H NMR δ 4.12 (q, 2H, H2-1'), 2.05 (s, 3H, H-2), 1.26 (t, 3H, 2'-H). "
    "13C NMR δ 171.1 (C-1), 60.4 (CH2, C-1'), 21.0 (C-2), 14.2 (C-2'). "
)


def pairs(evidence, name):
    found = map(TECHNIQUES[name].position_of, getattr(evidence, name))
    return {tuple(sorted(pair, reverse=True)) if name != "hmbc" else pair for pair in found}


@pytest.mark.parametrize(
    "text",
    [
        "171.1/4.12, 14.2/4.12, 171.1/2.05",
        "4.12/171.1, 4.12/14.2, 2.05/171.1",
        "4.12/171.1, 14.2, 2.05/171.1",
        "171.1/4.12, 2.05; 14.2/4.12",
        "4.12, 2.05/171.1; 4.12/14.2",
        "4.12 → 171.1, 14.2; 2.05 -> 171.1",
        "4.12: 171.1, 14.2\n2.05: 171.1",
        "4.12 (171.1, 14.2), 2.05 (171.1)",
        "4.12-171.1, 4.12-14.2, 2.05-171.1",
        "(171.1, 4.12), (14.2, 4.12), (171.1, 2.05)",
        "171,1/4,12; 14,2/4,12; 171,1/2,05",
        "171.1 4.12\n14.2 4.12\n171.1 2.05",
        "δH 4.12 to δC 171.1 and 14.2; δH 2.05 to δC 171.1",
        "H-1' (δH 4.12) to C-1 (δC 171.1) and C-2' (δC 14.2), H-2 (δH 2.05) to C-1 (δC 171.1)",
    ],
)
def test_typed_hmbc(text):
    assert pairs(read(hmbc=text).evidence, "hmbc") == HMBC
    for heading in ("HMBC (500 MHz, CDCl3):", "1H-13C gHMBC δH/δC\n"):
        assert pairs(read(text=f"{heading} {text}").evidence, "hmbc") == HMBC


@pytest.mark.parametrize(
    "text",
    [
        "HMBC: H-1′/C-1, C-2′; H3-2/C-1.",
        "Key HMBC correlations: H2-1' → C-1, 2'; H-2 → C-1.",
        "HMBC correlations from H-1' to C-1 and C-2', and from H-2 to C-1.",
        "HMBC: C-1/H-1', H-2; C-2'/H-1'.",
    ],
)
def test_prose_names_atoms_by_the_labels_of_its_lists(text):
    evidence = read(text=f"{LISTS}{text} 1H-1H COSY: H-1'/H-2'. ROESY: H-2 ↔ H-1', H-9").evidence
    assert pairs(evidence, "hmbc") == HMBC
    assert (pairs(evidence, "cosy"), pairs(evidence, "noesy")) == ({(4.12, 1.26)}, {(4.12, 2.05)})
    assert "Not read: 'H-9'." in evidence.notes
    assert (len(evidence.h1), len(evidence.c13)) == (3, 4)


def test_a_chain_of_protons_and_both_sides_of_the_diagonal():
    evidence = read(cosy="3.60/1.55/0.92; 1.55/3.60; 0.92/0.92").evidence
    assert [(peak.h1, peak.h2) for peak in evidence.cosy] == [(3.6, 1.55), (1.55, 0.92)]


@pytest.mark.parametrize(
    "text",
    [
        "HMBC and COSY data, see Table 2.",
        "HMBC, see Tables 1 and 2.",
        "1H-15N HMBC: 8.61/310.2, 7.31/310.2",
        "HSQC-TOCSY: 14.2/4.12, 60.4/1.26",
        "TOCSY δH/δH 4.12/1.26",
    ],
)
def test_what_is_no_list_of_correlations_is_left(text):
    assert read(text=LISTS + text).evidence.techniques == ("c13", "h1")


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        ({"cosy": "171.1/4.12, 14.2/4.12"}, "1H and a 1H"),
        ({"hmbc": "7.2/7.6, 4.1/1.2, 1.2/4.1"}, "13C and a 1H"),
        ({"hmbc": "171.1, 60.4, 21.0"}, "left over"),
        ({"hmbc": "171.1, 60.4, 21.0, 44.2"}, "13C and a 1H"),
        ({"hmbc": "NOESY: 4.12/2.05"}, "--noesy"),
        ({"text": "f2,f1\n4.12,1.26\n1.26,4.12\n2.05,4.12"}, "--cosy or --noesy"),
        ({"text": "1H,13C\n4.12,171.1\n2.05,171.1\n1.26,60.4"}, "--hmbc"),
    ],
)
def test_the_wrong_experiment_is_refused(given, cure):
    with pytest.raises(InputError, match=cure):
        read(**given)


@pytest.mark.parametrize(
    "header", ["", "f2 (ppm),f1 (ppm)\n", "f1,f2\n", "1H,13C\n", "13C,1H\n", "ppm,ppm\n"]
)
def test_a_peak_table_is_named_by_its_file_title_or_option(tmp_path, header):
    table = header + "".join(f"{h},{c}\n" for c, h in HMBC)
    (tmp_path / "a_HMBC.csv").write_text(table)
    for reading in read(tmp_path / "a_HMBC.csv"), read(text=f"HMBC\n{table}"), read(hmbc=table):
        assert reading.evidence.techniques == ("hmbc",)
        assert pairs(reading.evidence, "hmbc") == HMBC


def test_tables_below_one_another():
    text = "HSQC\n1H,13C\n4.12,60.4\nCOSY\n1H,1H\n4.12,1.26\nNOESY\nf2,f1\n2.05,4.12"
    evidence = read(text=text).evidence
    assert (pairs(evidence, "cosy"), pairs(evidence, "noesy")) == ({(4.12, 1.26)}, {(4.12, 2.05)})
    assert len(evidence.hsqc) == 1


ROWS = [
    ["position", "δC, type", "δH (J in Hz)", "1H-1H COSY", "HMBC (H→C)"],
    ["1", "174.0, C", "", "", ""],
    ["2α", "39.8, CH2", "2.72, dd (16.0, 4.4)", "H-2β, 3", "C-1, 3"],
    ["2β", "", "2.45, dd (16.0, 8.8)", "", "C-1"],
    ["3", "68.9, CH", "4.30, m", "H2-2, OH-3", "4a, 2′/6′"],
    ["4", "30.1, CH2", "1.60, m", "H-3", ""],
    ["4a", "140.2, C", "", "", ""],
    ["2′/6′", "128.1, CH", "7.21, d (8.5)", "", "C-4, 6′, 19"],
    ["3-OH", "", "5.05, br s", "", "C-2, C-3"],
    ["1-OMe", "51.9, CH3", "3.68, s", "", "C-1"],
]


@pytest.mark.parametrize("gap", ["\t", " ", " | "])
def test_the_columns_of_a_journal_table(gap):
    rows = [filter(None, row) if gap == " " else row for row in ROWS]
    evidence = read(text="\n".join(map(gap.join, rows))).evidence
    assert pairs(evidence, "hmbc") == {
        (174.0, 2.72), (68.9, 2.72), (174.0, 2.45), (140.2, 4.3), (128.1, 4.3), (30.1, 7.21),
        (128.1, 7.21), (39.8, 5.05), (68.9, 5.05), (174.0, 3.68),
    }  # fmt: skip
    assert pairs(evidence, "cosy") == {
        (2.72, 2.45), (4.3, 2.72), (4.3, 2.45), (5.05, 4.3), (4.3, 1.6),
    }  # fmt: skip
    assert any("'19' in row 2'/6'" in note for note in evidence.notes)
    assert (len(evidence.c13), len(evidence.h1), len(evidence.hsqc)) == (7, 7, 6)


@pytest.mark.parametrize("gap", ["\t", " "])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("HMBC", ["", "1", "1,\n{gap}{gap}{gap}4", ""]),
        ("HMBC", ["", "171.1", "171.1, 14.2", ""]),
        ("HMBC", ["H-2, H-3", "", "", "H-3"]),
        ("HMBC (C→H)", ["2, 3", "", "", "3"]),
    ],
)
def test_hmbc_columns_run_either_way(gap, heading, cells):
    rows = [("1", "171.1", ""), ("2", "21.0", "2.05, s"), ("3", "60.4", "4.12, q")]
    rows += [("4", "14.2", "1.26, t")]
    lines = [gap.join([*row, cell.format(gap=gap)]) for row, cell in zip(rows, cells, strict=True)]
    evidence = read(text="\n".join([gap.join(["no.", "δC", "δH", heading]), *lines])).evidence
    assert pairs(evidence, "hmbc") == HMBC
    assert (len(evidence.c13), len(evidence.h1)) == (4, 3)


def test_a_table_that_a_program_rewrote():
    text = "HMBC,δH,δC,no.\n,,171.1,1.0\n1.0,2.05,21.0,2.0\n1;4,4.12,60.4,3.0\n,1.26,14.2,4.0"
    assert pairs(read(text=text).evidence, "hmbc") == HMBC


def test_a_cell_of_an_unknown_column_is_not_guessed():
    text = "no. δC δH COSY HMBC\n1 171.1, C\n2 21.0, CH3 2.05, s 1\n3 60.4, CH2 4.12, q 4 1, 4"
    evidence = read(text=text + "\n4 14.2, CH3 1.26, t").evidence
    assert pairs(evidence, "hmbc") == HMBC - {(171.1, 2.05)}
    assert any("of which column" in note for note in evidence.notes)


def test_protons_told_apart_inside_a_cell():
    text = "no.\tδC\tδH\tNOESY\n1\t39.8\tβ 2.72, m; α 2.45, m\t\n2\t68.9\t4.30, m\tH-1α"
    assert pairs(read(text=text).evidence, "noesy") == {(4.3, 2.45)}


def test_topspin_nmrium_and_json(tmp_path):
    peaks = "".join(f'<Peak2D F1="{c}" F2="{h}" intensity="5"/>' for c, h in HMBC)
    (tmp_path / "pdata/1").mkdir(parents=True)
    (tmp_path / "acqus").write_text("##$PULPROG= <hmbcgplpndqf>\n")
    (tmp_path / "pdata/1/peaklist.xml").write_text(f"<PeakList>{peaks}</PeakList>")
    zones = [{"signals": [{"x": {"delta": h}, "y": {"delta": c}}]} for c, h in HMBC]
    project = {"spectra": [{"info": {"experiment": "hmbc"}, "zones": {"values": zones}}]}
    for reading in (
        read(tmp_path / "pdata/1/peaklist.xml"),
        read(text=json.dumps(project)),
        read(text=json.dumps({"hmbc": [{"c": c, "h": h} for c, h in HMBC]})),
        read(hmbc=json.dumps(list(HMBC))),
    ):
        assert pairs(reading.evidence, "hmbc") == HMBC


ASSIGNMENT = """>  <NMREDATA_ASSIGNMENT>
C1, 171.1, 1\\
<"C-3,5">, 14.2, 3, 5\\
<"H-2/6">, 4.12, H2, H6\\
a, 2.05, H4\\
b, 2.05, H7\\
lost, 777.777, 8\\
"""


def test_nmredata_with_quoted_and_ambiguous_labels():
    tags = '> <NMREDATA_2D_13C_NJ_1H>\nC1/<"H-2/6">\\\n<"C-3,5">/4.12, I=2\\\nC1/(a, b)\\\n'
    tags += '> <NMREDATA_2D_1H_NJ_1H>\n<"H-2/6">/1.26\\\n> <NMREDATA_2D_1H_D_1H>\na/4.12\\\n'
    evidence = read(text=ASSIGNMENT + tags).evidence
    assert pairs(evidence, "hmbc") == HMBC
    assert (pairs(evidence, "cosy"), pairs(evidence, "noesy")) == ({(4.12, 1.26)}, {(4.12, 2.05)})


@pytest.mark.parametrize(("tag", "protons"), [("", 3), ("> <NMREDATA_1D_1H>\n4.12, N=2\\\n", 1)])
def test_an_nmredata_assignment_stands_in_for_missing_spectra(tag, protons):
    evidence = read(text=ASSIGNMENT + tag).evidence
    assert [peak.shift for peak in evidence.c13] == [171.1, 14.2]
    assert len(evidence.h1) == protons


def test_a_noesy_and_a_roesy_are_joined():
    evidence = read(text="NOESY: 4.12/2.05. ROESY: 4.12/1.26.").evidence
    assert pairs(evidence, "noesy") == {(4.12, 2.05), (4.12, 1.26)}


@pytest.mark.parametrize(
    ("line", "elements"),
    [
        ("19F NMR (376 MHz, CDCl3) δ -62.7. 31P{1H} NMR (162 MHz): 23.1.", ("F", "P")),
        ("19\nF NMR: δ = -113.2 (s)", ("F",)),
        ("δP (162 MHz) 23.1", ("P",)),
        ("19F NMR (376 MHz): no signal from 0 to -200.", ()),
        ("Mp 113 °C. Found: C, 54.5.", ()),
    ],
)
def test_other_nuclei_tell_of_their_element(line, elements):
    evidence = read(text=LISTS.rstrip(". ") + ", " + line).evidence
    assert evidence.elements == elements
    assert len(evidence.c13) == 4
