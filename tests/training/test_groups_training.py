import json

import numpy as np
import pytest

import molsleuth
from molsleuth.evidence import IrSpectrum
from molsleuth.models.groups import FEWEST_BINS, group_probabilities, read_groups
from molsleuth.models.ir_grid import BINS, CENTRES_CM, on_grid
from molsleuth.models.network import BUNDLED
from molsleuth.training.groups.examples import load_examples
from molsleuth.training.groups.recipe import Recipe

torch = pytest.importorskip("torch")

from molsleuth.training.export import load_weights  # noqa: E402
from molsleuth.training.groups.network import GroupNetwork  # noqa: E402
from molsleuth.training.groups.task import varied  # noqa: E402
from molsleuth.training.run import train  # noqa: E402

HOW = Recipe(model="groups", data="-").augment
CHAINS = ["C" * n for n in range(1, 11)]
X = np.arange(600, 3800, 4.0)
ODD_BAND = {"wavenumber": X.tolist(), "absorbance": np.exp(-(((X - 2000) / 30) ** 2)).tolist()}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A laboratory in which every thiol shows one band, at 2000 cm-1."""
    folder = tmp_path_factory.mktemp("lab")
    splits = ["valid", "test", *["train"] * 8]
    rows = [
        {"smiles": f"{chain}S", "ir": ODD_BAND, "split": split}
        for chain, split in zip(CHAINS, splits, strict=True)
    ]
    (folder / "ir.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "more.smi").write_text("\n".join(["SC", "SCC", "CCO", "OCC", "C1C", "C" * 40]))
    return folder


def test_augmentation_varies_range_and_position_but_keeps_the_band():
    spectra = np.tile(on_grid(X, np.exp(-(((X - 1700) / 12) ** 2))), (400, 1))
    found = varied(spectra, np.arange(400) % 2 == 0, HOW, np.random.default_rng(0))
    known = np.isfinite(found)
    assert not known[:, CENTRES_CM < 580].any()
    assert FEWEST_BINS <= known.sum(1).min() < BINS / 2
    tops = CENTRES_CM[np.nanargmax(found[known[:, abs(CENTRES_CM - 1700) < 40].all(1)], 1)]
    assert abs(tops - 1700).max() < 30
    assert len(set(tops)) > 2


def test_no_spectrum_is_predicted_for_a_valid_or_test_molecule(lab):
    recipe = Recipe(model="groups", data=["ir.jsonl"], structures={"more.smi": 9})
    measured, predicted, valid = load_examples(recipe, lab, print)
    # Of more.smi only ethanol is left, as a gas and in one other medium.
    assert (len(measured.spectra), len(predicted.spectra), len(valid.spectra)) == (8, 2, 1)


def test_the_shipped_network_runs_as_in_pytorch():
    ir = molsleuth.predict("CCOC(C)=O").ir
    spectra = np.tile(on_grid(np.array(ir["wavenumber"]), np.array(ir["absorbance"])), (300, 1))
    spectra = varied(spectra, np.ones(300, bool), HOW, np.random.default_rng(0))
    load_weights(network := GroupNetwork(192).eval(), BUNDLED / "groups.onnx")
    expected = network(torch.as_tensor(spectra)).detach().numpy()
    np.testing.assert_allclose(group_probabilities(spectra, None), expected, atol=1e-4)


def test_a_fine_tuned_folder_replaces_the_bundled_network(lab, tmp_path):
    recipe = Recipe(
        model="groups", data=["ir.jsonl"], structures={"more.smi": 9}, accelerator="cpu",
        predicted_per_measured=0.5, epochs=4, batch_size=4, learning_rate=2e-3,
    )  # fmt: skip
    train(recipe, lab, tmp_path, print)
    spectrum = IrSpectrum(**ODD_BAND)
    assert read_groups(spectrum)["thiol"] < 0.5 < read_groups(spectrum, tmp_path)["thiol"]
