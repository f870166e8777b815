import json

import numpy as np
import pytest

import molsleuth
from molsleuth.chem.groups import GROUP_NAMES
from molsleuth.errors import InputError
from molsleuth.evaluation.groups import figures_of, measure
from molsleuth.evidence import IrSpectrum
from molsleuth.models.groups import read_groups
from molsleuth.models.network import BUNDLED

# Textbook bands of liquid films: position, height and half width.
ETHYL_ACETATE = [
    (2984, 0.25, 20), (2940, 0.12, 20), (1742, 1, 14), (1448, 0.12, 18), (1374, 0.5, 8),
    (1240, 1, 16), (1098, 0.1, 8), (1047, 0.65, 10), (938, 0.06, 8), (847, 0.06, 8),
]  # fmt: skip
BUTANOL = [
    (3335, 0.6, 130), (2960, 1, 14), (2934, 0.9, 16), (2874, 0.7, 14), (1465, 0.3, 20),
    (1379, 0.2, 12), (1072, 0.5, 12), (1043, 0.4, 16), (952, 0.2, 10), (847, 0.1, 8),
]  # fmt: skip


def spectrum(bands, low=600, high=4000):
    x = np.arange(low, high, 2.0)
    y = sum(height / (1 + ((x - at) / width) ** 2) for at, height, width in bands)
    return IrSpectrum(wavenumber=x.tolist(), absorbance=y.tolist())


@pytest.mark.parametrize(("bands", "group"), [(ETHYL_ACETATE, "ester"), (BUTANOL, "alcohol")])
def test_textbook_bands_name_their_group(bands, group):
    probabilities = read_groups(spectrum(bands))
    assert tuple(probabilities) == GROUP_NAMES
    assert {name for name, p in probabilities.items() if p > 0.5} == {"alkane", group}


def test_an_unmeasured_region_is_not_taken_for_an_empty_one():
    assert read_groups(spectrum(ETHYL_ACETATE, high=1900))["ester"] > 0.5
    whole, hidden = (read_groups(spectrum(BUTANOL, low))["ester"] for low in (600, 2600))
    assert hidden > 3 * whole


def test_too_short_a_range_is_refused():
    with pytest.raises(InputError, match="wider range"):
        read_groups(spectrum(BUTANOL, 1000, 1150))


def test_the_shipped_network_is_small():
    assert (BUNDLED / "groups.onnx").stat().st_size <= 1_000_000


def test_only_common_groups_count_in_the_mean_f1():
    present = np.zeros((50, len(GROUP_NAMES)), bool)
    present[:20, 0] = present[:19, 1] = True
    probability = np.zeros(present.shape)
    probability[5:30, 0] = 0.8
    figures = figures_of(probability, present)
    assert figures["mean F1"] == pytest.approx(2 * 15 / (25 + 20), abs=1e-4)
    assert figures["by group"][GROUP_NAMES[1]] == {"F1": 0, "n": 19}
    assert figures["calibration"][-1] == {"stated": 0.8, "found": 0.6, "n": 25}


def test_a_table_is_measured_by_phase_and_each_molecule_once(tmp_path):
    liquid = spectrum(BUTANOL).model_dump() | {"phase": "liquid"}
    gas = molsleuth.predict("CCOC(C)=O", phase="gas").ir
    rows = [("CCCCO", liquid), ("OCCCC", liquid), ("CCOC(C)=O", gas), ("C1C", gas)]
    lines = [json.dumps({"smiles": smiles, "ir": ir, "split": "test"}) for smiles, ir in rows]
    (table := tmp_path / "t.jsonl").write_text("\n".join(lines))
    condensed, gaseous, left_out = measure(table, "test", None)
    assert (condensed["set"], condensed["molecules"]) == ("groups condensed", 1)
    assert gaseous["by group"]["ester"] == {"F1": 1, "n": 1}
    assert left_out["rows"] == 1
    with pytest.raises(InputError, match="no IR spectra"):
        measure(table, "valid", None)
