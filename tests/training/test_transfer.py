import json
import math
from collections import Counter

import numpy as np
import pytest

from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import rows_of
from molsleuth.simulate.layout import WAVENUMBERS_CM
from molsleuth.simulate.run import simulate
from molsleuth.training.transfer.pairs import load_pairs
from molsleuth.training.transfer.recipe import Recipe

torch = pytest.importorskip("torch")

from molsleuth.training.run import train  # noqa: E402
from molsleuth.training.transfer.network import TransferNetwork  # noqa: E402
from molsleuth.training.transfer.task import errors  # noqa: E402

SMILES = [f"{chain}{end}" for chain in ("C", "CC", "CCC") for end in ("O", "N", "Cl", "C#N")]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Every measured spectrum is one band at 2400 cm-1, where nothing simulated absorbs most."""
    folder, x = tmp_path_factory.mktemp("lab"), np.arange(3600, 600, -10.0)
    ir = {"wavenumber": x.tolist(), "absorbance": (3 * np.exp(-(((x - 2400) / 60) ** 2))).tolist()}
    splits = ["valid", "test", *["train"] * 10]
    rows = [{"smiles": s, "ir": ir, "split": k} for s, k in zip(SMILES, splits, strict=True)]
    rows += [rows[-1] | {"smiles": "N#CCCC"}, {"smiles": "COC", "ir": ir | {"phase": "liquid"}}]
    (folder / "ir.jsonl").write_text("\n".join(map(json.dumps, rows)))
    simulate(SMILES, folder / "simulated")
    return folder


def test_the_errors_are_means_over_the_measured_points():
    found = errors(torch.tensor([[0.2, 0.5, 0.9]]), torch.tensor([[0.4, 0.5, torch.nan]]))
    sid = (0.2 * math.log(0.2 / 0.4) + 0.4 * math.log(0.4 / 0.2)) / 2
    assert found == pytest.approx({"SID": sid, "MAE": 0.1, "MSE": 0.02}, rel=1e-3)


@pytest.mark.parametrize(
    ("activation", "at_minus_two"), [("sigmoid", 0.1192), ("exp", 0.1353), ("conv", 2)]
)
def test_the_network_has_the_shape_and_output_asked_for(activation, at_minus_two):
    network = TransferNetwork(6, 8, activation)
    widths = [layer.out_features for layer in network.layers[::2]]
    assert (len(widths), min(widths), widths[2]) == (6, 8, 8)
    torch.nn.init.zeros_(network.layers[-1].weight)
    torch.nn.init.constant_(network.layers[-1].bias, -2)
    output = network(torch.ones(1, 1800), torch.ones(1, 2048), torch.ones(1, 38))
    assert output[0, 900].item() == pytest.approx(at_minus_two, abs=1e-4)


def test_pairs_are_training_skeletons_split_eighty_to_twenty(lab, monkeypatch):
    monkeypatch.setattr("molsleuth.parallel.CORES", 1)
    recipe = Recipe(model="transfer", data=["ir.jsonl"])
    training, valid = load_pairs(recipe, lab, print)
    assert (len(training.measured), len(valid.measured)) == (8, 2)
    both = np.concatenate([training.inputs["fingerprint"], valid.inputs["fingerprint"]])
    assert len(np.unique(both, axis=0)) == 10
    assert np.isnan(valid.measured[:, WAVENUMBERS_CM < 600]).all()
    stored = load_pairs(recipe.model_copy(update={"simulated": ["simulated"]}), lab, print)
    np.testing.assert_array_equal(stored[0].inputs["spectrum"], training.inputs["spectrum"])
    with pytest.raises(InputError, match="no solid spectrum"):
        load_pairs(Recipe(model="transfer", data=["simulated"], phase="solid"), lab, print)


def test_a_trained_function_gives_simulated_spectra_the_measured_look(lab, tmp_path):
    recipe = Recipe(
        model="transfer", data=["ir.jsonl"], simulated=["simulated"], accelerator="cpu",
        layers=2, bottleneck=32, loss="mae", epochs=3, batch_size=1, learning_rate=0.02,
    )  # fmt: skip
    outcome = train(recipe, lab, tmp_path, print)
    assert outcome.after["MAE"] < 0.5 * outcome.before["MAE"]
    simulate(["CCCCO"], tmp_path / "pseudo", transfer=outcome.model)
    [row] = rows_of(tmp_path / "pseudo", Counter())
    assert (row["molecular_formula"], max(row["ir_spectra"])) == ("C4H10O", 1)
    assert WAVENUMBERS_CM[np.argmax(row["ir_spectra"])] == pytest.approx(2400, abs=60)
    with pytest.raises(InputError, match="these settings"):
        simulate(["CCCCN"], tmp_path / "pseudo")
