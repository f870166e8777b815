from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import ir_of, rows_of
from molsleuth.models.ir_grid import CENTRES_CM, MEDIA


def read(path, text):
    path.write_text(text, encoding="utf-8")
    skipped = Counter()
    return list(rows_of(path, skipped)), list(skipped)


def test_a_folder_of_simulated_files_is_read_as_gas_spectra(tmp_path):
    for name, centre in (("a", 1000), ("b", 3000)):
        band = np.exp(-(((np.linspace(400, 4000, 1800) - centre) / 20) ** 2))
        pq.write_table(
            pa.table({"smiles": ["CO"], "ir_spectra": [band]}), tmp_path / f"{name}.parquet"
        )
    spectra, media = zip(*map(ir_of, rows_of(tmp_path, skipped := Counter())), strict=True)
    np.testing.assert_allclose(CENTRES_CM[np.argmax(spectra, 1)], [1000, 3000], atol=5)
    assert media == ([MEDIA.index("gas")],) * 2
    assert not skipped


def test_a_simulated_spectrum_on_another_grid_is_refused():
    with pytest.raises(InputError, match="has 900 points"):
        ir_of({"ir_spectra": [0.0, 1.0] * 450})


@pytest.mark.parametrize("split", ["Valid", "valid.", "Validation", "ｖａｌｉｄ"])
def test_a_table_may_spell_its_split_and_its_smiles_column_freely(tmp_path, split):
    [row], _ = read(tmp_path / "t.csv", f"Canonical SMILES;c13;split\nCCO;58.3, 18.4;{split}\n")
    assert (row["smiles"], row["split"]) == ("CCO", "valid")


def test_json_numbers_may_be_text(tmp_path):
    [row], _ = read(tmp_path / "t.jsonl", '{"c13": ["58.3", {"shift": "18.4", "site": 2}], "x": 1}')
    assert row == {"c13": [58.3, {"shift": 18.4, "site": 2}], "x": 1}


@pytest.mark.parametrize("shift", ["NaN", "Infinity", "null", '"n/a"'])
def test_a_json_row_with_no_number_for_a_shift_is_left_out(tmp_path, shift):
    rows, [reason] = read(tmp_path / "t.jsonl", f'{{"c13": [1]}}\n{{"c13": [2, {shift}]}}')
    assert rows == [{"c13": [1]}]
    assert reason.startswith("line 2: c13 #2")


def test_a_json_array_is_refused_with_the_cure(tmp_path):
    with pytest.raises(InputError, match="one object a line"):
        read(tmp_path / "t.jsonl", '[\n{"c13": [1]}\n]')


def test_a_table_has_the_headings_of_a_library(tmp_path):
    [row], _ = read(tmp_path / "t.csv", "SMILES;13C NMR (ppm);1H\nCCO;58.3, 18.4;3.72, 1.25\n")
    assert (row["c13"], len(row["h1"])) == ([58.3, 18.4], 2)


def test_a_list_that_spills_out_of_its_cell_is_not_cut_short(tmp_path):
    rows, [reason] = read(tmp_path / "t.csv", "smiles,c13\nCCO,58.3,18.4\n")
    assert not rows and "in quotes" in reason


def test_a_path_in_a_table_never_starts_at_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("58.3, 18.4")
    (tmp_path / "lab").mkdir()
    monkeypatch.chdir(tmp_path)
    assert read(tmp_path / "lab" / "t.csv", "smiles,c13\nCCO,a.txt\n")[0] == []


def test_parquet_is_checked_as_json_is(tmp_path):
    columns = {"SMILES": ["CO", "CN"], "c13": [[50.4], [np.nan]], "split": ["Train", None]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    rows = list(rows_of(tmp_path / "t.parquet", skipped := Counter()))
    assert rows == [{"smiles": "CO", "c13": [50.4], "split": "train"}]
    assert next(iter(skipped)).startswith("t.parquet row 2: c13 #1")


def test_a_folder_is_read_as_chemists_name_their_files(tmp_path):
    files = {
        "JM 1.1.smi": "CCO",
        "JM 1.1_13C.txt": "13C NMR: 58.3, 18.4",
        "jm 1.1 1H NMR.txt": "1H NMR: 3.72 (q, 2H), 1.25 (t, 3H)",
        "JM 1.1.pdf": "%PDF-1.4",
        "JM 1.2.smi": "CCN",
        "JM 1.2.txt": "13C NMR: 36.9, 19.0",
        "JM 1.2 1h.smi": "CCBr",
        "JM 1.2 1h.txt": "13C NMR: 27.9, 19.4",
        "JM 1.3.txt": "13C NMR: 50.4, 12.0",
        "sub/drawn.smi": "CCI",
        "sub/peaks.txt": "13C NMR: 20.5, -1.1",
        "sub/Thumbs.db": "",
    }
    (tmp_path / "sub").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    skipped = Counter()
    rows = {row["smiles"]: row for row in rows_of(tmp_path, skipped)}
    firsts = {smiles: row["c13"][0] for smiles, row in rows.items()}
    assert firsts == {"CCO": 58.3, "CCN": 36.9, "CCBr": 27.9, "CCI": 20.5}
    assert len(rows["CCO"]["h1"]) == 2
    assert [reason[:10] for reason in skipped] == ["JM 1.3.txt"]


def test_a_sign_may_be_text_too(tmp_path):
    [row], _ = read(tmp_path / "t.jsonl", '{"hsqc": [{"c": "58.3", "h": 3.7, "sign": "-1"}]}')
    assert row == {"hsqc": [{"c": 58.3, "h": 3.7, "sign": -1}]}
