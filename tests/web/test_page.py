"""The page's own routes and wording, with no browser."""

import numpy as np
import pytest
from rdkit import Chem

import molsleuth
from molsleuth import InputError
from molsleuth.chem.structure import parse_structure
from molsleuth.evidence import Evidence
from molsleuth.processing.spectra import Plane
from molsleuth.readers.contents import PickedSpectrum
from molsleuth.web import zoom
from molsleuth.web.engine import Engine
from molsleuth.web.structures import structures_in
from molsleuth.web.wording import for_the_page
from molsleuth.workflows.read import Reading

PEAKS = "13C NMR δ 171.1, 60.4, 21.0, 14.2"
ESTER, DIOXANE = "CCOC(C)=O", "C1COCCO1"
ESTER_MOL, DIOXANE_MOL = (Chem.MolToMolBlock(Chem.MolFromSmiles(s)) for s in (ESTER, DIOXANE))
ETHANOL_CDXML = """<?xml version="1.0"?><CDXML BondLength="14"><page><fragment id="1">
<n id="2" p="0 0"/><n id="3" p="12 7"/><n id="4" p="24 0" Element="8" NumHydrogens="1"/>
<b id="5" B="2" E="3"/><b id="6" B="3" E="4"/></fragment></page></CDXML>"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{ESTER}\n\n {DIOXANE} ", [ESTER, DIOXANE]),
        (f"{ESTER}\n{DIOXANE_MOL}", [ESTER, DIOXANE]),
        (ESTER + DIOXANE_MOL, [ESTER, DIOXANE]),
        (ESTER + ESTER_MOL, [ESTER]),
        (ESTER_MOL + DIOXANE, [ESTER, DIOXANE]),
        (ESTER_MOL + DIOXANE_MOL, [ESTER, DIOXANE]),
        (f"{ESTER_MOL.strip()}\n{DIOXANE_MOL.strip()}".replace("\n", "\r\n"), [ESTER, DIOXANE]),
        (f"ester{ESTER_MOL}> <a>\nCCO\n\n> <b>\n1\n\n$$$$\n{DIOXANE_MOL}$$$$\n", [ESTER, DIOXANE]),
        (Chem.MolToV3KMolBlock(Chem.MolFromSmiles(ESTER)) + DIOXANE_MOL, [ESTER, DIOXANE]),
        (ETHANOL_CDXML, ["CCO"]),
    ],
)
def test_every_structure_in_a_text_is_found(text, expected):
    assert [Chem.MolToSmiles(parse_structure(one)) for one in structures_in(text)] == expected


@pytest.mark.parametrize("text", [ESTER_MOL[:200], ESTER_MOL[200:], ETHANOL_CDXML[:120]])
def test_part_of_a_structure_is_refused(text):
    with pytest.raises(InputError, match=r"molfile"):
        structures_in(text)


def test_the_api_gives_a_verdict_on_each_molfile_of_a_text(client):
    body = {"text": PEAKS, "structures": ESTER_MOL + DIOXANE_MOL}
    candidates = client.post("/api/verify", json=body).json()["candidates"]
    assert [candidate["smiles"] for candidate in candidates] == [ESTER, DIOXANE]


@pytest.mark.parametrize(
    ("typed", "mass"),
    [("152 amu", 152), ("88,11 g/mol", 88.11), ("1,088.2 Da", 1088.2), ("MW = 88", 88)],
)
def test_a_mass_is_read_as_people_write_it(client, typed, mass):
    assert (
        client.post("/page/read", data={"text": PEAKS, "mw": typed}).json()["query"]["mw"] == mass
    )


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"text": PEAKS, "mw": "about 88"}, "the mass 'about 88' is not a number"),
        ({"text": "13C NMR δ 77.48, 77.16, 76.84"}, "tick “No clean-up”"),
        ({"h1": PEAKS}, "give it as ¹³C"),
    ],
)
def test_errors_speak_of_the_page(client, form, words):
    message = client.post("/page/read", data=form).json()["error"]
    assert words in message and "--" not in message


@pytest.mark.parametrize(
    "message",
    [
        "give it with --formula, or an accurate --mz",
        "give one of them, or run several samples with --batch",
        "or give the table with its option, such as --hsqc, --hmbc, --cosy, --c13 or --h1",
        "give a mass with --mz or --mw",
        "`molsleuth elucidate` proposes structures that are in no library.",
    ],
)
def test_no_option_or_command_is_left_in_a_message(message):
    assert not {"-", "`"} & set(for_the_page(message))


def test_a_filter_is_offered_only_if_a_library_can_serve_it(small_library, tmp_path):
    (table := tmp_path / "mint.csv").write_text("smiles,organism\nCC1CCC(C(C)C)C(O)C1,Mentha\n")
    mint = molsleuth.build_library([table], tmp_path / "mint.lib").path
    assert Engine(small_library, None).filters() == []
    assert Engine([small_library, mint], None).filters() == ["organism"]


def test_a_part_of_a_plane_is_drawn_and_its_summit_found():
    carbons, protons = np.linspace(160, 0, 321), np.linspace(9, 0, 451)
    blob = np.outer(np.exp(-((carbons - 60.5) ** 2)), np.exp(-(((protons - 4.12) / 0.04) ** 2)))
    spectrum = PickedSpectrum("hsqc", data=Plane(carbons, protons, blob, 400.0))
    evidence = Evidence.from_query({"hsqc": [{"c": 60.5, "h": 4.12}, {"c": 14.2, "h": 1.26}]})
    reading = Reading(evidence, evidence, (spectrum,), ["all"])
    view = zoom.View(number=0, window=[(55, 64), (4.4, 3.9)])
    assert zoom.summit(reading, view) == pytest.approx([60.5, 4.12])
    assert zoom.draw(reading, zoom.View(number=0)).count("<circle") == 2
    assert zoom.draw(reading, view).count("<circle") == 1
    assert "<svg" in zoom.draw(reading, zoom.View(number=0, window=[(500, 500), (4.1, 4.1)]))
