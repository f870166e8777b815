import json

import pytest

import molsleuth
from molsleuth.web import schemas

QUERY = {
    "id": "7",
    "c13": [171.1, 60.4, 21.0, 14.2],
    "h1": [{"shift": 4.12, "n": 2}, {"shift": 2.05, "n": 3}, {"shift": 1.26, "n": None}],
    "formula": "C4H8O2",
    "solvent": "CDCl3",
}


def post(client, verb, body):
    response = client.post(f"/api/{verb}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def test_identify_answers_as_the_python_interface_does(client, small_library):
    expected = molsleuth.identify(QUERY, library=small_library, top=2).to_json()
    assert post(client, "identify", QUERY | {"top": 2}) == json.loads(json.dumps(expected))
    assert expected["candidates"][0]["name"] == "ethyl acetate"


def test_elucidate(client):
    result = schemas.Result(**post(client, "elucidate", QUERY | {"effort": 0.1}))
    assert (result.candidates[0].smiles, result.candidates[0].known) == ("CCOC(C)=O", True)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("identify", {}),
        ("identify", {"method": "spectre", "organism": "Mentha", "compound_class": "terpenoids"}),
        ("elucidate", {"method": "transformer", "top": 3, "seed": 1}),
    ],
)
def test_a_workflow_gets_only_the_options_that_are_set(client, options_passed, verb, options):
    post(client, verb, QUERY | {"method": None} | options)
    assert options_passed == [options]


def test_verify_takes_one_structure_or_several(client):
    both = post(client, "verify", QUERY | {"structures": ["ethyl acetate", "C1COCCO1"]})
    right, wrong = schemas.Result(**both).candidates
    assert right.probability > wrong.probability and wrong.verdict == "inconsistent"
    assert {a.measured for a in right.assignments if a.atoms == (3,)} == {(171.1,)}
    assert len(post(client, "verify", QUERY | {"smiles": "CCOC(C)=O"})["candidates"]) == 1


def test_predict(client):
    prediction = schemas.Prediction(**post(client, "predict", {"smiles": "CCO", "phase": "gas"}))
    assert ([c["atom"] for c in prediction.c13], prediction.ir.phase) == ([0, 1], "gas")


@pytest.mark.parametrize(
    "body",
    [
        {"text": "13C NMR δ 171.1, 77.48, 77.16, 76.84, 60.4"},
        {"c13": "171.1, 77.48, 77.16, 76.84, 60.4"},
        {"c13": [171.1, 77.48, 77.16, 76.84, 60.4]},
    ],
)
def test_text_and_data_are_read_and_cleaned_alike(client, body):
    evidence = schemas.Reading(**post(client, "read", body | {"id": 3, "mw": 88})).evidence
    assert evidence == {"id": 3, "c13": [171.1, 60.4], "mw": 88, "solvent": "CDCl3"}
    assert len(post(client, "read", body | {"keep": ["all"]})["evidence"]["c13"]) == 5


@pytest.mark.parametrize(
    ("verb", "body", "cause"),
    [
        ("identify", '{"c13": [1711]}', "lost decimal point"),
        ("identify", '{"c13": [NaN]}', "13C shift"),
        ("identify", '{"c13": [60.4], "top": 0}', "top"),
        ("identify", '{"c14": [60.4]}', "'c14' is not a known field"),
        ("identify", '{"c13": [60.4], "formula": "\\ud800"}', ""),
        ("identify", '{"c13": [60.4], "method": "transformer"}', "'best' or 'spectre'"),
        ("elucidate", '{"c13": [60.4], "organism": "Mentha"}', "'organism' is not a known field"),
        ("identify", '{"c13": [60.4], "organism": "Mentha"}', "has the organism 'Mentha'"),
        ("identify", "{}", "spectr"),
        ("identify", "[60.4]", "one JSON object"),
        ("identify", "{", "one JSON object"),
        ("elucidate", '{"c13": [60.4]}', "formula"),
        ("verify", '{"c13": [60.4]}', "structures"),
        ("predict", '{"smiles": "C1CC"}', "not a valid SMILES"),
        ("read", '{"text": "13C NMR 60.4, 14.2", "mw": [1]}', "mw"),
    ],
)
def test_bad_input_gets_one_line(client, verb, body, cause):
    response = client.post(
        f"/api/{verb}", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 422
    assert cause in response.json()["error"] and "\n" not in response.json()["error"]


def test_openapi_describes_every_verb_and_the_query(client):
    description = client.get("/openapi.json").json()
    verbs = ("identify", "elucidate", "verify", "predict", "read")
    assert list(description["paths"]) == [f"/api/{verb}" for verb in verbs]
    query = description["components"]["schemas"]["Identify"]
    assert "CrossPeak" in str(query["properties"]["hsqc"])
