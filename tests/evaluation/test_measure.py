import json
from importlib import import_module

import pytest

import molsleuth
from molsleuth.errors import InputError
from molsleuth.evaluation.predictors import measure

METHODS = ("predictors", "spectre", "transformer", "groups")


def table_of(folder, rows):
    (table := folder / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return table


def test_unassigned_shifts_are_paired_with_the_prediction(tmp_path):
    predicted = molsleuth.predict("CCOC(C)=O")
    carbons = [peak["shift"] + 1.5 for peak in reversed(predicted.c13)]
    protons = [{"shift": peak["shift"] - 0.1, "n": peak["n"]} for peak in predicted.h1]
    row = {"smiles": "CCOC(C)=O", "c13": carbons, "h1": protons, "split": "test"}
    figures, _ = measure(table_of(tmp_path, [row]), "Test", None)
    assert (figures["13C MAE, unassigned"], figures["13C MAE, unassigned n"]) == (1.5, 4)
    assert (figures["1H MAE, unassigned"], figures["1H MAE, unassigned n"]) == (0.1, 8)


@pytest.mark.parametrize("method", METHODS)
def test_a_bad_row_is_left_out_with_its_reason(tmp_path, method):
    good = {"smiles": "CCO", "c13": [{"shift": 58.3, "atom": 1}], "h1": [3.72]}
    good["ir"] = molsleuth.predict("CCO").ir
    bad = [
        good | {"smiles": "C1C"},
        good | {"smiles": 7},
        good | {"hsqc": [{"c": 58.3, "h": 3.72, "sign": "CH2"}]},
        {"c13": [58.3]},
        {"smiles": "CCO", "ir": None},
        {"smiles": "CCO", "absorbance": [0, 1] * 50},
        {"smiles": "CCO", "ir_spectra": [0, 1]},
    ]
    measure = import_module(f"molsleuth.evaluation.{method}").measure
    left_out = measure(table_of(tmp_path, [good, *bad]), None, None)[-1]
    assert left_out["rows"] == len(bad)
    assert any("'C1C' is not a valid SMILES" in reason for reason in left_out["reasons"])
    with pytest.raises(InputError, match=r"t\.jsonl has no .*'C1C' is not"):
        measure(table_of(tmp_path, bad[:1]), None, None)
