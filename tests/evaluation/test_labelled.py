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


@pytest.mark.parametrize("split", ["Valid", "valid.", "ｖａｌｉｄ"])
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
